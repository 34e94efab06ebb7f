"""Rules and cutoffs that are typed, and the messages and ticks around them."""

import joblib
import numpy as np
from playwright.sync_api import expect

from tests.dashboard.conftest import press, simulated_groups
from tests.dashboard.explore.browsing import add_rule, download, settled, shown_model, visit
from tests.simulations import quick


def test_a_share_that_is_typed_for_a_percent_is_asked_about_and_rules_have_names(page, server):
    study, rules = visit(page, server, "four"), page.locator(".ps-rules li")
    add_rule(page, "recall", 0.8)
    expect(page.locator(".ps-question button")).to_have_text(["80%", "0.8%"])
    expect(rules).to_have_count(0)
    page.keyboard.press("Enter")
    expect(rules).to_contain_text("at least 80%")

    page.get_by_text("Add a rule").click()
    page.get_by_label("Usual rules").select_option(label="Four-fifths rule")
    press(page, "Add rule")
    expect(rules).to_have_count(2)
    settled(page)
    asked = ["recall>=0.8", "selection_rate_ratio>=0.8 by site"]
    assert shown_model(page) == study.pick(rules=asked, best="accuracy").id


def test_any_cutoff_can_be_typed_and_its_message_covers_no_slider(page, server, tables, tmp_path):
    study = visit(page, server, "classes", steer="cutoff", model="m000000000")
    table, message = tables["classes"], page.locator(".ps-message")
    expect(message).to_contain_text("not on this front")
    front = page.locator(".ps-front").bounding_box()
    assert message.bounding_box()["x"] >= front["x"] + front["width"]
    typed = page.get_by_label("Percent")
    expect(typed).to_have_value("")
    typed.fill("12.34")
    expect(message).to_be_empty()
    typed.press("Enter")
    expect(page.locator(".ps-identity")).to_contain_text("cutoff 12.34%")
    chance = study.choice(study.presets["Pooled"]).pipeline.predict_proba(table)[:, 1]
    flagged = joblib.load(download(page, tmp_path)).predict(table) == "yes"
    np.testing.assert_array_equal(flagged, chance >= 0.1234)

    typed.fill("1")
    typed.press("Enter")
    expect(page.locator(".ps-identity")).to_contain_text("cutoff 1%")
    slider = page.get_by_role("slider", name="Cutoff")
    assert slider.evaluate("slider => slider.value / slider.max") < 0.11


def test_small_numbers_have_plain_ticks(page, spare):
    table = simulated_groups(["north", "south"]).eval("y = y / 10_000")
    quick(table, target="y", per="site", max_models=10).save(spare.folder / "small")
    visit(page, spare, "small")
    ticks = page.locator(".ps-front .xtick")
    expect(ticks.first).to_be_visible()
    assert all(0 < float(tick) < 0.001 for tick in ticks.all_text_contents())
