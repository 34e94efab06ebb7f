"""The Explore page in Chromium."""

import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from mol_core import Study
from mol_core.study.choice import to_bytes
from tests.dashboard.conftest import eventually, press, settle
from tests.dashboard.explore.browsing import (
    center,
    download,
    drag,
    holding,
    jump,
    keep,
    numbers,
    settled,
    shown_model,
    sliders,
    switch,
    traces,
    unfold,
    visit,
    weights,
)
from tests.simulations import groups, quick


def test_the_page_follows_a_held_slider_and_the_download_is_that_model(
    page, server, tables, tmp_path
):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    study = visit(page, server, "two")
    assert shown_model(page) == study.presets["Balanced"]
    expect(page.locator(".ps")).to_have_attribute("data-reported", shown_model(page))
    unfold(page)
    expect(page.locator(".ps-response")).to_have_attribute("d", re.compile("M"))
    marker, curve = page.locator(".ps-marker"), page.locator(".ps-response")
    before, curve_before = center(marker), curve.get_attribute("d")

    sent.clear()
    with holding(page, sliders(page).first, 0.85):
        choice = study.pick(weights(page, study))
        assert shown_model(page) == choice.id != study.presets["Balanced"]
        assert center(marker)[0] < before[0] - 10 and center(marker)[1] < before[1] - 10
        assert curve.get_attribute("d") != curve_before
        assert numbers(page, "estimated") == pytest.approx(choice.estimated**0.5, abs=0.01)
        assert numbers(page, "measured") == pytest.approx(choice.measured**0.5, abs=0.01)
        assert sent == []
    file = download(page, tmp_path)

    assert file.name == f"two-{choice.id}.joblib"
    tables["two"].to_parquet(tmp_path / "table.parquet")
    script = (
        "import sys; sys.modules['mol_core'] = None; import joblib, numpy, pandas;"
        "numpy.save('out', joblib.load(sys.argv[1]).predict(pandas.read_parquet('table.parquet')))"
    )
    subprocess.run([sys.executable, "-c", script, file], cwd=tmp_path, check=True)
    expected = choice.pipeline.predict(tables["two"])
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected)

    for share in (0.1, 0.6, 0.3):
        drag(page, sliders(page).first, share)
        predicted = joblib.load(download(page, tmp_path)).predict(tables["two"])
        expected = study.pick(weights(page, study)).pipeline.predict(tables["two"])
        np.testing.assert_allclose(predicted, expected)


def test_the_browser_picks_what_study_pick_does(page, server):
    study = visit(page, server, "four")
    page.get_by_text("What the weights mean").click()
    rng = np.random.default_rng(0)
    for rule in ("sum", "max"):
        for scale in ("range", "excess", "raw"):
            page.get_by_label("Minimize").select_option(rule)
            page.get_by_label("Applied to").select_option(scale)
            for k, share in [(rng.integers(4), rng.uniform(0.1, 0.7)), (rng.integers(4), 0)]:
                drag(page, sliders(page).nth(k), share)
                choice = study.pick(weights(page, study), scalarizer=rule, scale=scale)
                assert shown_model(page) == choice.id


def test_points_keys_and_presets_pick_models_and_move_the_sliders(page, server):
    study = visit(page, server, "two")
    page.mouse.click(*center(page.locator(".ps-front .scatterlayer .point").nth(25)))
    clicked = shown_model(page)
    assert study.pick(weights(page, study)).id == clicked != study.presets["Balanced"]

    sliders(page).last.focus()
    for _ in range(8):
        page.keyboard.press("ArrowRight")
    assert (
        study.choice(shown_model(page)).estimated.iloc[1] < study.choice(clicked).estimated.iloc[1]
    )

    for name, model in study.presets.items():
        jump(page, name)
        assert shown_model(page) == model
    page.get_by_label("Best for one objective").select_option("1")
    assert shown_model(page) == study.pick({"south": 1}).id


