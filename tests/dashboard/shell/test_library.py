import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mol_core import Study
from mol_core.dashboard.explore.payload import payload_of
from mol_core.dashboard.explore.view import Question
from mol_core.dashboard.shell.library import Library
from mol_core.dashboard.shell.settings import Settings


@pytest.fixture
def library(studies, tmp_path):
    shutil.copytree(studies / "two", tmp_path / "two")
    return Library(Settings(tmp_path, read_only=False, demos=False))


def test_twenty_browsers_share_one_copy_of_a_study(library):
    entry = library.entries()["two"]
    with ThreadPoolExecutor(20) as pool:
        opened = list(pool.map(lambda _: library.open(entry), range(20)))
        payloads = list(pool.map(payload_of, opened))
    assert len(set(map(id, opened))) == len(set(map(id, payloads))) == 1


def test_a_model_that_another_process_added_appears(library):
    entry = library.entries()["two"]
    before = payload_of(library.open(entry)).rows(Question())
    elsewhere = Study.load(entry.path)
    added = elsewhere.pick({"north": 0.123, "south": 0.877}, exact=True)
    elsewhere.save(entry.path)
    assert set(payload_of(library.open(entry)).rows(Question()).ids) == {*before.ids, added.id}


def test_a_served_study_is_the_only_entry(studies):
    library = Library(Settings(studies / "two", read_only=True, demos=False))
    assert library.single and list(library.entries()) == ["two"]


def test_the_report_needs_no_streamlit():
    script = "import sys; sys.modules['streamlit'] = None; import mol_core.dashboard.explore.report"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
