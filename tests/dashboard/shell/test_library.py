import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from mol_core import Study
from mol_core.dashboard.compare.differences import _reliance
from mol_core.dashboard.compare.pinned_models import comparison_of
from mol_core.dashboard.shell.library import OPEN_STUDIES, Library
from mol_core.dashboard.shell.settings import Settings
from mol_core.page.payload import payload_of
from mol_core.page.view import View
from mol_core.study.study import evaluator_of, record_of


@pytest.fixture
def library(studies, tmp_path):
    shutil.copytree(studies / "two", tmp_path / "two")
    return Library(Settings(tmp_path, read_only=False, demos=False))


def test_twenty_browsers_share_one_copy_of_a_study(library):
    entry = library.entries()["two"]
    with ThreadPoolExecutor(20) as pool:
        opened = list(pool.map(lambda _: library.open(entry), range(20)))
        payloads = list(pool.map(payload_of, map(evaluator_of, opened)))
    assert len(set(map(id, opened))) == len(set(map(id, payloads))) == 1


def test_a_model_that_another_process_added_appears(library):
    entry = library.entries()["two"]
    before = payload_of(evaluator_of(library.open(entry))).arrays(View())
    elsewhere = Study.load(entry.path)
    added = elsewhere.pick({"north": 0.123, "south": 0.877}, exact=True)
    elsewhere.save(entry.path)
    assert set(payload_of(evaluator_of(library.open(entry))).arrays(View()).ids) == {
        *before.ids,
        added.id,
    }


def test_only_the_last_studies_stay_in_memory_and_no_unsaved_model_is_lost(studies, tmp_path):
    for number in range(OPEN_STUDIES + 2):
        shutil.copytree(studies / "two", tmp_path / str(number))
    library, records = Library(Settings(tmp_path, read_only=True, demos=False)), []
    with library.adding_to(library.entries()["0"]) as study:
        added = study.pick({"north": 0.123, "south": 0.877}, exact=True).id
    for entry in library.entries().values():
        study = library.open(entry)
        payload_of(evaluator_of(study)).arrays(View())
        _reliance(comparison_of(evaluator_of(study), tuple(study.presets.values())[:2]), False)
        records.append(weakref.ref(record_of(study)))
    del study
    assert [record() is not None for record in records] == [False] * 2 + [True] * OPEN_STUDIES
    assert library.open(library.entries()["0"]).choice(added).id == added
    for entry in library.entries().values():
        shutil.rmtree(entry.path)
    assert not library.entries() and not any(record() for record in records)


def test_a_served_study_is_the_only_entry(studies):
    library = Library(Settings(studies / "two", read_only=True, demos=False))
    assert library.single and list(library.entries()) == ["two"]


def test_the_report_needs_no_streamlit():
    script = "import sys; sys.modules['streamlit'] = None; import mol_core.page.report"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
