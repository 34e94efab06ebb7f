"""No page keeps a study in a real server's memory, whether its tab is open or closed."""

import shutil
import signal

import pytest
from playwright.sync_api import expect

from mol_core.dashboard.shell.library import OPEN_STUDIES
from tests.dashboard.conftest import eventually, upload
from tests.dashboard.explore.browsing import add_rule, download, shown_model, visit

# Has the server count its studies at a signal.
COUNTER = """
import gc, pathlib, signal

def count(*_):
    gc.collect()
    found = sum(type(value).__name__ == "Record" for value in gc.get_objects())
    pathlib.Path("count").write_text(str(found))

signal.signal(signal.SIGUSR1, count)
"""


@pytest.mark.slow
def test_tabs_hold_no_study(new_page, start_server, studies, tables, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(COUNTER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for name in ("first", *map(str, range(OPEN_STUDIES))):
        shutil.copytree(studies / "four", tmp_path / "served" / name)
    server, file = start_server(tmp_path / "served"), tmp_path / "home" / "count"

    def count():
        file.write_text("")
        server.process.send_signal(signal.SIGUSR1)
        return int(eventually(file.read_text))

    def opened(name, **query):
        tab = new_page()
        tab.goto(server.link("first", name, **query))
        return tab

    visit(explore := new_page(), server, "first")
    add_rule(explore, "recall", 50)
    expect(opened("More_data").get_by_role("button", name="Find out")).to_be_visible()
    for tab in ("Side by side", "What changes", "Mistakes", "Audit"):
        shown = opened("Compare", pin=shown_model(explore), tab=tab)
        expect(shown.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")
    shown.get_by_role("tab", name="Try them").click()
    for tab, label in ((shown, "Table to score"), (opened("Check"), "New table")):
        upload(tab, label, "new.csv", tables["four"])
        expect(tab.get_by_test_id("stDownloadButton")).to_be_visible()

    page = new_page()
    for name in range(OPEN_STUDIES):
        visit(page, server, str(name))
    assert count() == OPEN_STUDIES
    assert download(explore, tmp_path).name.startswith("first-")
    for folder in server.folder.iterdir():
        shutil.rmtree(folder)
    page.goto(server.link())
    expect(page.get_by_text("There is no study here yet")).to_be_visible()
    assert count() == 0
