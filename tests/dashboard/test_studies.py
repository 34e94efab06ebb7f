"""The list of studies, and renaming, removing and restoring one."""

import shutil

import pytest
from playwright.sync_api import expect

from mol_core import Study
from mol_core.dashboard import shelf
from mol_core.dashboard.shell.library import Entry, Library
from mol_core.dashboard.shell.settings import Settings
from mol_core.record.folder import id_in
from mol_core.record.record import Record
from mol_core.study.study import record_of
from tests.dashboard.conftest import press, settle


@pytest.fixture
def served(studies, tmp_path):
    for name in ("two", "four", "three"):
        shutil.copytree(studies / name, tmp_path / "served" / name)
    return tmp_path / "served"


def row(page, name):
    heading = page.get_by_role("heading", name=name, exact=True)
    return page.locator("[class*=st-key-study-]").filter(has=heading)


def rename(page, old, new):
    settle(page)
    row(page, old).get_by_role("button", name="Rename").click()
    page.get_by_label("New name").fill(new)
    press(page, "Rename it")


def test_studies_are_listed_renamed_removed_and_restored(page, start_server, served):
    (served / "notes").mkdir()
    (served / "notes" / "manifest.json").write_text("{}")
    (served / "three" / "manifest.json").write_text("{")
    study, two = Study.load(served / "four"), id_in(served / "two")
    study.keep("<b>launch</b>", "Balanced")
    study.save(served / "four")
    page.set_viewport_size({"width": 400, "height": 900})
    page.goto(start_server(served).link(page="Studies"))
    expect(page.get_by_role("heading", level=3)).to_have_text(["four", "three", "two"])
    expect(row(page, "four")).to_contain_text(f"{record_of(study).archive.date:%Y-%m-%d %H:%M}")
    expect(row(page, "four")).to_contain_text("500 rows · 500 labels · Decisions: '<b>launch</b>'")
    expect(row(page, "three")).to_contain_text("Damaged")
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")

    rename(page, "two", "four")
    expect(page.get_by_role("alert")).to_contain_text("already a study named 'four'")
    page.reload()
    rename(page, "two", "../![](u)")
    row(page, "../![](u)").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    page.reload()
    rename(page, "four", "../![](u)")
    expect(row(page, "../![](u)")).to_contain_text("launch")
    page.get_by_text("Removed (1)").click()
    press(page, "Restore")
    expect(row(page, "../![](u) 2")).to_contain_text("300 rows")
    assert id_in(served / "%2E.%2F![](u) 2") == two
    assert {path.name for path in served.parent.iterdir()} == {"served", "home"}

    row(page, "three").get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Delete").click()
    assert len(shelf.removed(served)) == 1
    press(page, "Delete for good")
    expect(page.get_by_text("Removed (1)")).to_have_count(0)
    assert not list((served / shelf.REMOVED).iterdir())
    row(page, "../![](u) 2").get_by_role("button", name="Open").click()
    expect(page.locator(".ps h1")).to_have_text("../![](u) 2")


def test_the_list_reads_no_model(served, monkeypatch):
    monkeypatch.delattr(Record, "read_models")
    assert shelf.facts(served / "two").labels == 300


def test_only_a_study_of_ones_own_in_a_writable_folder_can_be_moved(served, monkeypatch):
    def movable(folder, read_only=False, demo=None):
        library = Library(Settings(folder, read_only, demos=False))
        return library.can_move(Entry("two", "two", served / "two", demo=demo))

    assert movable(served)
    assert not any([movable(served, True), movable(served, demo="wine"), movable(served / "two")])
    monkeypatch.setattr("os.access", lambda path, mode: path != served / "two")
    assert not movable(served)
