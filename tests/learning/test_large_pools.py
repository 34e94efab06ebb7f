"""Pools past the sample's size, which is made small here, on one machine and on Dask."""

import os
import threading

import numpy as np
import pytest
from distributed import LocalCluster
from sklearn.linear_model import Ridge

from mol_core import InputError
from mol_core.learning import workers
from mol_core.problem.preparing import pool
from mol_core.study.study import record_of
from mol_core.tables import limits
from tests.simulations import groups, quick, risks

# These are about the pool, which a study that fell back on the labels alone would not use.
PER_GROUP = {"target": "y", "per": "group", "max_models": 12, "method": "pseudo-label"}


def in_files(folder, rows, parts, **keywords):
    table = groups(rows=rows, **keywords)
    unlabeled = table[table["y"].isna()].drop(columns="y")
    folder.mkdir()
    for number in range(parts):
        unlabeled[number::parts].to_parquet(folder / f"{number:02}.parquet", index=False)
    return {"table": table.dropna(), "unlabeled": folder}


def test_square_loss_is_solved_on_the_whole_pool(tmp_path, monkeypatch):
    tables = in_files(tmp_path / "pool", 3000, 3)
    whole = quick(**tables, **PER_GROUP)
    monkeypatch.setattr(pool, "POOL_SAMPLE", 400)
    streamed = quick(**tables, **PER_GROUP)
    assert len(record_of(streamed).pool()) == 400
    pipelines = [study.pick(scale="raw", exact=True).pipeline for study in (streamed, whole)]
    ours, theirs = (pipeline.predict(tables["table"]) for pipeline in pipelines)
    # The sample alone would be off by some hundredths.
    assert ours == pytest.approx(theirs, abs=0.005)
    assert any("400 of the pool's 6,000" in each for each in streamed.warnings)


@pytest.mark.parametrize("classes", [0, 2])
def test_a_study_stops_growing_with_its_pool_and_says_that_it_sampled(
    tmp_path, monkeypatch, classes
):
    monkeypatch.setattr(pool, "POOL_SAMPLE", 400)
    sizes = []
    for rows in (2000, 20_000):
        study = quick(**in_files(tmp_path / f"pool{rows}", rows, 2, classes=classes), **PER_GROUP)
        study.save(tmp_path / str(rows))
        sizes.append(sum(path.stat().st_size for path in (tmp_path / str(rows)).rglob("*.*")))
        assert any("a sample of 400" in warning for warning in study.warnings)
    assert sizes[1] < 1.1 * sizes[0]


def test_threads_share_one_csv_file_without_changing_the_result(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "POOL_SAMPLE", 400)
    monkeypatch.setattr(limits, "CHUNK_ROWS", 500)
    groups(rows=2000).to_csv(path := tmp_path / "table.csv", index=False)
    heard = []
    shared = quick(path, **PER_GROUP, jobs=3, progress=lambda stage, _: heard.append(stage))
    assert heard.count("Pseudo-labeling the whole pool") == 8
    assert np.array_equal(risks(shared), risks(quick(path, **PER_GROUP)))


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
    ) as local:
        yield local


def test_an_own_class_is_fitted_on_the_cluster(cluster):
    before, keywords = cluster.scheduler.n_tasks, PER_GROUP | {"model": Ridge(), "max_models": 6}
    far = quick(groups(), scheduler=cluster.scheduler_address, **keywords)
    assert cluster.scheduler.n_tasks > before + 6
    assert risks(far) == pytest.approx(risks(quick(groups(), **keywords)))


def test_a_cluster_gives_the_same_front_even_if_a_worker_dies(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "POOL_SAMPLE", 400)
    tables, killed = in_files(tmp_path / "pool", 6000, 24), threading.Event()

    def kill_one(stage, _):
        if stage == "Pseudo-labeling the whole pool" and not killed.is_set():
            os.kill(cluster.workers[0].pid, 9)
            killed.set()

    far = quick(**tables, **PER_GROUP, scheduler=cluster.scheduler_address, progress=kill_one)
    assert killed.is_set()
    assert np.array_equal(risks(far), risks(quick(**tables, **PER_GROUP)))


def test_a_malformed_scheduler_is_refused():
    with pytest.raises(InputError, match="No Dask scheduler"):
        quick(groups(), scheduler="nonsense://", **PER_GROUP)


def test_a_cluster_without_workers_is_refused(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 2)
    with (
        LocalCluster(host="127.0.0.1", n_workers=0, dashboard_address=None) as empty,
        pytest.raises(InputError, match="no worker for 2 seconds"),
    ):
        quick(groups(), scheduler=empty.scheduler_address, **PER_GROUP)


def test_a_worker_without_the_package_or_with_another_version_is_named():
    cases = {
        "import sklearn; sklearn.__version__ = '0.24.2'": "has 0.24.2 of sklearn",
        "import sys; sys.modules['mol_core'] = None": "cannot import Paretoscope",
    }
    with LocalCluster(host="127.0.0.1", n_workers=1, dashboard_address=None) as local:
        (worker,) = local.scheduler.workers
        for change, message in cases.items():
            with local.get_client() as client:
                client.run(exec, change, {})
            with pytest.raises(InputError, match=f"{worker} {message}; install version"):
                quick(groups(), scheduler=local.scheduler_address, **PER_GROUP)
        assert list(local.scheduler.workers) == [worker]
