"""Rules and two free measures on the Explore page, held against Python."""

import re
import shutil
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pytest
from playwright.sync_api import expect

from mol_core import Study
from tests.choices import paperwork
from tests.dashboard.conftest import press
from tests.dashboard.explore.browsing import (
    add_rule,
    download,
    drag,
    holding,
    jump,
    keep,
    numbers,
    settled,
    shown_model,
    sliders,
    visit,
    weights,
)

RECALL = "recall>=0.8 of yes by site"


def states(page):
    return page.locator(".ps-state").all_inner_texts()


def weight_sliders(page, study):
    values = page.locator(".ps-weight input").evaluate_all("all => all.map(it => it.valueAsNumber)")
    return dict(zip(study.names, values, strict=True))


def test_the_page_decides_as_python_does(page, server, tables, tmp_path):
    study = visit(page, server, "four")
    add_rule(page, "recall", 80, "each")
    choice = study.pick(rules=RECALL, best="accuracy")
    assert shown_model(page) == choice.id and states(page) == ["Holds with confidence"]
    rule, accuracy = choice.rules.iloc[0], choice.scores().iloc[0]
    words = f"{rule.value:.1%} in {rule.group} ({rule.low:.1%} to {rule.high:.1%})"
    expect(page.get_by_label("Rules", exact=True)).to_contain_text(words)
    assert numbers(page, "measured") == pytest.approx(
        [100 * rule.value, 100 * accuracy.value], abs=0.051
    )
    said = joblib.load(download(page, tmp_path)).predict(tables["four"])
    np.testing.assert_array_equal(said, choice.pipeline.predict(tables["four"]))
    card = paperwork(zipfile.ZipFile(download(page, tmp_path, "Bundle (.zip)")))
    assert f"| `{RECALL}` | holds with confidence |" in card and "best `accuracy`" in card
    assert all(f"| {it:.0%} |" in card for it in weight_sliders(page, study).values())

    page.get_by_label("Confidence").select_option("none")
    settled(page)
    assert shown_model(page) == study.pick(rules=RECALL, best="accuracy", confidence=None).id
    assert states(page) == ["Holds as measured"]
    page.get_by_label("Confidence").select_option("0.9")
    add_rule(page, "selection_rate", 85, "ratio")
    rules = [RECALL, "selection_rate_ratio>=0.85 by site"]
    assert shown_model(page) == study.pick(rules=rules, best="accuracy").id

    picked = set()
    for k, share in [(0, 0.8), (3, 0.6), (2, 0.9), (1, 0.5)]:
        with holding(page, sliders(page).nth(k), share):
            assert shown_model(page) == study.pick(weight_sliders(page, study), rules=rules).id
            picked.add(shown_model(page))
    assert len(picked) > 2
    for name in [*study.presets, "Knee"]:
        jump(page, name)
        assert states(page) == ["Holds with confidence"] * 2
    jump(page, "Worst case")
    assert shown_model(page) == study.pick(scalarizer="max", scale="raw", rules=rules).id


def test_the_slider_along_two_measures_is_live_and_the_card_has_both(page, server, tmp_path):
    study = visit(page, server, "four")
    page.get_by_label("Show").select_option(label="Accuracy against selection ratio")
    expect(page.locator(".ps-front .xtitle")).to_have_text(
        "Selection ratio of “yes” on the groups of site"
    )
    along, seen = page.get_by_label("Along the curve"), []
    for share in (0, 0.4, 1):
        with holding(page, along, share):
            seen.append(numbers(page, "estimated"))
            scores = study.choice(shown_model(page)).scores("site").set_index("measure").value
            expected = [100 * scores["selection_rate_ratio"], 100 * scores["accuracy"].iloc[0]]
            assert numbers(page, "measured") == pytest.approx(expected, abs=0.051)
    ratios, accuracies = np.transpose(seen)
    assert (np.diff(ratios) > 0).all() and accuracies[0] > accuracies[-1]
    price = "accuracy on all rows costs .* of selection ratio"
    expect(page.locator(".ps-price")).to_contain_text(re.compile(price))

    page.get_by_label("Up: measure").select_option("f1")
    expect(page.locator(".ps-front .ytitle")).to_have_text("F1 of “yes” on all rows")
    page.get_by_label("Across: column").select_option("x")
    expect(page.locator(".ps-front .xtitle")).to_have_text(
        "Selection ratio of “yes” on the groups of x in quarters"
    )
    card = zipfile.ZipFile(download(page, tmp_path, "Bundle (.zip)")).read("MODEL_CARD.md").decode()
    assert f"| `selection_rate_ratio of yes` | `x` | {numbers(page, 'measured')[0]:.1f}% |" in card


