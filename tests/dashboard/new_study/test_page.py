"""The New study page in Chromium."""

import io
import os
import signal
from dataclasses import fields

import pandas as pd
import pytest
from playwright.sync_api import expect

from mol_core import Study, learn
from mol_core.page.labels import LABELS
from mol_core.problem.recipe import Recipe
from tests.dashboard.conftest import as_another_browser, choose, eventually, press, settle, upload
from tests.dashboard.new_study.browsing import (
    QUICK,
    begin,
    downloaded_recipe,
    is_alive,
    needs_proc,
    objectives,
    start_job,
)


@needs_proc
def test_an_upload_becomes_a_study_across_a_page_switch_and_a_reload(page, server, tables):
    table = tables["two"].assign(y=tables["two"].y.mask(lambda y: y.index % 3 == 0))
    begin(page, server, table.rename_axis("row_id").reset_index())
    expect(page.get_by_text("'row_id', which looks like an id")).to_be_visible()
    choose(page, "Column to predict", "y")
    choose(page, "Column with the groups", "site")
    expect(page.locator(".plan tbody td")).to_have_text(["100", "50"] * 2)
    page.get_by_text("Unlabeled rows and a test table").click()
    more = table.head(7).drop(columns="y").assign(z=9.0)
    upload(page, "Unlabeled rows", "more.csv", more)
    expect(page.locator(".plan tbody td")).to_have_text(["100", "57", "100", "50"])
    expect(page.locator(".by-table tbody td")).to_have_text(["150", "7", "150", "0"])
    page.get_by_text("The model", exact=True).click()
    choose(page, "Kind of model", "Linear")
    choose(page, "Teachers", "Linear")

    before = (server.folder / "two" / "manifest.json").read_bytes()
    page.get_by_label("Name of the study").fill("two")
    press(page, "Learn the trade-offs")
    expect(page.get_by_role("alert")).to_contain_text("already a study named 'two'")
    name = "../<i>![](u)</i>"
    page.get_by_label("Name of the study").fill(name)
    job = start_job(page, server)
    os.kill(job, signal.SIGSTOP)
    try:
        learning = page.get_by_role("heading", name=f"Learning {name}")
        expect(learning).to_be_visible()
        page.get_by_role("link", name="Compare").click()
        expect(page.get_by_role("heading", name="Compare models")).to_be_visible()
        page.get_by_role("link", name="New study").click()
        expect(learning).to_be_visible()
        page.reload()
        expect(learning).to_be_visible()
        expect(page.get_by_role("progressbar")).to_be_visible()
    finally:
        os.kill(job, signal.SIGCONT)
    press(page, "Explore this study")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    page.get_by_role("link", name="New study").click()
    press(page, "Change the answers and learn again")
    expect(page.get_by_label("Name of the study")).to_have_value(f"{name} 2")
    expect(objectives(page)).to_have_text(["north", "south"])

    (folder,) = server.folder.glob("%2E*")
    expected = learn(table, unlabeled=more, **QUICK).pick().estimated
    assert list(Study.load(folder).pick().estimated) == pytest.approx(list(expected))
    assert (server.folder / "two" / "manifest.json").read_bytes() == before
    assert list(server.folder.parent.iterdir()) == [server.folder]


