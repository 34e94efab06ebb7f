"""Kept decisions and earlier models, in Chromium."""

import joblib
import numpy as np
from playwright.sync_api import expect

from mol_core import Study, learn
from mol_core.study.choice import entry_of
from tests.dashboard.conftest import choose, press, upload
from tests.dashboard.explore.browsing import download, jump, keep, kept, shown_model, visit
from tests.dashboard.loop.conftest import QUICK, RULE, TRUTH, files, saved


def compared(page):
    return page.locator(".contrasts section").first.locator("tbody th")


def test_a_decision_is_stored_whole_and_only_its_keeper_replaces_or_drops_it(
    new_page, served, folder
):
    study, page, other = Study.load(folder), new_page(), new_page()
    asked = {"rules": [RULE], "confidence": 0.8, "costs": (5, 1), "positive": "yes"}
    choice = study.pick({"north": 0.25, "south": 0.75}, **asked)
    link = {"weights": "0.25,0.75", "rule": RULE, "confidence": 0.8, "costs": "5,1"}
    visit(page, served, "clinic", model=choice.id, show="money", **link)
    keep(page, "launch")
    expect(kept(page)).to_have_text(["launch"])
    assert entry_of(Study.load(folder).decisions["launch"]) == entry_of(choice)

    # As the command does. It has the same model, and no rule.
    study = Study.load(folder)
    study.keep("plain", choice.id)
    study.save(folder)
    visit(other, served, "clinic")
    expect(kept(other)).to_have_text(["launch", "plain"])
    keep(other, "launch")
    expect(other.get_by_role("alert")).to_contain_text("Another decision is named 'launch'")
    other.keyboard.press("Escape")
    press(other, "launch")
    expect(other.get_by_label("Show")).to_have_value("money")
    expect(other.locator(".ps-chip[aria-pressed=true]")).to_have_text(["launch"])

    before = files(folder)
    other.get_by_role("link", name="Compare").click()
    expect(other.get_by_text("'plain' has the same model as 'launch'")).to_be_visible()
    choose(other, "Add a model", "Best for south")
    other.get_by_role("button", name="Remove model 1").click()
    expect(compared(other)).to_have_text(["Balanced", "Best for south"])
    other.goto(served.link("clinic", "Compare", pin=f"{study.presets['Balanced']}:launch"))
    expect(compared(other).first).to_have_text("launch")
    other.get_by_role("link", name="Check").click()
    choose(other, "Decision", "launch")
    expect(other.get_by_text(f"Model {choice.id}, kept as 'launch', under the")).to_be_visible()
    assert files(folder) == before

    keep(page, "plain")
    press(page, "Replace it")
    expect(page.locator(".ps-chip[aria-pressed=true]")).to_have_text(["launch", "plain"])
    page.once("dialog", lambda dialog: dialog.dismiss())
    press(page, "Drop plain")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Drop launch")
    expect(kept(page)).to_have_text(["plain"])
    decisions = Study.load(folder).decisions
    assert {name: entry_of(own) for name, own in decisions.items()} == {"plain": entry_of(choice)}


def test_a_read_only_server_keeps_decisions_in_the_tab_and_hands_out_no_rows(
    new_page, start_server, folder, tmp_path
):
    study, page, other = Study.load(folder), new_page(), new_page()
    study.keep("stored", "Balanced")
    study.save(folder)
    before, server = files(folder.parent), start_server(folder.parent, "--read-only")
    visit(page, server, "clinic")
    jump(page, "Worst case")
    keep(page, "stored")
    expect(page.locator(".ps-message")).to_contain_text("cannot be changed from here")
    keep(page, "mine")
    expect(kept(page)).to_have_text(["stored", "mine"])
    expect(page.get_by_role("button", name="Drop")).to_have_count(1)
    download(page, tmp_path)
    visit(other, server, "clinic", rule="recall>=0.97 by site")
    expect(kept(other)).to_have_text(["stored"])
    expect(other.locator(".ps-rules")).to_contain_text("would settle it")
    assert other.get_by_role("button", name="rows to label").count() == 0
    other.goto(server.link("clinic", "More_data", tab="Label and add rows"))
    expect(other.get_by_text("To update a study, start it without")).to_be_visible()
    assert other.get_by_text("Download the sheet").count() == 0
    other.get_by_role("link", name="Studies").click()
    expect(other.get_by_role("button", name="Open")).to_have_count(1)
    assert other.get_by_role("button", name="Remove").count() == 0
    assert files(folder.parent) == before


def test_an_earlier_model_is_named_downloaded_and_checked_and_open_pages_cope(
    new_page, served, folder, tmp_path
):
    page, idle = new_page(), new_page()
    study = visit(page, served, "clinic", rule=RULE)
    old, before = shown_model(page), joblib.load(download(page, tmp_path))
    visit(idle, served, "clinic", weights="1,0")
    study.keep("launch", study.pick({"south": 1}))
    study.save(folder)
    learn(TRUTH[:400], target="sick", per="site", ignore="id", **QUICK).save(folder)
    newer = Study.load(folder)

    idle.get_by_role("slider").first.press("End")
    press(idle, "Download model")
    expect(kept(idle)).to_have_text(["launch (earlier model)"])
    assert shown_model(idle) in set(newer.front["model"])
    kept(idle).click()
    expect(idle.get_by_role("heading", name="launch: an earlier model")).to_be_visible()
    press(idle, "Explore today's models")
    expect(idle.locator(".ps-model")).to_have_attribute("data-model", newer.presets["Balanced"])
    idle.get_by_role("link", name="Compare").click()
    expect(idle.get_by_role("heading", name="launch: an earlier model")).to_be_visible()
    expect(compared(idle)).to_have_count(2)
    press(idle, "Dismiss")
    expect(idle.get_by_role("heading", name="launch: an earlier model")).to_have_count(0)

    page.reload()
    expect(page.get_by_text(f"Model {old} is from before")).to_be_visible()
    assert page.locator(".ps-model").count() == 0
    page.get_by_role("button", name="Download").click()
    after = joblib.load(saved(page, "Model (.joblib)").path())
    np.testing.assert_array_equal(after.predict_proba(TRUTH), before.predict_proba(TRUTH))
    page.keyboard.press("Escape")
    press(page, "Check")
    upload(page, "New table", "new.csv", TRUTH)
    expect(page.locator(".literal-table").first).to_contain_text("at least 70.0%")
    expect(page.get_by_text(f"Model {old}, from before")).to_be_visible()
    assert Study.load(folder).decisions["launch"].id == study.decisions["launch"].id