def test_a_lock_holds_while_another_outcome_is_dragged(page, server):
    study = visit(page, server, "three")
    start = study.choice(shown_model(page)).estimated
    press(page, "Outcomes")
    shade = page.locator(".ps-outcome").nth(1).locator(".ps-shade").first
    assert shade.bounding_box()["width"] == 0
    press(page, "Lock north: RMSE")
    assert shade.bounding_box()["width"] > 0

    with holding(page, sliders(page).nth(1), 0):
        held = study.choice(shown_model(page)).estimated
    assert held["north"] <= start["north"] * (1 + 1e-6)
    assert held["south"] < start["south"] and held["west"] > start["west"]
    assert (
        held["south"]
        == study.pick({"south": 1}, limits={"north": start["north"]}).estimated["south"]
    )

    page.keyboard.press("ArrowRight")
    assert study.choice(shown_model(page)).estimated["south"] > held["south"]
    expect(page.locator(".ps-price")).to_contain_text("less RMSE on south costs")


def test_every_view_of_three_objectives_steers(page, server):
    study = visit(page, server, "three")
    x, y = center(page.locator(".ps-marker"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y - 90, steps=3)
    assert weights(page, study)["north"] > 0.55
    assert center(page.locator(".ps-marker")) == pytest.approx((x, y - 90), abs=2)
    page.mouse.up()

    press(page, "All axes")
    grip = page.locator(".ps-grip").nth(2)
    (x, y), height = center(grip), grip.bounding_box()["height"]
    before = study.choice(shown_model(page)).estimated["west"]
    page.mouse.move(x, y + 0.3 * height)
    page.mouse.down()
    page.mouse.move(x, y + 0.49 * height, steps=3)
    page.mouse.up()
    expect(page.locator(".ps-constraints")).to_contain_text("on west")
    assert study.choice(shown_model(page)).estimated["west"] < before
    page.get_by_role("button", name="Remove:").click()
    brushed, (left, _) = shown_model(page), center(page.locator(".ps-grip").nth(1))
    page.mouse.click((left + x) / 2, center(grip)[1] - 0.2 * height)
    assert brushed != shown_model(page) == study.pick(weights(page, study)).id

    press(page, "Two axes")
    page.get_by_role("combobox", name="Across").select_option("2")
    expect(page.locator(".ps-front .xtitle")).to_have_text("RMSE on west")
    assert not {"supervised", "baseline"} & set(traces(page))
    for overlay in ("Labels only", "Baselines", "Log axes"):
        switch(page, overlay)
    assert {"measured", "supervised", "baseline"} <= set(traces(page))
    assert page.locator(".ps-front .ps-chart").evaluate("it => it.layout.xaxis.type") == "log"


def test_recall_has_a_price_and_money_follows_the_costs(page, server):
    visit(page, server, "four")
    expect(page.locator(".ps-readout")).to_contain_text("false-alarm rate")
    expect(page.locator(".ps-note")).to_be_hidden()
    page.get_by_label("Show").select_option("recall")
    expect(page.locator(".ps-readout")).to_contain_text("recall")
    expect(page.locator(".ps-price")).to_contain_text(re.compile("As measured, .* costs \\d"))
    assert min(numbers(page, "measured")) < 90 and numbers(page, "estimated") == []

    page.get_by_label("Show").select_option("money")
    page.get_by_label("A missed case costs", exact=True).fill("20")
    page.keyboard.press("Enter")
    unfold(page)
    cells = page.locator(".ps-confusion").first.locator("td[style]").all_inner_texts()
    cleared, alarms, missed, found = map(int, cells)
    cost = 1000 * (20 * missed + alarms) / (cleared + alarms + missed + found)
    expect(page.locator("td .ps-measured").first).to_have_text(f"{cost:,.0f}")


def test_a_cutoff_exports_calibrated_probabilities(page, server, tables, tmp_path):
    study = visit(page, server, "classes")
    missed = numbers(page, "measured")[1]
    press(page, "Cutoff")
    drag(page, sliders(page), 0.2)
    assert "cutoff" in traces(page) and numbers(page, "measured")[1] < missed
    expect(page.locator(".ps-note")).to_be_hidden()

    choice, table = study.choice(shown_model(page)), tables["classes"]
    pipeline = joblib.load(download(page, tmp_path))
    chance = study.choice(study.presets["Pooled"]).pipeline.predict_proba(table)[:, 1]
    np.testing.assert_allclose(pipeline.predict_proba(table)[:, 1], chance)
    np.testing.assert_array_equal(pipeline.predict(table) == "yes", chance >= choice.cutoff)

    page.reload()
    expect(page.locator(".ps-model")).to_have_attribute("data-model", choice.id)


@pytest.mark.usefixtures("keeping")
def test_an_exact_solve_is_saved_and_a_link_reopens_it_without_disturbing_other_tabs(
    new_page, server
):
    page, other = new_page(), new_page()
    visit(other, server, "three")
    balanced = shown_model(other)
    study = visit(page, server, "three")
    drag(page, sliders(page).first, 0.63)
    expected = study.pick(weights(page, study), exact=True).estimated
    press(page, "Solve exactly")
    expect(page.locator(".ps-message")).to_contain_text("By estimate, against model")
    exact = Study.load(server.folder / "three").choice(shown_model(page))
    np.testing.assert_allclose(exact.estimated, expected, rtol=1e-9)

    keep(page, "<i>ours</i>")
    expect(page.get_by_label("Kept decisions")).to_contain_text("<i>ours</i>")
    link = page.url
    press(page, "Balanced")
    press(page, "<i>ours</i>")
    assert shown_model(page) == exact.id

    assert shown_model(other) == balanced
    jump(other, "Pooled")
    jump(other, "Worst case")
    expect(other.locator(".ps")).to_have_attribute("data-reported", study.presets["Worst case"])
    expect(other.get_by_label("Kept decisions")).to_contain_text("<i>ours</i>")
    assert shown_model(page) == exact.id
    other.goto(link)
    expect(other.locator(".ps-model")).to_have_attribute("data-model", exact.id)


def test_the_page_shows_the_studys_own_band_overlays_bound_and_warnings(page, server):
    study = visit(page, server, "two")
    expect(page.locator(".ps > footer")).to_contain_text(str(study.bound))
    assert study.warnings
    expect(page.get_by_label("Warnings").get_by_role("listitem")).to_have_text(
        [f"Warning: {it}" for it in study.warnings]
    )

    switch(page, "Labels only")
    switch(page, "Baselines")
    drawn = page.locator(".ps-front .ps-chart").evaluate("it => it.data")

    def across(name):
        return np.unique([x**2 for trace in drawn if trace["name"] == name for x in trace["x"]])

    for name, risks in [
        ("band", study.front[["low.north", "high.north"]]),
        ("estimated", study.front["estimated.north"]),
        ("measured", study.front["measured.north"]),
        ("supervised", study.supervised["measured.north"]),
        ("baseline", study.baselines["measured.north"]),
    ]:
        apart = np.abs(across(name)[:, None] / np.unique(risks) - 1)
        assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1e-5, name

    gain, cost = map(float, re.findall(r"\d+\.\d+", page.locator(".ps-price").inner_text()))
    errors = study.front[["estimated.north", "estimated.south"]].to_numpy() ** 0.5
    steps = errors - study.choice(shown_model(page)).estimated.to_numpy() ** 0.5
    assert np.isclose(steps, [-gain, cost], rtol=0.05).all(axis=1).any()

    unfold(page)
    page.get_by_role("combobox", name="Along").select_option("z")
    expect(page.locator(".ps-behavior .xtitle")).to_have_text("z")


@pytest.mark.slow
def test_hiding_far_corners_magnifies_the_middle_and_keeps_the_marker_in_view(page, server):
    visit(page, server, "four")
    page.get_by_label("Show").select_option("risk")
    press(page, "Two axes")

    def furthest():
        return page.locator(".ps-front .ps-chart").evaluate("it => it.layout.xaxis.range[1]")

    switch(page, "Hide far corners", on=False)
    whole = furthest()
    switch(page, "Hide far corners")
    assert furthest() < whole
    page.get_by_label("Best for one objective").select_option("1")
    assert numbers(page, "estimated")[0] < furthest()


def test_the_choice_survives_a_visit_to_another_page(page, server):
    study = visit(page, server, "two")
    jump(page, "Worst case")
    expect(page.locator(".ps")).to_have_attribute("data-reported", study.presets["Worst case"])
    page.get_by_role("link", name="New study").click()
    expect(page.locator(".ps")).to_have_count(0)
    page.get_by_role("link", name="Explore").click()
    expect(page.locator(".ps-model")).to_have_attribute("data-model", study.presets["Worst case"])
    expect(page).to_have_url(server.link("two", model=study.presets["Worst case"]))
    expect(page.locator(".ps-marker")).to_be_visible()


def test_many_quick_releases_redraw_nothing_and_do_not_resend_the_front(page, server):
    received = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda it: received.append(it)))
    visit(page, server, "two")
    drag(page, sliders(page).first, 0.7)
    expect(page.locator(".ps")).to_have_attribute("data-reported", shown_model(page))
    page.locator(".ps-front .ps-chart").evaluate(
        """chart => {
            window.changes = 0;
            const everything = { subtree: true, childList: true, attributes: true };
            new MutationObserver(() => window.changes++).observe(chart, everything);
            window.chart = chart;
        }"""
    )
    with_front = max(map(len, received))
    received.clear()
    # Uneven pauses, so that some of the server's answers overtake each other in the page.
    sliders(page).first.evaluate(
        """async slider => {
            for (let step = 0; step < 40; step++) {
                slider.value = slider.max * (0.7 - step / 80);
                slider.dispatchEvent(new Event("input", { bubbles: true }));
                slider.dispatchEvent(new Event("change", { bubbles: true }));
                await new Promise((resume) => setTimeout(resume, (step * 7) % 40));
            }
        }"""
    )
    expect(page.locator(".ps")).to_have_attribute("data-reported", shown_model(page))
    assert max(map(len, received)) < with_front / 5
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert page.evaluate("[window.changes, window.chart.isConnected]") == [0, True]