@needs_proc
@pytest.mark.slow
def test_another_tab_can_cancel_and_a_failure_keeps_the_form(new_page, server, tables):
    page, other = new_page(), new_page()
    wide = tables["two"].assign(**{f"x{n}": tables["two"].x ** n for n in range(2, 30)})
    begin(page, server, wide, "wide.csv", QUICK | {"model": "polynomial", "degree": 9})
    job = start_job(page, server)
    os.kill(job, signal.SIGSTOP)
    stranger, mine = new_page(), page.evaluate("localStorage.paretoscope")
    as_another_browser(stranger, server.link(page="New_study"))
    expect(stranger.get_by_text("Or try a sample")).to_be_visible()
    assert stranger.get_by_text("wide is being learned").count() == 0
    stranger.goto(page.url)
    expect(stranger.get_by_text("Only the browser that started it")).to_be_visible()
    assert stranger.get_by_role("button", name="Cancel").count() == 0
    page.evaluate("mine => localStorage.paretoscope = mine", mine)
    other.goto(server.link(page="New_study"))
    expect(other.get_by_text("wide is being learned")).to_be_visible()
    press(other, "Show")
    press(other, "Cancel")
    expect(page.get_by_text("Nothing was saved")).to_be_visible()
    assert not is_alive(job)
    page.get_by_label("Name of the study").fill("wider")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing was saved")).to_have_count(0)

    press(page, "Learn the trade-offs")
    expect(page.get_by_role("alert")).to_contain_text("lower “Polynomial degree”", ignore_case=True)
    expect(objectives(page)).to_have_text(["north", "south"])
    assert downloaded_recipe(page)["degree"] == 9
    assert not list(server.folder.glob("wide*"))


@needs_proc
def test_a_job_ends_with_a_killed_server_and_the_next_one_tidies_up(
    page, start_server, tables, tmp_path
):
    folder = tmp_path / "served"
    folder.mkdir()
    server = start_server(folder)
    begin(page, server, tables["two"], recipe=QUICK)
    job = start_job(page, server)
    address = page.url
    server.process.kill()
    eventually(lambda: not is_alive(job))
    assert list(folder.rglob("rows.csv")) and not list(folder.rglob("manifest.json"))

    server = start_server(folder)
    page.goto(server.link(page="New_study"))
    expect(page.get_by_text("Or try a sample")).to_be_visible()
    assert not list(folder.iterdir())
    page.goto(f"{server.url}/New_study?{address.partition('?')[2]}")
    expect(page.get_by_text("no longer has this tab's form")).to_be_visible()
    page.get_by_role("button", name="Use this sample").nth(1).click()
    expect(objectives(page)).to_have_text(["benign", "malignant"])
    server.process.terminate()
    server.process.wait(60)
    assert not list(folder.iterdir())


def test_an_ambiguous_file_is_settled_in_the_form(page, server):
    rows = [
        f"0{n % 9 + 1}/02/2024;{n % 9 + 1},{100 + n};{'lost' if n == 20 else n};{n % 2};{n}"
        for n in range(40)
    ]
    begin(page, server, "\n".join(rows))
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("“Column names: a,b,c”")
    page.get_by_label("Column names").fill("day, dose, age, site, y")
    page.keyboard.press("Enter")
    expect(alert).to_contain_text("“Date order: Day first”")
    choose(page, "Date order", "Day first")
    expect(alert).to_contain_text("“Decimal mark: Comma”")
    choose(page, "Decimal mark", "Comma")
    expect(alert).to_contain_text("“Also counts as empty: lost”")
    choose(page, "Also counts as empty", "lost")
    choose(page, "Column to predict", "y")
    choose(page, "Column with the groups", "site")
    expect(objectives(page)).to_have_text(["site = 0", "site = 1"])
    read = {"dates": "day-first", "decimal": "comma", "missing": ["lost"]}
    assert read.items() <= downloaded_recipe(page).items()

    page.get_by_role("button", name="Replace").click()
    upload(page, "A corrected table", "fewer.csv", "\n".join(rows[:30]))
    expect(page.get_by_text("30 labeled and 0 unlabeled rows")).to_be_visible()
    name = page.get_by_label("Name of the study")
    expect(name).to_have_value("fewer")
    name.fill("mine")
    name.press("Enter")
    settle(page)
    page.get_by_role("button", name="Replace").click()
    upload(page, "A corrected table", "most.csv", "\n".join(rows[:35]))
    expect(page.get_by_text("35 labeled and 0 unlabeled rows")).to_be_visible()
    expect(name).to_have_value("mine")
    press(page, "Start over")
    expect(page.get_by_text("Or try a sample")).to_be_visible()


