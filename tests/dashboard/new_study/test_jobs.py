"""Background jobs, as real processes. A stopped process stands in for a long job."""

import os
import signal
import subprocess
import sys
import time

import pytest

from mol_core import InputError, Study
from mol_core.dashboard.new_study import job_process
from mol_core.dashboard.new_study.jobs import MAX_JOBS, Jobs, portable
from mol_core.dashboard.shell.settings import Settings
from mol_core.dashboard.shell.uploads import Scratch
from mol_core.problem.recipe import Recipe
from mol_core.study.study import record_of


@pytest.fixture
def served(tmp_path):
    return tmp_path / "served"


@pytest.fixture
def jobs(served):
    return Jobs(Scratch(Settings(served, read_only=False, demos=False)))


@pytest.fixture
def recipe(tables, tmp_path):
    # If the job imported from where its tables lie, this name would break it.
    path = tmp_path / "numpy.py"
    tables["two"].to_csv(path, index=False)
    return Recipe(path, "y", per="site", model="linear", teacher="linear", jobs=4096)


def ended(job):
    deadline = time.monotonic() + 120
    while job.running:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return job.status


def test_a_job_saves_its_study_beside_one_that_took_its_name_meanwhile(jobs, recipe, served):
    job = jobs.start("../x", recipe)
    recipe.table.unlink()
    (served / "%2E.%2Fx").mkdir()
    (served / "%2E.%2Fx" / "mine").write_text("kept")
    status = ended(job)
    assert (status.state, status.name) == ("saved", "../x 2")
    assert [path.name for path in (served / "%2E.%2Fx").iterdir()] == ["mine"]
    learned = record_of(Study.load(served / "%2E.%2Fx 2")).summary.recipe
    assert learned["table"] == "numpy.py" and learned["jobs"] <= os.cpu_count()
    assert list(served.parent.iterdir()) == [served]
    assert not list(served.glob(".uploads-*/*/"))


def test_jobs_are_limited_and_a_canceled_one_frees_its_place_and_leaves_nothing(
    jobs, recipe, served
):
    started = []
    for number in range(MAX_JOBS):
        started.append(jobs.start(f"study {number}", recipe))
        started[-1].process.send_signal(signal.SIGSTOP)
    with pytest.raises(InputError, match="which is the limit"):
        jobs.start("one more", recipe)
    with pytest.raises(InputError, match="already a study named 'study 0'"):
        jobs.start("study 0", recipe)
    started[0].cancel()
    started.append(jobs.start("study 0", recipe))
    for job in started:
        job.cancel()
        assert (job.status.state, job.process.poll()) == ("canceled", -signal.SIGKILL)
    assert [path.name for path in served.rglob("*") if path.is_file()] == [".lock"]


def test_a_job_that_is_killed_says_so(jobs, recipe):
    job = jobs.start("study", recipe)
    job.process.kill()
    status = ended(job)
    assert status.state == "failed" and "memory" in status.cause


def test_a_process_that_is_stuck_ends_when_its_input_does(tmp_path):
    (tmp_path / job_process.TABLES).mkdir()
    os.mkfifo(tmp_path / job_process.RECIPE)
    command = [sys.executable, "-m", job_process.__name__, tmp_path]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    with (tmp_path / job_process.RECIPE).open("w"):
        assert process.poll() is None
        process.stdin.close()
        assert process.wait(60) == 1


def test_the_libraries_are_loaded_before_a_thread_reads_the_input(tmp_path):
    """The other way around hangs on Windows."""
    script = f"""
import os, sys, threading
from pathlib import Path
from {job_process.__name__} import main

def start(thread):
    loaded = {{"numpy", "scipy", "pandas", "sklearn"}} <= sys.modules.keys()
    os._exit(7 if loaded and os.path.samestat(os.fstat(0), os.stat(os.devnull)) else 1)

threading.Thread.start = start
main(Path())
"""
    assert subprocess.run([sys.executable, "-c", script], input=b"", cwd=tmp_path).returncode == 7


def test_tables_of_one_name_stay_apart():
    recipe = portable(Recipe("a/rows.csv", "y", per="site", test="b/Rows.csv"))
    assert (recipe.table, recipe.unlabeled, recipe.test) == ("rows.csv", None, "test-Rows.csv")
