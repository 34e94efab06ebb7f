"""Every remedy that a message names can be carried out where it is shown."""

import ast
import io
import re
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from mol_core import Objective, Study
from mol_core.errors import Message, Option
from mol_core.page.labels import CHANGE_TAB, LABELS, OF_A_DECISION, as_label, with_directions
from mol_core.problem.recipe import Recipe
from tests.dashboard.conftest import choose, open_list, press, settle, upload
from tests.dashboard.explore.browsing import visit
from tests.dashboard.new_study.browsing import QUICK, begin
from tests.simulations import quick
from tests.test_errors import NODES, is_call

# More data has these beside the messages that name them. The other needs a server's flag.
NOT_OF_A_FORM = {"key", "rows", "sentence_model"}


def named_options():
    """Each that the source names, with its value if that is written out there."""
    calls = [node.args for _, node in NODES if is_call(node, "Option")]
    written = [[getattr(argument, "value", None) for argument in call] for call in calls]
    return {
        Option(key, *(value for value in values if isinstance(value, str)))
        for key, *values in written
        if key in LABELS.keys() - NOT_OF_A_FORM - OF_A_DECISION
    }


def offers(page, options):
    """The field is there under the message's word, and a list has the value under its word."""
    settle(page)
    for title in ("The model", "Measuring", "Search and effort", "How the file is read"):
        closed = page.locator("details:not([open]) > summary", has_text=title)
        if closed.count():
            closed.click()
    for label in {LABELS[option.key] for option in options}:
        expect(page.locator("label", has_text=label).first).to_be_attached()
    typed = {"missing", "missing_target"}
    for key in {option.key for option in options if option.value} - typed:
        open_list(page, LABELS[key])
        for option in (option for option in options if option.key == key and option.value):
            word = as_label(option).strip("“”").partition(": ")[2]
            expect(page.get_by_role("option", name=re.compile(f"^{word}"))).to_be_visible()
        page.keyboard.press("Escape")


def test_each_option_has_its_field_on_the_page_that_a_message_points_to(page, spare, tables):
    options, recipe = named_options(), QUICK | {"target": "sick", "model": "polynomial"}
    assert len(options) > 30
    begin(page, spare, tables["four"], recipe=recipe)
    offers(page, options)
    quick(tables["four"], target="sick", per="site", model="polynomial", max_models=4).save(
        spare.folder / "learned"
    )
    page.goto(spare.link("learned", "More_data", tab=CHANGE_TAB))
    expect(page.get_by_role("button", name="Learn again")).to_be_visible()
    offers(page, {each for each in options if CHANGE_TAB in with_directions(Message(each))})


def test_no_message_that_a_form_can_cause_names_a_keyword_of_python():
    keywords = {field.name for kind in (Recipe, Objective) for field in fields(kind)}
    keyword = re.compile("|".join(name for name in keywords if "_" in name))
    errors = [node for _, node in NODES if is_call(node, "InputError", "Message", "grave")]
    texts = [
        part.value
        for error in errors
        for part in ast.walk(error)
        if isinstance(part, ast.Constant) and " " in str(part.value)
    ]
    # No form can give both ways to name objectives, or ask for the scores of a class of a number.
    assert {text for text in texts if keyword.search(text)} <= {
        "Give either objectives, or target with per, per_class and per_side; not both.",
        "This study predicts a number, which has no class; drop of_class.",
    }


def test_a_sentence_model_is_named_to_the_server_since_the_form_has_only_a_tick_box():
    assert as_label(Option("sentence_model", "x")) == "`paretoscope serve --sentence-model x`"


def test_a_warning_on_explore_is_followed_to_its_end(page, spare, tables):
    quick(tables["two"], target="y", max_models=4).save(spare.folder / "amounts")
    visit(page, spare, "amounts")
    said = page.locator(".ps-warnings li", has_text="one model of its mean").text_content()
    label, value = re.search("mean, use “(.+?): (.+?)”", said).groups()
    tab, place = re.search("See “(.+?)” on (.+?)[.]", said).groups()
    page.get_by_role("link", name=place).click()
    page.get_by_role("tab", name=tab).click()
    page.get_by_text("The model", exact=True).click()
    choose(page, label, value)
    expect(page.get_by_text("Changed: Loss.")).to_be_visible()
    press(page, "Learn again")
    expect(page.get_by_text("Rows: 0 new")).to_be_visible()
    newer = Study.load(spare.folder / "amounts")
    assert newer.names == ("y",) and "one model of its mean" not in " ".join(newer.warnings)


def test_the_test_table_is_the_sheet_that_was_chosen_and_a_copy_gets_a_notice(page, server, tables):
    table, book = tables["two"].round(6).sample(frac=1, random_state=0), io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for name, rows in {"a": table[:200], "b": table[200:230], "c": table[230:]}.items():
            rows.to_excel(writer, sheet_name=name, index=False)
    begin(page, server, table[:200], recipe=QUICK)
    page.get_by_text("Unlabeled rows and a test table").click()
    upload(page, "Test table", "book.xlsx", book.getvalue())
    expect(page.get_by_role("alert")).to_contain_text("“Sheet of the test table”")
    notice = page.get_by_text("200 test rows repeat a labeled row")
    for name, rows in {"a": table[:200], "c": table[230:]}.items():
        page.get_by_label("Sheet of the test table").fill(name)
        page.keyboard.press("Enter")
        counts = rows["site"].value_counts().sort_index().astype(str).tolist()
        expect(page.locator(".by-table tbody td:last-child")).to_have_text(counts)
        expect(notice).to_have_count(int(name == "a"))


@pytest.mark.parametrize("apart", [0.01, 5])
def test_a_leak_warning_lists_only_what_can_be_left_out(apart):
    rng = np.random.default_rng(0)
    heat, noise, more = rng.normal(size=(3, 200))
    cool = heat + apart * more
    table = pd.DataFrame({"a": 2 * heat, "b": 3 * cool, "c": noise, "heat": heat, "cool": cool})
    warnings = quick(table, target=["heat", "cool"], max_models=4).warnings
    (warning,) = (text for text in warnings if "gives away" in text)
    assert sorted(re.findall("'(.+?)'", warning.partition("leave it out")[2])) == ["a", "b"]