def test_the_menu_downloads_the_chosen_model_in_every_format(page, server, tmp_path):
    study = visit(page, server, "two")
    jump(page, "Worst case")
    model = study.presets["Worst case"]
    for label, suffix in [("Model", "skops"), ("Model", "onnx"), ("Bundle", "zip")]:
        file = download(page, tmp_path, f"{label} (.{suffix})")
        assert file.name == f"two-{model}.{suffix}"
        assert zipfile.is_zipfile(file) == (suffix != "onnx")
    assert (tmp_path / f"two-{model}.onnx").read_bytes() == to_bytes(study.choice(model), "onnx")


def test_the_html_file_steers_without_a_server(page, server, tmp_path):
    study = visit(page, server, "two")
    jump(page, "Worst case")
    front = pd.read_csv(download(page, tmp_path, "Front (.csv)"))
    pd.testing.assert_frame_equal(front, study.front)
    report = download(page, tmp_path, "This page (.html)")

    requested = []
    page.on("request", lambda request: requested.append(request.url.partition(":")[0]))
    page.goto(Path(report).as_uri())
    assert shown_model(page) == study.presets["Worst case"]
    drag(page, sliders(page).first, 0.2)
    assert shown_model(page) == study.pick(weights(page, study)).id
    page.get_by_label("Show").select_option("mae")
    expect(page.locator(".ps-readout")).to_contain_text("MAE")
    assert set(requested) <= {"file", "data"}


