"""A study with one objective, through every page."""

import joblib
import pytest
from playwright.sync_api import expect

from mol_core import Study
from tests.dashboard.conftest import choose, press, settle, upload
from tests.dashboard.explore.browsing import (
    add_rule,
    download,
    drag,
    settled,
    shown_model,
    sliders,
    visit,
)
from tests.dashboard.new_study.browsing import begin, downloaded_recipe, objectives
from tests.simulations import clinic, groups, quick

TABLE = clinic(400, 800)


@pytest.fixture
def served(spare):
    folder = spare.folder
    quick(TABLE, target="sick").save(folder / "two")
    quick(groups(labels=80, classes=4), target="y").save(folder / "four")
    return spare


def measured(page, name):
    row = page.get_by_label("Measures", exact=True).get_by_role("row").filter(has_text=name)
    return row.locator(".ps-measured")


def test_new_study_takes_a_column_alone(page, served):
    recipe = {"target": "sick", "per": "site", "model": "linear", "teacher": "linear"}
    begin(page, served, TABLE, recipe=recipe)
    page.get_by_text("Just predict a column").click()
    expect(objectives(page)).to_have_text(["sick"])
    settle(page)
    assert downloaded_recipe(page).keys().isdisjoint({"per", "per_class"})
    page.get_by_label("Name of the study").fill("made")
    page.keyboard.press("Enter")
    settle(page)
    press(page, "Learn the trade-offs")
    page.get_by_role("button", name="Explore").click()
    expect(measured(page, "Error rate")).to_be_visible()
    assert Study.load(served.folder / "made").names == ("sick",)


def test_explore_lists_the_measures_and_a_rule_or_the_slider_moves_the_cutoff(
    page, served, tmp_path
):
    study = visit(page, served, "two")
    expect(sliders(page)).to_have_count(1)
    add_rule(page, "recall", 90)
    expect(page.locator(".ps-identity")).to_contain_text("cutoff")
    page.get_by_role("combobox", name="Show").select_option("error_rate")
    drag(page, page.get_by_label("Cutoff", exact=True), 0.35)
    settled(page)
    choice = study.choice(shown_model(page))
    recall = choice.scores().query("measure == 'recall'")["value"].iloc[0]
    assert recall > 0.9
    expect(measured(page, "Recall")).to_have_text(f"{recall:.1%}")
    predicted = joblib.load(download(page, tmp_path)).predict(TABLE)
    assert list(predicted) == list(choice.pipeline.predict(TABLE))


def test_one_model_of_four_classes_is_explored_audited_advised_and_checked(page, served):
    study = visit(page, served, "four")
    expect(sliders(page)).to_have_count(0)
    add_rule(page, "accuracy", 20)
    expect(page.get_by_text("Holds with confidence")).to_be_visible()
    page.get_by_label("Class sought").select_option("c1")
    recall = study.pick().scores().query("measure == 'recall of c1'")["value"].iloc[0]
    expect(measured(page, "Recall of “c1”")).to_have_text(f"{recall:.1%}")

    page.get_by_role("link", name="Compare").first.click()
    expect(page.get_by_role("tab")).to_have_text(["Mistakes", "Audit", "Try them"])
    expect(page.get_by_text("What gets mistaken for what")).to_be_visible()
    settle(page)
    page.get_by_role("tab", name="Audit").click()
    choose(page, "Split by", "group")
    expect(page.get_by_text("Gap: highest minus lowest")).to_be_visible()

    page.get_by_role("link", name="Check").click()
    upload(page, "New table", "new.csv", groups(labels=120, classes=4, draw=1))
    expect(page.get_by_test_id("stMain")).to_contain_text("on these 240 rows")

    page.get_by_role("link", name="More data").click()
    press(page, "Find out")
    expect(page.get_by_role("button", name="Download the curves")).to_be_visible()
