import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from mol_core import InputError, Study
from mol_core.dashboard.compare.compared import comparison_of
from mol_core.dashboard.compare.differences import _reliance
from mol_core.dashboard.shell.library import OPEN_STUDIES, Library
from mol_core.dashboard.shell.settings import Settings
from mol_core.page.payload import payload_of
from mol_core.page.view import View
from mol_core.study.choice import note_export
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


def test_a_download_is_noted_with_no_second_load_and_never_in_another_study(library, studies):
    entry = library.entries()["two"]
    study = library.open(entry)
    choice = study.pick({"north": 0.3, "south": 0.7})
    before = (entry.path / "manifest.json").read_text()
    note_export(choice)
    assert (entry.path / "manifest.json").read_text() == before
    assert library.store(entry, study) and library.open(entry) is study
    Study.load(studies / "three").save(entry.path)
    note_export(study.pick())
    assert not library.store(entry, study)
    assert len(library.open(entry).names) == 3
    assert library.open(entry).choice(choice.id).id == choice.id


def test_a_folder_that_is_no_study_is_not_listed(library, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "manifest.json").write_text("{}")
    assert list(library.entries()) == ["two"]


def test_a_study_that_has_gained_nothing_is_stored_without_reading(library, monkeypatch):
    entry = library.entries()["two"]
    note_export((study := library.open(entry)).pick())
    assert library.store(entry, study)
    monkeypatch.delattr("mol_core.record.folder.load")
    monkeypatch.delattr("mol_core.record.folder.add")
    note_export(study.pick())
    assert library.store(entry, study)


def test_what_another_writer_keeps_meanwhile_is_neither_lost_nor_missed(library):
    entry = library.entries()["two"]
    with library.changing(entry) as study:
        (elsewhere := Study.load(entry.path)).keep("theirs", "Pooled")
        elsewhere.save(entry.path)
        study.keep("ours", "Balanced")
    assert set(library.open(entry).decisions) == {"ours", "theirs"}


def test_a_decision_that_cannot_be_written_leaves_the_shared_copy_as_it_was(library):
    entry = library.entries()["two"]
    (entry.path / ".lock").unlink(missing_ok=True)
    (entry.path / ".lock").mkdir()
    with pytest.raises(InputError, match="Could not write"), library.changing(entry) as study:
        study.keep("ours", "Balanced")
    assert not library.open(entry).decisions
