"""Accuracy against the share decided, in Chromium."""

import re

import joblib
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from mol_core import Study
from tests.dashboard.conftest import settle
from tests.dashboard.explore.browsing import (
    add_rule,
    download,
    holding,
    keep,
    kept,
    numbers,
    settled,
    shown_model,
    unfold,
    visit,
)
from tests.simulations import clinic, quick

CLASSES = 14


def blobs(rows):
    """Each class has a noisy column of its own."""
    rng = np.random.default_rng(0)
    place = rng.integers(CLASSES, size=rows)
    cells = np.eye(CLASSES)[place] * 3 + rng.normal(size=(rows, CLASSES))
    return pd.DataFrame(cells).add_prefix("x").assign(y=[f"<b>{at:02}" for at in place])


def show_review(page):
    page.get_by_label("Show").first.select_option(label="Accuracy against the share decided")
    expect(page.locator(".ps-review")).to_be_visible()
    settled(page)


def test_the_curve_is_live_and_its_download_is_the_policy_on_the_screen(page, spare, tmp_path):
    quick(clinic(700, 1200), target="sick", per="site", max_models=6).save(spare.folder / "two")
    study = visit(page, spare, "two")
    show_review(page)
    with holding(page, page.get_by_role("slider", name="Along the curve"), 0.4):
        expect(page.locator(".ps-review")).to_contain_text(
            "A person takes the cases in which “yes”"
        )
        choice = study.choice(shown_model(page))
        scores = choice.scores().set_index("measure")["value"]
        expected = [100 * (1 - scores["review_rate"]), 100 * scores["accuracy"]]
        assert numbers(page, "measured") == pytest.approx(expected, abs=0.06)
    expect(page.locator(".ps-review")).to_contain_text("cases that the model decides")
    page.get_by_label("Word for review").fill("nurse")
    page.keyboard.press("Tab")
    expect(page).to_have_url(re.compile("review_label=nurse"))
    page.reload()
    expect(page.locator(".ps-model")).to_have_attribute("data-model", choice.id)
    fresh = clinic(300, 300, 1)
    predicted = joblib.load(download(page, tmp_path)).predict(fresh)
    assert list(predicted) == list(choice.predict(fresh)["prediction"].replace("review", "nurse"))


def test_a_rule_among_many_classes_gives_pythons_pick_and_each_class_its_confusions(page, spare):
    server, folder = spare, spare.folder
    quick(blobs(900), target="y").save(folder / "many")
    study = visit(page, server, "many")
    show_review(page)
    add_rule(page, "accuracy", 92)
    choice = study.pick(rules=["accuracy>=0.92"], best="review_rate")
    expect(page.locator(".ps-model")).to_have_attribute("data-model", choice.id)
    unfold(page)
    lines = page.locator(".ps-mistaken tr:has(td)")
    expect(lines).to_have_count(CLASSES)
    right = sum(
        int(text.split(" of ")[0]) for text in lines.locator("td:nth-of-type(1)").all_inner_texts()
    )
    accuracy = choice.scores().set_index("measure").loc["accuracy"]
    assert right == round(accuracy["value"] * accuracy["cases"])
    assert "<b>" in lines.first.inner_text() and page.locator(".ps-mistaken b").count() == 0
    keep(page, "routing")
    expect(kept(page)).to_have_count(1)
    assert Study.load(folder / "many").decisions["routing"].rules.equals(choice.rules)

    page.goto(server.link("many", "Compare"))
    for tab in ("Side by side", "Mistakes", "Audit", "What changes", "Try them"):
        settle(page)
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")
        expect(page.get_by_text("A person takes some cases.")).to_be_visible()
        settle(page)
        assert page.locator("[data-testid=stException]").count() == 0
