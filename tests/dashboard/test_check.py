import pandas as pd
import pytest
from playwright.sync_api import expect

from mol_core import Study
from tests.dashboard.conftest import HOSTILE_STUDY, upload
from tests.dashboard.explore.browsing import shown_model, visit

RULE = "recall>=0.8 of yes by site"


def check(page, table):
    upload(page, "New table", "new.csv", table)
    return page.get_by_test_id("stMain")


def test_the_model_and_rules_of_explore_are_checked_also_after_a_reload(page, server, tables):
    table = tables["four"]
    visit(page, server, "four", rule=RULE)
    model = shown_model(page)
    page.get_by_role("link", name="Check").click()
    expect(check(page, table)).to_contain_text("The model still holds on these 500 rows")
    promises = page.locator(".literal-table").first
    for site in ("north", "south"):
        expect(promises.get_by_role("row").filter(has_text="Recall of “yes”")).to_contain_text(
            [site]
        )
    expect(promises).to_contain_text("at least 80.0%")
    expect(promises).to_contain_text("Log loss")
    expect(check(page, table[:5])).to_contain_text("The model cannot be judged on these 5 rows")
    page.reload()
    main = check(page, table.assign(x=-table["x"]))
    expect(main).to_contain_text(f"Model {model}")
    expect(main).to_contain_text("by site' on 'north' is broken")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    found = pd.read_csv(download.value.path()).query("measure == 'risk'")
    choice = Study.load(server.folder / "four").choice(model)
    expected = choice.check(table.assign(x=-table["x"])).query("measure == 'risk'")
    assert list(found["value"]) == pytest.approx(list(expected["value"]))


def test_a_bundle_is_checked_in_place_of_the_study(page, server, tables, tmp_path):
    choice = Study.load(server.folder / "four").pick(rules=[RULE])
    choice.export(tmp_path / "shipped.zip")
    page.goto(server.link(HOSTILE_STUDY, "Check"))
    main = page.get_by_test_id("stMain")
    page.get_by_text("Check a bundle instead").click()
    upload(page, "Bundle", "shipped.zip", b"PK and no more")
    expect(main).to_contain_text("'shipped.zip' is damaged")
    upload(page, "Bundle", "shipped.zip", (tmp_path / "shipped.zip").read_bytes())
    expect(main).to_contain_text(f"Model {choice.id}, from 'shipped.zip', under the rules")
    expect(check(page, tables["four"])).to_contain_text("The model still holds on these 500 rows")
    expect(main).to_contain_text("at least 80.0%")
    page.get_by_role("button", name="Go back to the study").click()
    expect(main).to_contain_text("as chosen in Explore")


def test_drift_and_refusals_keep_names_literal(page, server, tables):
    table, name = tables[HOSTILE_STUDY].drop(columns="y"), "<u>![](v)</u>"
    page.set_viewport_size({"width": 400, "height": 900})
    page.goto(server.link(HOSTILE_STUDY, "Check"))
    main = check(page, table.assign(**{name: table[name] * 1.8 + 32}))
    expect(main).to_contain_text(f"Drifted, the most first: '{name}'")
    expect(main).to_contain_text("They have no labels")
    assert main.evaluate("main => main.scrollWidth <= main.clientWidth")
    expect(check(page, tables[HOSTILE_STUDY])).to_contain_text("have a label")
    expect(page.locator(".literal-table td", has_text="<b>x</b>").first).to_be_visible()
    assert main.evaluate("main => main.scrollWidth <= main.clientWidth")
    expect(check(page, table.drop(columns=name))).to_contain_text(f"no column '{name}'")
