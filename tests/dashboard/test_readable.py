"""Curves, reasons, directions, probabilities and a given model, in the browser."""

import re

import joblib
import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from mol_core import Study
from tests.dashboard.conftest import choose, press
from tests.dashboard.explore.browsing import download, holding, shown_model, sliders, visit
from tests.dashboard.new_study.browsing import QUICK, begin, downloaded_recipe
from tests.simulations import GRADES, clinic, groups, lending, loans, quick

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")


def heights(page, column):
    path = page.get_by_role("img", name=column, exact=True).locator(".ps-effect").get_attribute("d")
    return -np.array(re.findall(r"[ML][\d.]+ ([\d.]+)", path), dtype=float)


def test_curves_are_the_chosen_models_reasons_and_move_with_a_held_slider(page, spare):
    table = loans(600, 700)
    table["limit"] += (table["branch"] == "east") * 3 * table["a"]
    lending("limit", table, per="branch", model="additive").save(spare.folder / "loans")
    study, seen = visit(page, spare, "loans"), []
    grid = np.linspace(*table["a"].quantile([0.01, 0.99]), 40)
    for share in (0.1, 0.9):
        with holding(page, sliders(page).first, share):
            seen.append(heights(page, "a"))
            reasons = study.choice(shown_model(page)).reasons(table.iloc[[0] * 40].assign(a=grid))
        reach = float(re.search(r"to \+([\d.]+)\.", page.locator(".ps-behavior").inner_text())[1])
        assert (seen[-1] + 28) / 25 * reach == pytest.approx(reasons["a"], abs=0.03 * reach)
    assert np.ptp(seen[1]) > 2 * np.ptp(seen[0])
    assert len(heights(page, "grade")) == len(GRADES)

    page.goto(spare.link("loans", "Compare"))
    page.get_by_role("tab", name="Try them").click()
    page.get_by_label("debt").fill("9")
    page.keyboard.press("Enter")
    expect(page.locator(".reasons th").first).to_have_text("debt is 9, which lowers the prediction")


def test_a_typed_cutoff_is_a_probability_where_the_scores_needed_calibrating(page, spare, tmp_path):
    # Teachers that know the wrong base rate leave the Pooled model's scores too low.
    teacher, table = LogisticRegression(class_weight={"no": 4, "yes": 1}), clinic(600, 900)
    keywords = {"teacher": teacher, "method": "pseudo-label", "max_models": 8}
    quick(table, target="sick", per_class=True, **keywords).save(spare.folder / "low")
    study = visit(page, spare, "low")
    press(page, "Cutoff")
    page.get_by_label("Percent").fill("30")
    page.keyboard.press("Enter")
    expect(page.locator(".ps-model")).to_have_attribute("data-model", study.at_cutoff(0.3).id)
    assert not shown_model(page).endswith("-at-0.3")
    expect(page.get_by_label("Percent")).to_have_value("30")
    model = joblib.load(download(page, tmp_path))
    assert ((model.predict(table) == "yes") == (model.predict_proba(table)[:, 1] >= 0.3)).all()


def test_new_study_sets_directions_with_an_order_and_a_model_to_build_on(page, spare):
    table = loans().drop(columns=["repaid", "visits", "tier"]).assign(old=lambda t: 10 - t["debt"])
    begin(page, spare, table, recipe=QUICK | {"target": "limit", "per": "branch"})
    page.get_by_text("The model", exact=True).click()
    choose(page, "Only falls with", "debt")
    choose(page, "Build on the predictions in", "old")
    choose(page, "Only rises with", "grade")
    expect(page.get_by_text("have no order")).to_be_visible()
    for grade in GRADES:
        choose(page, "Order of", grade)
    expect(page.get_by_role("button", name="Learn the trade-offs")).to_be_enabled()
    expected = {
        "increasing": ["grade=poor,fair,good,top"],
        "decreasing": ["debt"],
        "build_on": "old",
    }
    assert expected.items() <= downloaded_recipe(page).items()


def test_the_untouched_model_is_a_click_away_survives_a_reload_and_leads_compare(
    page, spare, tmp_path
):
    table = groups(2, 150, 200, classes=2)
    table["old"] = expit(table["x0"])
    quick(table, target="y", per="group", build_on="old", max_models=8).save(spare.folder / "built")
    visit(page, spare, "built")
    press(page, "Untouched")
    untouched = Study.load(spare.folder / "built").presets["Untouched"]
    expect(page.locator(".ps")).to_have_attribute("data-reported", untouched)
    page.reload()
    expect(page.locator(".ps-model")).to_have_attribute("data-model", untouched)
    chances = joblib.load(download(page, tmp_path)).predict_proba(table)
    assert np.sort(chances) == pytest.approx(np.sort(np.c_[table["old"], 1 - table["old"]]))
    page.goto(spare.link("built", "Compare"))
    expect(page.locator(".cards .named").first).to_have_text("Untouched")