def test_every_key_of_a_recipe_has_a_field_and_its_paths_are_not_opened(
    page, server, tables, tmp_path
):
    table = tables["four"].assign(w=1, old=0.5, who=lambda rows: rows.index // 2, code=1)
    table.to_csv(tmp_path / "outside.csv", index=False)
    recipe = {
        "ignore": ["z"],
        "use_group": True,
        "loss": "log",
        "model": "polynomial",
        "degree": 2,
        "teacher": "linear",
        "method": "supervised",
        "seed": 3,
        "jobs": 1,
        "min_weight": 0.02,
        "max_models": 30,
        "tolerance": 0.05,
        "keep_together": "who",
        "baseline": ["old"],
        "class_shares": {"yes": 0.1},
        "missing": ["-9"],
        "decimal": "point",
        "text": ["code"],
        "dates": "day-first",
        "encoding": "utf-8",
        "header": list(table.columns),
        "objectives": [
            {"name": "missed", "target": "sick", "rows": {"site": ["north"]}, "of_class": "yes"},
            {"name": "costly", "target": "sick", "class_costs": {"yes": 5}, "row_weights": "w"},
        ],
    }
    outside = dict.fromkeys(["table", "unlabeled"], str(tmp_path / "outside.csv"))
    begin(page, server, table, recipe=outside | recipe)
    expect(page.get_by_text("The recipe also names 'outside.csv'")).to_be_visible()
    expect(page.get_by_text("500 labeled and 0 unlabeled rows")).to_be_visible()
    assert downloaded_recipe(page) == {"table": "rows.csv", **recipe}
    keys = {field.name for field in fields(Recipe)}
    for key in keys - {"table", "objectives", "per", "per_class"}:
        expect(page.locator("label", has_text=LABELS[key]).first).to_be_attached()


@pytest.mark.slow
def test_an_own_list_starts_from_the_groups_and_two_tabs_stay_apart(new_page, server, tables):
    page, other = new_page(), new_page()
    begin(page, server, tables["three"], recipe=QUICK)
    other.goto(page.url)
    expect(objectives(other)).to_have_text(["north", "south", "west"])
    page.get_by_text("My own list").click()
    page.get_by_role("button", name="Remove this objective").first.click()
    expect(objectives(page)).to_have_text(["south", "west"])
    press(page, "Add an objective")
    expect(objectives(page)).to_have_text(["south", "west", "Objective 3"])
    last = page.locator("[class*=st-key-objective-]").last
    choose(last, "Only rows with", "site")
    choose(last, "is one of", "north")
    expect(page.locator(".plan tbody td").nth(4)).to_have_text("150")
    added = {"name": "Objective 3", "target": "y", "rows": {"site": ["north"]}}
    assert downloaded_recipe(page)["objectives"][2] == added
    other.reload()
    expect(objectives(other)).to_have_text(["north", "south", "west"])


def test_odd_names_stay_text_and_fit_a_phone(page, server, tables):
    table = next(table for name, table in tables.items() if name.startswith("<b>"))
    table = table.rename(columns={"site": "![](u)", "y": "<b>y</b>" + "long" * 30})
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 400, "height": 900})
    begin(page, server, table, "<u>![](u).csv", {"target": table.columns[-1], "per": "![](u)"})
    page.get_by_text("My own list").click()
    expect(page.locator("label", has_text="![](u) is one of")).to_have_count(6)
    expect(objectives(page)).to_have_text(sorted(table["![](u)"].unique()))
    assert page.locator(".st-key-new-study :is(b, i, u, img)").count() == 0
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_a_sheet_is_named_and_a_test_table_in_another_encoding_is_measured_on(page, server, tables):
    table, book = tables["two"].replace({"site": {"north": "Plzeň"}}), io.BytesIO()
    with pd.ExcelWriter(book) as sheets:
        table[:40].to_excel(sheets, sheet_name="Draft", index=False)
        table[::2].to_excel(sheets, sheet_name="Final", index=False)
    begin(page, server, book.getvalue(), "sheets.xlsx", QUICK)
    expect(page.get_by_text("“Sheet”").first).to_be_visible()
    page.get_by_text("How the file is read").click()
    page.get_by_label("Sheet", exact=True).fill("Final")
    page.keyboard.press("Enter")
    expect(page.locator(".plan tbody td")).to_have_text(["75", "0"] * 2)

    page.get_by_text("Unlabeled rows and a test table").click()
    upload(page, "Test table", "held.csv", table[1::2].to_csv(index=False).encode("cp1250"))
    expect(page.get_by_role("alert")).to_contain_text(
        "'Plzeň' has fewer than 2 labeled rows in the test table 'held.csv'"
    )
    choose(page, "Encoding", "cp1250")
    expect(objectives(page)).to_have_text(["Plzeň", "south"])
    press(page, "Learn the trade-offs")
    press(page, "Explore this study")
    page.get_by_text("What these numbers are").click()
    expect(page.get_by_text("this very model, on your test table")).to_be_visible()
    expected = learn(table[::2], test=table[1::2], **QUICK).pick().measured
    assert list(Study.load(server.folder / "sheets").pick().measured) == pytest.approx(
        list(expected)
    )


