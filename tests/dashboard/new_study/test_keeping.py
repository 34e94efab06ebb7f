"""The form outlasts whatever else its tab does, and its errors lead to their fields."""

import os
import signal

import pytest
import tomli_w
from playwright.sync_api import expect

from mol_core.dashboard.new_study.jobs import MAX_JOBS
from mol_core.dashboard.shell.uploads import MAX_UPLOAD_MB, MB
from tests.dashboard.conftest import choose, eventually, open_list, press, settle, upload
from tests.dashboard.new_study.browsing import (
    QUICK,
    begin,
    downloaded_recipe,
    needs_proc,
    objectives,
    start_job,
)


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_a_form_outlasts_a_reload_on_another_page_and_stays_with_its_tab(new_page, server, tables):
    page, other = new_page(), new_page()
    begin(page, server, tables["three"], recipe=QUICK)
    page.get_by_role("link", name="Explore").click()
    expect(page.locator(".ps-model")).to_be_visible()
    assert "draft" not in page.url
    page.reload()
    page.get_by_role("link", name="New study").click()
    expect(objectives(page)).to_have_text(["north", "south", "west"])
    other.goto(server.link(page="New_study"))
    expect(other.get_by_text("Or try a sample")).to_be_visible()

    press(page, "Start over")
    expect(page.get_by_text("Or try a sample")).to_be_visible()
    page.go_back()
    expect(objectives(page)).to_have_text(["north", "south", "west"])


@needs_proc
@pytest.mark.slow
def test_showing_a_job_keeps_the_form_and_a_job_too_many_is_refused(
    page, start_server, tables, tmp_path
):
    (tmp_path / "served").mkdir()
    server, jobs = start_server(tmp_path / "served"), []
    try:
        for number in range(MAX_JOBS):
            begin(page, server, tables["two"], f"job{number}.csv", QUICK)
            jobs.append(start_job(page, server))
            os.kill(jobs[-1], signal.SIGSTOP)
            press(page, "Start another")
            expect(page.get_by_text("Or try a sample")).to_be_visible()
        begin(page, server, tables["three"], "mine.csv", QUICK)
        press(page, "Learn the trade-offs")
        expect(page.get_by_role("alert")).to_contain_text("which is the limit")
        for go_back in (page.go_back, lambda: press(page, "Back to your form")):
            page.get_by_role("button", name="Show", exact=True).first.click()
            expect(page.get_by_role("heading", name="Learning job0")).to_be_visible()
            settle(page)
            go_back()
            expect(objectives(page)).to_have_text(["north", "south", "west"])
    finally:
        for job in jobs:
            os.kill(job, signal.SIGKILL)
    expect(page.get_by_text("is being learned:")).to_have_count(0)
    press(page, "Learn the trade-offs")
    press(page, "Explore this study")
    expect(page.get_by_role("heading", level=1)).to_have_text("mine")


def test_escape_closes_a_list_and_keeps_its_answer(page, server, tables):
    begin(page, server, tables["two"], recipe=QUICK)
    for label in ("Column to predict", "Column with the groups"):
        open_list(page, label)
        expect(page.get_by_role("listbox")).to_be_visible()
        for _ in range(2):
            page.keyboard.press("Escape")
        expect(page.get_by_role("listbox")).to_have_count(0)
    page.get_by_role("combobox", name="Column to predict").fill("z")
    page.keyboard.press("Escape")
    enter(page, "Name of the study", "after")
    expect(page.get_by_role("combobox", name="Column to predict")).to_have_value("y")
    page.reload()
    expect(objectives(page)).to_have_text(["north", "south"])
    expect(page.get_by_role("combobox", name="Column to predict")).to_have_value("y")


def test_an_own_list_that_was_only_looked_at_follows_the_groups(page, server, tables):
    begin(page, server, tables["two"])
    page.get_by_text("My own list").click()
    expect(page.get_by_role("button", name="Add an objective")).to_be_visible()
    page.get_by_text("Groups of rows").click()
    choose(page, "Column to predict", "y")
    choose(page, "Column with the groups", "site")
    expect(objectives(page)).to_have_text(["north", "south"])
    page.get_by_text("My own list").click()
    expect(page.get_by_role("button", name="Remove this objective")).to_have_count(2)


def test_a_recipe_on_the_tables_box_fills_the_form_and_errors_name_labels(page, server, tables):
    page.goto(server.link(page="New_study"))
    upload(page, "Drop your table", "mine.TOML", tomli_w.dumps(QUICK))
    expect(page.get_by_text("The recipe is loaded")).to_be_visible()
    upload(page, "Drop your table", "rows.csv", tables["two"])
    expect(objectives(page)).to_have_text(["north", "south"])
    page.get_by_text("Search and effort").click()
    for label, wrong, end in [
        ("Cores", "0", "4096"),
        ("Most models", "1", "2"),
        ("Smallest weight", "0.9", "0.25"),
    ]:
        enter(page, label, wrong)
        expect(page.get_by_role("alert")).to_contain_text(f"“{label}” cannot be {wrong}")
        expect(page.get_by_role("alert")).to_contain_text(end)
        enter(page, label, end)
        expect(objectives(page)).to_have_text(["north", "south"])


def test_a_true_share_shows_when_wrong_and_is_dropped_with_its_target(page, server, tables):
    recipe = QUICK | {"target": "sick", "class_shares": {"yes": 0.7, "no": 0.7}}
    begin(page, server, tables["four"], recipe=recipe)
    expect(page.get_by_role("alert")).to_contain_text("“True share”")
    expect(page.get_by_role("spinbutton", name="yes")).to_be_visible()
    choose(page, "Column to predict", "z")
    expect(objectives(page)).to_have_text(["north", "south"])
    assert eventually(lambda: "class_shares" not in downloaded_recipe(page))


@pytest.mark.slow
def test_the_page_takes_an_upload_up_to_the_limit_and_says_so_past_it(page, server, tmp_path):
    """The files are all zeros, so that reading the one that is taken ends at once."""
    page.goto(server.link(page="New_study"))
    box, limit = page.get_by_test_id("stFileUploader").first, MAX_UPLOAD_MB * MB
    for name, size in (("over.csv", limit + 1), ("under.csv", limit)):
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    box.locator("input").set_input_files(tmp_path / "over.csv")
    expect(box.get_by_role("alert")).to_be_attached()
    said = box.evaluate("box => getComputedStyle(box, '::after').content")
    assert f"over {MAX_UPLOAD_MB} MB" in said
    box.locator("input").set_input_files(tmp_path / "under.csv")
    expect(page.get_by_role("heading", name="Your study")).to_be_visible()
    assert [path.stat().st_size for path in server.folder.rglob("under.csv")] == [limit]
