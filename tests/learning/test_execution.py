"""Threads and progress, which are applied to the algorithm from outside."""

import threading

import numpy as np
import pandas as pd
import pytest

from mol_core.learning import execution
from mol_core.learning.models import selection
from mol_core.learning.workers import open_workers
from tests.simulations import groups, quick

PER_GROUP = {"target": "y", "per": "group", "max_models": 8}


def test_progress_only_rises_and_is_reported_in_the_callers_thread():
    heard = []
    quick(
        groups(),
        **PER_GROUP,
        jobs=3,
        progress=lambda _, done: heard.append((done, threading.get_ident())),
    )
    shares, threads = zip(*heard, strict=True)
    assert list(shares) == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert set(threads) == {threading.get_ident()}


@pytest.mark.parametrize("failure", [KeyboardInterrupt, RuntimeError])
def test_splits_stop_waiting_for_a_front_that_fails(monkeypatch, failure):
    def fail(*_):
        raise failure

    monkeypatch.setattr(execution, "cover", fail)
    before = set(threading.enumerate())
    with pytest.raises(failure):
        quick(groups(), **PER_GROUP, jobs=4)
    started = set(threading.enumerate()) - before
    assert not [thread for thread in started if "ThreadPool" in thread.name]


def test_tasks_begin_while_others_wait_but_only_so_many_work():
    working, most, begun = set(), [], threading.Semaphore(0)

    def work():
        working.add(threading.get_ident())
        # Gives the others their chance to get in.
        threading.Event().wait(0.01)
        most.append(len(working))
        working.remove(threading.get_ident())

    def task(item):
        work()
        begun.release()
        added = background.wait(promise)
        work()
        return item + added

    with open_workers(8) as workers, workers.background(most=3) as background:
        promise = background.promise()
        results = background.map(task, range(7))
        assert all(begun.acquire(timeout=60) for _ in range(3))
        assert len(most) == 3 and max(most) <= 2
        promise.set_result(10)
        background.turns.release()
        assert list(results) == list(range(10, 17))
    assert max(most) <= 3


@pytest.fixture
def many_labels(monkeypatch):
    """A table with a step, and the classes among which each rival chose."""
    monkeypatch.setattr(selection, "SMALL_NOISY_POOL", 500)
    tried, search = [], selection.BuiltInClass._search

    def noted(self, names, labeling, *, noisy):
        tried.extend([names] * noisy)
        return search(self, names, labeling, noisy=noisy)

    monkeypatch.setattr(selection.BuiltInClass, "_search", noted)
    table = groups(labels=400, rows=400, noise=0.1)
    return table.assign(y=table["y"] + 6.0 * (np.sin(6 * table["x0"]) * table["x1"] > 0)), tried


def test_on_many_labels_one_split_chooses_the_class_of_all_rivals(many_labels):
    table, tried = many_labels
    keywords = PER_GROUP | {"model": "auto", "method": "pseudo-label"}
    one = quick(table, **keywords)
    assert tried[0] == ["linear", "smooth", selection.BARE_TREES, "trees"]
    assert tried[1:] == [tried[1]] * 4 and tried[1] in ([selection.BARE_TREES], ["trees"])
    pd.testing.assert_frame_equal(one.supervised, quick(table, **keywords, jobs=4).supervised)


def test_rivals_stop_waiting_for_a_leader_that_fails(many_labels, monkeypatch):
    rivals = selection.BuiltInClass.rivals

    def failing(self, labeling, leader):
        if leader is None:
            raise RuntimeError
        return rivals(self, labeling, leader)

    monkeypatch.setattr(selection.BuiltInClass, "rivals", failing)
    with pytest.raises(RuntimeError):
        quick(many_labels[0], **PER_GROUP, jobs=4)