def test_groups_combine_and_minus_one_is_named_and_settled(page, server, tables):
    table = tables["two"].assign(y=[0, 1, -1] * 100, sex=["women", "men"] * 150)
    begin(page, server, table, recipe=QUICK)
    expect(page.get_by_text("100 rows have -1 in 'y'")).to_be_visible()
    expect(page.get_by_text("under the square loss")).to_be_visible()
    choose(page, "Column with the groups", "sex")
    expect(objectives(page)).to_have_text(["north/men", "north/women", "south/men", "south/women"])
    page.get_by_text("How the file is read").click()
    choose(page, "Label that means unlabeled", "-1")
    expect(page.get_by_text("under the log loss")).to_be_visible()
    assert (
        downloaded_recipe(page).items()
        >= {"per": ["site", "sex"], "missing_target": ["-1"]}.items()
    )


def test_one_workbook_gives_the_table_and_the_test_table(page, server, tables):
    table, book = tables["two"], io.BytesIO()
    with pd.ExcelWriter(book) as sheets:
        for name, rows in (("A", table[::2]), ("B", table[1::6]), ("C", table[3::12])):
            rows.to_excel(sheets, sheet_name=name, index=False)
    begin(page, server, book.getvalue(), "all.xlsx", QUICK | {"sheet": "A"})
    page.get_by_text("Unlabeled rows and a test table").click()
    upload(page, "Test table", "all.xlsx", book.getvalue())
    expect(page.get_by_role("alert")).to_contain_text("“Sheet of the test table")
    page.get_by_label("Sheet of the test table").fill("B")
    page.keyboard.press("Enter")
    expect(page.locator(".by-table tbody td")).to_have_text(["75", "25"] * 2)


def test_time_and_shares_by_group_reach_the_recipe(page, server, tables):
    table = tables["four"].assign(day=pd.date_range("2024-01-01", periods=len(tables["four"])))
    begin(page, server, table, recipe=QUICK | {"target": "sick"})
    page.get_by_text("Measuring", exact=True).click()
    choose(page, "Measure forward in time by", "day")
    page.get_by_text("Each group picked its own").click()
    for site, share in (("north", "0.03"), ("south", "0.2")):
        page.get_by_role("spinbutton", name=f"{site}/yes").fill(share)
        page.keyboard.press("Enter")
        settle(page)
    expect(objectives(page)).to_have_text(["north", "south"])
    wanted = {"north/yes": 0.03, "south/yes": 0.2}
    assert eventually(lambda: downloaded_recipe(page).get("class_shares") == wanted)
    assert downloaded_recipe(page)["time"] == "day"