def test_a_reply_of_the_server_replaces_no_control(page, server):
    visit(page, server, "four")
    page.get_by_text("Add a rule").click()

    def replaced(selector, act):
        page.locator(selector).evaluate_all("all => { window.controls = all; }")
        act()
        settled(page)
        assert page.evaluate("window.controls.length") > 0
        return page.evaluate("window.controls.filter(it => !it.isConnected).length")

    controls = ".ps-chip, .ps-steer .ps-segments button, .ps-rule-form :is(input, select, option)"
    show = page.get_by_label("Show")
    page.get_by_label("Rule: bound").fill("8")
    assert not replaced(controls, lambda: show.select_option("recall"))
    assert not replaced(controls, lambda: show.select_option("pair"))
    expect(page.get_by_label("Rule: bound")).to_have_value("8")


def held_replies(page):
    """`with held():` keeps what Python sends from the page until the block ends."""
    waiting = []

    def relay(browser):
        def pass_on(frame):
            return waiting.append(partial(browser.send, frame)) if waiting else browser.send(frame)

        browser.connect_to_server().on_message(pass_on)

    @contextmanager
    def held():
        waiting.append(lambda: None)
        yield
        while waiting:
            waiting[0]()
            del waiting[0]

    page.route_web_socket(re.compile("_stcore/stream"), relay)
    return held


