import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from mol_core import Study, learn
from mol_core.analysis.advice.advice import WEIGHTED
from tests.dashboard.conftest import HOSTILE_NAMES, HOSTILE_STUDY, press, simulated_groups
from tests.dashboard.loop.conftest import LABELS, QUICK, saved

NAMES = [HOSTILE_NAMES[1], HOSTILE_NAMES[2], HOSTILE_NAMES[5]]


def test_advice_can_be_stopped_survives_a_reload_and_keeps_names_literal(
    start_server, page, tmp_path
):
    table = simulated_groups(NAMES, 40)
    table["y"] += 4 * table["z"] ** 2
    study = learn(table, target="y", per="site", model="linear", teacher="linear", max_models=10)
    (tmp_path / "studies").mkdir()
    study.save(tmp_path / "studies" / HOSTILE_STUDY)
    page.set_viewport_size({"width": 400, "height": 900})
    page.goto(start_server(tmp_path / "studies", "--read-only").link(HOSTILE_STUDY, "More_data"))

    for label in ("Find out", "Stop", "Find out"):
        page.get_by_role("button", name=label).click()
    expect(page.get_by_role("button", name="Find out")).to_have_count(0)
    page.reload()
    expect(page.get_by_role("heading", name="Try a richer kind of model.")).to_be_visible()
    expect(page.locator(".legendtext")).to_have_text(2 * [WEIGHTED, *study.names])
    labels, pool = page.locator(".js-plotly-plot").evaluate_all(
        "all => all.map(plot => plot.layout.yaxis.range[1])"
    )
    assert labels == pytest.approx(pool, rel=0.2)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    cells = page.locator(".literal-table td")
    expect(cells.first).to_be_visible()
    assert cells.evaluate_all("all => all.every(td => td.getBoundingClientRect().right <= 400)")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download the curves").click()
    curves = pd.read_csv(download.value.path())
    assert set(curves["objective"]) == {WEIGHTED, NAMES[0], "'=1+1", NAMES[2]}
    assert set(curves["rows"].dropna()) == {8, 16, 32}


def test_advice_is_stored_until_the_study_changes_and_leads_to_a_sheet(page, spare, start_server):
    rng, folder = np.random.default_rng(0), spare.folder / "wide"
    table = pd.DataFrame(rng.normal(size=(1000, 30))).add_prefix("x")
    y = table.sum(axis=1) + rng.normal(0, 4, len(table))
    table = table.assign(site=["=a", "b"] * 500, y=y.where(table.index < LABELS))
    learn(table, target="y", per="site", **QUICK).save(folder)
    page.goto(spare.link("wide", "More_data"))
    press(page, "Find out")
    expect(page.get_by_role("heading", name="label more rows")).to_be_visible()
    sheet = pd.read_csv(saved(page, "rows to label").path())
    assert len(sheet) in (LABELS, LABELS // 2) and set(sheet["site"]) <= {"'=a", "b"}
    shown = page.locator(".literal-table, .literal-notice").all_text_contents()

    page.goto(start_server(folder.parent).link("wide", "More_data"))
    expect(page.locator(".literal-table, .literal-notice")).to_have_text(shown)
    expect(page.locator(".legendtext").first).to_have_text(WEIGHTED)
    Study.load(folder).update(progress=False).save(folder)
    page.reload()
    page.get_by_role("tab", name="Would more data help?").click()
    expect(page.get_by_role("button", name="Find out")).to_be_visible()