def test_a_refusal_offers_what_is_within_reach(page, server):
    study = visit(page, server, "four")
    add_rule(page, "recall", 100, "each")
    expect(page.locator(".ps-alarm")).to_contain_text("No model can be vouched for")
    assert states(page) == ["Holds as measured"]
    with pytest.raises(ValueError, match="Within reach") as refused:
        study.pick(rules="recall>=1 by site", best="accuracy")
    reach, bound = re.search("Within reach: '(recall>=([.0-9]+).+?)'", str(refused.value)).groups()
    said = f"Within reach: recall of “yes” at least {100 * float(bound):g}% in each group of site."
    expect(page.locator(".ps-alarm")).to_contain_text(said)
    press(page, "Use what is within reach")
    expect(page.locator(".ps-state")).to_have_text("Holds with confidence")
    assert shown_model(page) == study.pick(rules=reach, best="accuracy").id


def test_a_link_with_a_broken_or_bad_rule_says_so(page, server):
    study = Study.load(server.folder / "four")
    model = f"{study.presets['Balanced']}-at-0.8765"
    visit(page, server, "four", model=model, rule=RECALL)
    assert shown_model(page) == model and states(page) == ["Broken"]
    press(page, "Download model")
    expect(page.locator(".ps-message")).to_contain_text("does not keep its rules")

    visit(page, server, "four", model=model, rule="recall>=0.8 by <b>")
    expect(page.locator(".ps-message")).to_contain_text("no column '<b>'")
    assert shown_model(page) == model and states(page) == []


@pytest.mark.usefixtures("keeping")
def test_tabs_decisions_a_reload_and_the_html_file_keep_the_whole_view(page, server, tmp_path):
    visit(page, server, "four")
    add_rule(page, "recall", 80, "each")
    drag(page, page.get_by_label("Along the curve"), 0.5)
    model, address = shown_model(page), page.url
    assert "-at-" in model

    def is_back():
        expect(page.locator(".ps-model")).to_have_attribute("data-model", model)
        expect(page.locator(".ps-state")).to_have_text("Holds with confidence")
        expect(page.locator(".ps-front .ytitle")).to_have_text("Accuracy on all rows")

    keep(page, "ours")
    expect(page.get_by_label("Kept decisions")).to_contain_text("ours")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".ps")).to_have_count(0)
    for _ in range(2):
        page.get_by_role("link", name="Explore").click()
        is_back()
        expect(page).to_have_url(address)

    page.get_by_role("button", name="Remove: Recall").click()
    expect(page.locator(".ps-state")).to_have_count(0)
    page.get_by_label("Show").select_option("risk")
    press(page, "Balanced")
    press(page, "ours")
    is_back()
    expect(page).to_have_url(address)
    page.reload()
    is_back()

    page.goto(Path(download(page, tmp_path, "This page (.html)")).as_uri())
    is_back()
    drag(page, page.get_by_label("Along the curve"), 0.9)
    assert shown_model(page) != model and states(page) == ["Holds with confidence"]


@pytest.fixture
def own_server(spare, studies):
    """Solving adds to a study, which the other tests compare with Python's."""
    for name in ("three", "classes"):
        shutil.copytree(studies / name, spare.folder / name)
    return spare


def solved(page):
    press(page, "Solve exactly")
    settled(page)
    return page.locator(".ps-message").inner_text()


def test_solving_improves_what_is_pushed_within_locks_and_rules(page, own_server):
    def study(name):
        return Study.load(own_server.folder / name)

    start = visit(page, own_server, "three").choice(shown_model(page)).estimated
    press(page, "Outcomes")
    press(page, "Lock north: RMSE")
    drag(page, sliders(page).nth(1), 0)
    # The outcome that is pushed is still the same after a reload.
    page.reload()
    cached = study("three").choice(shown_model(page)).estimated
    assert "RMSE on south −" in solved(page)  # noqa: RUF001
    exact = study("three").choice(shown_model(page)).estimated
    best = study("three").pick({"south": 1}, limits={"north": start["north"]}, exact=True).estimated
    assert exact["south"] < cached["south"] and exact["south"] == pytest.approx(
        best["south"], rel=1e-4
    )
    assert exact["north"] <= start["north"] * (1 + 1e-6)

    page.get_by_role("button", name="Remove:").click()
    press(page, "Weights")
    bound = round(1.05 * numbers(page, "measured")[0], 2)
    add_rule(page, "rmse", bound, "some", "site", "north")
    drag(page, sliders(page).nth(2), 0.97)
    rule, asked = f"rmse<={bound} where site=north", weights(page, study("three"))
    expected = study("three").pick(asked, rules=rule, exact=True)
    solved(page)
    assert shown_model(page) == expected.id and states(page) == ["Holds with confidence"]

    visit(page, own_server, "classes")
    press(page, "Outcomes")
    page.get_by_role("button", name=re.compile("Lock .*missed")).click()
    alarms, missed = numbers(page, "estimated")
    drag(page, sliders(page).first, 0)
    solved(page)
    assert np.less_equal(numbers(page, "estimated"), [alarms, missed]).all()
