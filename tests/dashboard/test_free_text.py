"""Free text in Chromium: from New study to Explore and Compare."""

import joblib
import pandas as pd
import pytest
from playwright.sync_api import expect

from mol_core import Study
from mol_core.study.study import record_of
from tests.dashboard.conftest import choose, press, settle
from tests.dashboard.explore import browsing
from tests.dashboard.new_study.test_page import begin, downloaded_recipe
from tests.simulations import BAD, GOOD, quick, reviews, sentence_model

TEXT = "<b>![](u)</b>"
TICK = "Use the sentence model"


@pytest.fixture
def table():
    return reviews()[["text", "mood"]].rename(columns={"text": TEXT})


@pytest.fixture
def offering(start_server, tmp_path):
    sentence_model(tmp_path / "tiny")
    (tmp_path / "served").mkdir()
    return start_server(tmp_path / "served", "--sentence-model", tmp_path / "tiny")


def test_new_study_proposes_the_text_and_learns_with_the_servers_model(page, offering, table):
    begin(page, offering, table)
    page.get_by_role("button", name=f"Learn from the words of {TEXT}").click()
    expect(page.get_by_text("which looks like free text")).to_have_count(0)
    page.get_by_text(TICK).click()
    settle(page)
    page.get_by_role("radiogroup").locator("label").nth(1).click()
    choose(page, "Column to predict", "mood")
    expect(page.locator(".plan tbody th")).to_have_count(2)
    recipe = downloaded_recipe(page)
    assert (recipe["free_text"], recipe["sentence_model"]) == ([TEXT], "tiny")
    press(page, "Learn the trade-offs")
    expect(page.locator(".st-key-card-saved, .ps-model").first).to_be_visible()
    assert record_of(Study.load(offering.folder / "rows")).summary.sentence_revision


def test_a_recipe_cannot_name_another_model(page, offering, table, tmp_path):
    sentence_model(other := tmp_path / "other")
    recipe = {"target": "mood", "per_class": True, "free_text": TEXT, "sentence_model": str(other)}
    begin(page, offering, table, recipe=recipe)
    expect(page.get_by_text("which this server does not offer")).to_be_visible()
    expect(page.get_by_role("checkbox", name=TICK)).not_to_be_checked()
    press(page, "Learn the trade-offs")
    expect(page.locator(".st-key-card-saved, .ps-model").first).to_be_visible()
    assert "sentence_model" not in record_of(Study.load(offering.folder / "rows")).summary.recipe


def test_the_pages_show_the_words_and_score_a_typed_sentence(page, spare, table, tmp_path):
    quick(table, target="mood", per_class=True, free_text=TEXT).save(spare.folder / "words")
    browsing.visit(page, spare, "words")
    browsing.unfold(page)
    for side, words in enumerate((BAD, GOOD)):
        listed = page.locator(".ps-words ol").nth(side).locator("li").all_inner_texts()
        assert set(listed[:4]) == set(words.split())
    model = joblib.load(browsing.download(page, tmp_path))
    page.get_by_label("Other downloads").click()
    expect(page.get_by_text("ONNX cannot split free text")).to_be_visible()

    page.goto(spare.link("words", "Compare"))
    page.get_by_role("tab", name="What changes").click()
    expect(page.locator(".cards.words section").last).to_contain_text("superb")
    page.get_by_role("tab", name="Try them").click()
    for sentence in ("a lovely and great soup", "so broken"):
        page.locator(".st-key-cells input").fill(sentence)
        page.keyboard.press("Enter")
        chance = model.predict_proba(pd.DataFrame({TEXT: [sentence]}))[0, 1]
        expect(page.locator(".predicted tbody tr").first).to_contain_text(f"{chance:.1%}")
