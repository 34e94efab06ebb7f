"""Too high against too low in the browser, from New study to the download."""

import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from mol_core import Study
from mol_core.demos.simulated import bakery
from tests.dashboard.conftest import choose, press
from tests.dashboard.explore import browsing
from tests.dashboard.explore.browsing import download, holding, settled, shown_model
from tests.dashboard.new_study.test_page import begin, objectives
from tests.deciding.test_next_period import months

LINEAR = {"model": "linear", "teacher": "linear"}


def short_dots(page):
    return page.locator("path.ps-dots-short").get_attribute("d").count("M")


def type_cost(page, amount):
    field = page.get_by_label("Steering").get_by_label("A unit too low costs", exact=True)
    field.fill(str(amount))
    field.press("Enter")
    return field


def test_from_an_upload_to_the_model_for_two_costs(page, spare, tmp_path):
    server, folder, table = spare, spare.folder, bakery(300, 600)
    recipe = {"target": "loaves", "per": "offer", "time": "none", **LINEAR}
    begin(page, server, table, "bread.csv", recipe)
    page.get_by_text("Too high against too low").click()
    expect(objectives(page)).to_have_count(4)
    page.get_by_role("button", name="Clear all").first.click()
    expect(objectives(page)).to_have_text(["too high", "too low"])
    page.get_by_label("Name of the study").fill("bread")
    press(page, "Learn the trade-offs")
    press(page, "Explore this study")
    expect(page.locator(".ps-model")).to_be_visible()
    study, slider = Study.load(folder / "bread"), page.get_by_label("Service level")

    browsing.unfold(page)
    page.locator("path.ps-dots-short[d]").wait_for()
    before = short_dots(page)
    type_cost(page, 4)
    choice = study.pick({"too low": 4, "too high": 1})
    expect(page.locator(".ps-model")).to_have_attribute("data-model", choice.id)
    expect(slider).to_have_attribute("aria-valuetext", "80%")
    covered = choice.scores().query("measure == 'coverage'")["value"].item()
    expect(page.locator(".ps-covered strong")).to_have_text(f"{covered:.1%}")
    assert before > short_dots(page) == pytest.approx(300 * (1 - covered), abs=8)
    model = joblib.load(download(page, tmp_path))
    assert np.allclose(model.predict(table), choice.pipeline.predict(table))
    with zipfile.ZipFile(download(page, tmp_path, "Bundle")) as bundle:
        assert "`money(4,1)`" in bundle.read("MODEL_CARD.md").decode()

    page.get_by_role("combobox", name="Show").select_option("money")
    settled(page)
    money = study.pick({"too low": 4, "too high": 1}, rules="money(4,1)>=0").rules["value"].item()
    assert browsing.numbers(page, "measured")[1] == pytest.approx(money, rel=1e-3)
    page.wait_for_url("**show=money**")
    page.reload()
    expect(slider).to_have_attribute("aria-valuetext", "80%")

    browsing.unfold(page)
    curve = page.locator(".ps-response[d]").get_attribute("d")
    with holding(page, slider, 0.2):
        level = slider.evaluate("it => it.valueAsNumber")
        assert shown_model(page) == study.pick({"too low": level, "too high": 100 - level}).id
        assert page.locator(".ps-response").get_attribute("d") != curve
        assert short_dots(page) > before

    browsing.add_rule(page, "coverage", 90, "each", "offer")
    expect(page.locator(".ps-rules")).to_contain_text("Holds with confidence")
    assert slider.evaluate("it => it.valueAsNumber") > 90
    expect(page.get_by_text("The costs above call for 80%.")).to_be_visible()

    report = download(page, tmp_path, "HTML")
    page.goto(report.as_uri())
    page.get_by_role("combobox", name="Show").select_option("money")
    type_cost(page, 99)
    # Its money was worked out at other costs.
    expect(page.locator("option[value=money]")).to_have_count(0)
    expect(page.locator(".ps-readout")).not_to_contain_text("per 1,000")
    expect(slider).to_have_attribute("aria-valuetext", "99%")
    assert '"cloud":null' in report.read_text()


def test_an_own_list_takes_a_side(page, server):
    sides = [{"name": it, "target": "loaves", "side": it} for it in ("high", "low")]
    begin(page, server, bakery(100, 200), recipe={"objectives": sides})
    choose(page.locator("[class*=st-key-objective-]").first, "Only the side", "Too low")
    expect(page.get_by_text("Every objective is about being too low")).to_be_visible()


def test_dates_are_the_time_up_front_and_a_shifted_model_is_the_download(page, spare, tmp_path):
    server, folder, table = spare, spare.folder, months(1, spread=0)[0]
    table["y"] += 6 * (table["t"] // 150 == 8)
    table["t"] = pd.date_range("2024-01-01", periods=len(table), freq="h")
    begin(page, server, table, "load.csv", {"target": "y", "per_side": True, **LINEAR})
    expect(
        page.get_by_text("Automatic: t", exact=True).or_(page.get_by_placeholder("Automatic: t"))
    ).to_be_visible()
    page.get_by_label("Name of the study").fill("load")
    press(page, "Learn the trade-offs")
    press(page, "Explore this study")
    expect(page.locator(".ps-model")).to_be_visible()
    browsing.unfold(page, "What these numbers are")
    expect(
        page.get_by_text("Intervals are for the next period. Each interval is for one")
    ).to_be_visible()

    page.goto(f"{page.url.partition('?')[0]}?study=load&rule=coverage>%3D0.95")
    expect(page.get_by_text("Beyond the last level: every prediction is raised by")).to_be_visible()
    cost = page.get_by_label("Steering").get_by_label("A unit too low costs", exact=True)
    expect(cost).to_have_value("")
    choice = Study.load(folder / "load").pick(rules="coverage>=0.95")
    assert shown_model(page) == choice.id
    model = joblib.load(download(page, tmp_path))
    assert np.allclose(model.predict(table), choice.pipeline.predict(table))