def test_downloads_that_are_asked_for_while_one_is_busy_all_arrive(page, server):
    held, arrived = held_replies(page), []
    study = visit(page, server, "two")
    page.on("download", lambda it: arrived.append(it.suggested_filename))
    with held():
        press(page, "Download model")
        page.get_by_label("Other downloads").click()
        page.get_by_role("button", name="Front (.csv)").click()
        sliders(page).first.press("End")
        press(page, "Download model")
        assert not arrived
    settled(page)
    eventually(lambda: page.wait_for_timeout(10) or len(arrived) == 3)
    models = (study.pick().id, study.pick({"north": 1}).id)
    assert set(arrived) == {"two-front.csv", *(f"two-{it}.joblib" for it in models)}


def test_a_measure_that_arrives_during_a_press_does_not_take_its_click(page, server):
    held = held_replies(page)
    visit(page, server, "four")
    press(page, "Outcomes")
    with held():
        page.get_by_label("Show").select_option("auc")
        page.locator(".ps-lock").first.hover()
        page.mouse.down()
    settle(page)
    page.evaluate("addEventListener('click', it => window.clicked = it.composedPath(), true)")
    page.wait_for_timeout(1500)
    page.mouse.up()
    assert page.evaluate("window.clicked?.some(it => it.className === 'ps-lock')")
    expect(page.locator(".ps-readout")).to_contain_text("AUC")


def test_a_request_that_is_lost_with_the_connection_is_sent_again(page, server, tmp_path):
    losing = []

    def relay(browser):
        python = browser.connect_to_server()
        browser.on_message(
            lambda frame: browser.close() if losing and losing.pop() else python.send(frame)
        )

    page.route_web_socket(re.compile("_stcore/stream"), relay)
    visit(page, server, "two")
    expect(page.locator(".ps")).to_have_attribute("data-reported", shown_model(page))
    losing.append(True)
    assert download(page, tmp_path).name == f"two-{shown_model(page)}.joblib"
    assert not losing


def test_grave_warnings_stand_out_and_a_vague_interval_is_not_drawn(page, spare):
    table = groups(labels=4, rows=60)
    study = quick(table.assign(y=np.exp(3 * table["y"])), target="y", per="group")
    choice = study.pick()
    assert (choice.high > 1000 * choice.low).any()
    study.save(spare.folder / "few")
    page.goto(spare.link())
    items = page.get_by_label("Warnings").get_by_role("listitem")
    expect(items).to_have_count(2)
    press(page, f"Read all {len(study.warnings)}")
    expect(items.first).to_contain_text("Warning: Balanced")
    tones = items.evaluate_all(
        "all => all.map(it => [it.dataset.severity, getComputedStyle(it).backgroundColor])"
    )
    assert [severity for severity, _ in tones] == [it.severity for it in study.warnings]
    assert len({color for _, color in tones}) == len(dict(tones)) > 1
    expect(page.get_by_text("too few labels to say").first).to_be_visible()
