"""The class that is sought, and bins, on the dashboard's pages."""

from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.dashboard.conftest import choose, press
from tests.dashboard.explore.browsing import add_rule, settled, shown_model, visit
from tests.dashboard.new_study.browsing import begin, downloaded_recipe
from tests.deciding.test_sought import payments
from tests.simulations import quick

TABLE = payments(1500).assign(age=np.random.default_rng(0).integers(18, 90, 1500))


@pytest.fixture
def served(spare):
    folder = spare.folder
    quick(TABLE, target="kind", per_class=True, ignore="age", max_models=20).save(folder / "open")
    return spare


def test_explore_asks_for_the_class_and_then_keeps_it_with_the_bins(page, served):
    study = visit(page, served, "open", show="recall")
    readout = page.get_by_label("Results of the chosen model")
    expect(readout.locator(".ps-unit")).to_have_text(["recall of “fraud”", "recall of “legit”"])
    add_rule(page, "recall", 60)
    expect(page.locator(".ps-message")).to_contain_text("Say which class recall is about")
    page.get_by_label("Class sought").select_option("fraud")
    expect(readout.locator(".ps-unit")).to_have_text(["recall of “fraud”", "precision of “fraud”"])
    for name, option in {"rows": "each", "column": "age", "groups": "cut"}.items():
        page.get_by_label(f"Rule: {name}").select_option(option)
    page.get_by_label("Rule: edges").fill("40, 60")
    press(page, "Add rule")
    rule = "recall>=0.6 of fraud by age cut 40,60"
    page.wait_for_url(lambda url: parse_qs(urlsplit(url).query).get("rule") == [rule])
    settled(page)
    assert shown_model(page) == study.pick(rules=rule, best="accuracy").id
    page.reload()
    expect(page.get_by_label("Across: edges")).to_have_value("40,60")
    expect(page.get_by_label("Class sought")).to_have_value("fraud")

    cut = study.at_cutoff(0.8).id
    visit(page, served, "open", model=cut, positive="fraud", steer="cutoff")
    expect(page.locator(".ps-slider:visible")).to_contain_text("Say “fraud” above")
    expect(page.get_by_label("Percent")).to_have_value("20")


def test_the_audit_cuts_a_column_where_its_address_says(page, served):
    pin = f"{visit(page, served, 'open').pick().id}:ours"
    asked = {"audited": "age", "bins": "cut", "edges": "40", "audit-measure": "recall"}
    page.goto(served.link("open", "Compare", pin=pin, tab="Audit", positive="legit", **asked))
    audits = page.locator(".audits")
    expect(audits).to_contain_text("Recall of “legit”")
    expect(audits).to_contain_text(f"of {(TABLE['age'] < 40).sum()} rows count")
    page.get_by_label("Cut at").fill("400")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cut within 18 to 89")


def test_new_study_has_a_field_for_the_class(page, server):
    begin(page, server, TABLE, recipe={"target": "kind", "per_class": True})
    choose(page, "Class sought", "fraud")
    expect(page.get_by_text("The class sought is 'fraud'")).to_be_visible()
    assert downloaded_recipe(page)["positive"] == "fraud"
