"""Threads and progress, which are applied to the algorithm from outside."""

import threading

import pytest

from mol_core.learning import execution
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
