"""From a refusal to a sheet, and from rows or other answers to an updated study, in Chromium."""

import os
import shutil
import signal

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression

from mol_core import Study, __version__, learn
from mol_core.problem.preparing import pool
from mol_core.record.folder import id_in
from mol_core.record.ledger import DRAWS
from mol_core.study.study import record_of
from tests.dashboard.conftest import as_another_browser, choose, eventually, press, settle, upload
from tests.dashboard.explore.browsing import download, keep, kept, shown_model, visit
from tests.dashboard.loop.conftest import LABELS, QUICK, RULE, TRUTH, hidden, saved
from tests.dashboard.new_study.browsing import jobs_of, needs_proc

ADD, CHANGE = "Label and add rows", "Change the answers"
HARD = "recall>=0.97 of yes by site"


def start(page, label="Update the study"):
    expect(page.get_by_role("button", name=label)).to_be_enabled()
    settle(page)
    press(page, label)


def test_a_refusal_leads_to_its_sheet_and_the_sheet_to_a_verdict(page, served, folder, tmp_path):
    study = visit(page, served, "clinic", rule=RULE)
    keep(page, "launch")
    expect(kept(page)).to_have_count(1)
    old = shown_model(page)
    with pytest.raises(ValueError, match="would settle it") as refused:
        study.pick(rules=[HARD])
    visit(page, served, "clinic", rule=HARD)
    sheet = pd.read_csv(saved(page, "rows to label").path())
    expect(page.locator(".ps-message")).to_contain_text(ADD)
    assert len(record_of(Study.load(folder)).archive.ledger[DRAWS]) == 1
    assert f"to_label({len(sheet)})" in str(refused.value)
    assert list(sheet["id"]) == list(study.to_label(len(sheet), rules=[HARD])["id"])

    page.goto(download(page, tmp_path, "This page (.html)").as_uri())
    expect(page.locator(".ps-rules")).to_contain_text("would settle it")
    assert page.get_by_role("button", name="rows to label").count() == 0
    assert sheet["study_row"][0] not in page.content()

    page.goto(served.link("clinic", "More_data", tab=ADD))
    page.get_by_role("spinbutton", name="Rows").fill("33")
    more = pd.read_csv(saved(page, "Download the sheet").path())
    assert list(more["id"]) == list(Study.load(folder).to_label(33, "launch")["id"])
    sheet["sick"] = sheet["id"].map(TRUTH.set_index("id")["sick"])
    upload(page, "Rows or labels", "sheet.csv", sheet)
    start(page)
    for _ in range(2):
        expect(page.get_by_text(f"Rows: 0 new, {len(sheet)} labeled, 0 corrected.")).to_be_visible()
        page.reload()
    (outcome,) = Study.load(folder).last_update.outcomes
    expect(page.get_by_text(outcome.advice)).to_be_visible()
    expect(page.get_by_role("heading", name=f"Old model {old}")).to_be_visible()
    expect(page.locator(".literal-table")).to_contain_text(f"{outcome.lines[-1].new:.1%}")
    press(page, "Explore")
    expect(page.locator(".ps-model")).to_have_attribute("data-model", outcome.new)
    expect(page.locator(".ps-rules")).to_contain_text("at least 70%")

    page.goto(served.link("clinic", "More_data"))
    start(page, "Stay with it")
    expect(page.get_by_role("button", name="Stay with it")).to_have_count(0)
    back = Study.load(folder).decisions["launch"]
    assert (back.id, back.rules["rule"][0]) == (old, RULE)


@needs_proc
def test_an_update_can_be_canceled_asks_how_to_read_and_takes_a_key(new_page, served, folder):
    page, other, before = new_page(), new_page(), id_in(folder)
    page.goto(served.link("clinic", "More_data", tab=ADD))
    upload(page, "Rows or labels", "fix.csv", "id;x;sick\np500;1,234;yes\np0;2,345;\n")
    choose(page, "Key", "id")
    start(page)
    os.kill(eventually(lambda: jobs_of(served))[0], signal.SIGSTOP)
    other.goto(served.link(page="Studies"))
    expect(other.get_by_text("It is being worked on")).to_be_visible()
    assert other.get_by_role("button", name="Remove").count() == 0
    as_another_browser(other, served.link("clinic", "More_data"))
    expect(other.get_by_text("Only the browser that started it")).to_be_visible()
    assert other.get_by_role("button", name="Cancel").count() == 0
    press(page, "Cancel")
    expect(page.get_by_text("Canceled. The study is as it was.")).to_be_visible()
    start(page)
    expect(page.get_by_role("alert")).to_contain_text("“Decimal mark: Comma”")
    assert id_in(folder) == before
    choose(page, "Decimal mark", "Comma: 1.234,5")
    start(page)
    expect(page.get_by_text("Rows: 0 new, 1 labeled, 1 corrected.")).to_be_visible()
    assert record_of(Study.load(folder)).problem.table.set_index("id")["x"]["p0"] == 2.345


def test_answers_are_changed_and_removed_with_the_pool_given_again(page, spare, monkeypatch):
    monkeypatch.setattr(pool, "POOL_SAMPLE", 300)
    asked, folder = {"target": "sick", "per": "site", "ignore": "id"}, spare.folder
    rest = TRUTH[LABELS:].drop(columns="sick")
    learn(TRUTH[:LABELS], unlabeled=rest, seed=3, **asked, **QUICK).save(folder / "big")
    learn(hidden(), **asked, **QUICK | {"teacher": LogisticRegression()}).save(folder / "own")
    page.goto(spare.link("own", "More_data", tab=CHANGE))
    expect(page.get_by_text("Update it from Python")).to_be_visible()

    page.goto(spare.link("big", "More_data", tab=CHANGE))
    page.get_by_text("Kinds of mistake", exact=True).click()
    page.get_by_text("Search and effort").click()
    page.get_by_role("spinbutton", name="Seed").fill("")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Kinds of mistake, Seed.")).to_be_visible()
    expect(page.get_by_role("button", name="Learn again")).to_be_disabled()
    upload(page, "Unlabeled rows", "rest.csv", rest)
    start(page, "Learn again")
    expect(page.get_by_text("Rows: 0 new")).to_be_visible()
    newer = Study.load(folder / "big")
    summary = record_of(newer).summary
    assert (sorted(newer.names), summary.seed, summary.pool_size) == (["no", "yes"], 0, len(TRUTH))


def test_a_demo_keeps_decisions_in_the_tab_and_its_update_is_a_new_study(
    page, start_server, learned, tmp_path
):
    cached = tmp_path / "home" / "cache" / "paretoscope" / __version__ / "screening"
    shutil.copytree(learned, cached)
    page.goto(start_server(None).link("demo/screening"))
    keep(page, "mine")
    expect(page.get_by_text("lasts as long as this tab")).to_be_visible()
    page.reload()
    page.get_by_role("link", name="More data").click()
    page.get_by_role("tab", name=ADD).click()
    upload(page, "Rows or labels", "more.csv", TRUTH[: LABELS + 40])
    expect(page.get_by_text("Rows or labels: more.csv")).to_be_visible()
    page.reload()
    start(page)
    expect(page.get_by_text("0 new, 40 labeled")).to_be_visible()
    assert list(Study.load(tmp_path / "home" / "studies" / "screening").decisions) == ["mine"]
    assert id_in(cached) == id_in(learned) and not Study.load(cached).decisions
