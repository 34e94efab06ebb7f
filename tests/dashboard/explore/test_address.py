"""The Explore page's address carries the whole decision."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from mol_core import Study
from tests.dashboard.conftest import press
from tests.dashboard.explore.browsing import (
    add_rule,
    download,
    drag,
    keep,
    settled,
    shown_model,
    sliders,
    visit,
    weights,
)


def query(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).query)


def weight_values(page):
    return page.locator(".ps-weight input").evaluate_all("all => all.map(input => input.value)")


@pytest.mark.usefixtures("keeping")
def test_a_reload_and_a_kept_decision_bring_the_whole_decision_back(page, server):
    visit(page, server, "four")
    add_rule(page, "recall", 70, "each")
    page.get_by_label("Show").select_option("money")
    missed = page.get_by_label("A missed case costs", exact=True)
    missed.fill("5")
    missed.press("Enter")
    settled(page)
    page.get_by_text("What the weights mean").click()
    page.get_by_label("Minimize").select_option("max")
    page.get_by_label("Applied to").select_option("excess")
    press(page, "Outcomes")
    page.locator(".ps-lock").first.click()
    press(page, "Weights")
    drag(page, sliders(page).first, 0.6)

    model, asked, positions = shown_model(page), query(page), weight_values(page)
    lock = page.locator(".ps-constraints li span").inner_text()
    assert {"weights", "scalarizer", "scale", "lock", "costs", "rule"} <= set(asked)
    assert "best" not in asked

    def is_back():
        expect(page.get_by_label("Minimize")).to_have_value("max")
        expect(page.get_by_label("Applied to")).to_have_value("excess")
        expect(page.locator(".ps-constraints")).to_contain_text(lock)
        expect(page.locator(".ps-rules")).to_contain_text("Recall of “yes” at least 70%")
        expect(missed).to_have_value("5")
        expect(page.get_by_text(re.compile(r"having picked it\.$"))).to_be_attached()
        assert (shown_model(page), query(page), weight_values(page)) == (model, asked, positions)

    page.reload()
    is_back()

    keep(page, "ours")
    missed.fill("2")
    missed.press("Enter")
    for name in ("Remove: Recall", "Remove:"):
        settled(page)
        page.get_by_role("button", name=name).click()
    page.get_by_text("What the weights mean").click()
    page.get_by_label("Minimize").select_option("sum")
    page.get_by_label("Applied to").select_option("raw")
    drag(page, sliders(page).first, 0.1)
    press(page, "ours")
    is_back()

    # Loading Compare's address starts a new session, which knows only what the address says.
    page.get_by_role("link", name="Compare").first.click()
    page.wait_for_function("location.search.includes('view=')")
    page.reload()
    page.get_by_role("button", name="Open model 1 in Explore").click()
    is_back()


def test_a_limit_in_a_link_holds_on_the_page_and_in_its_file(page, server, tmp_path):
    cap = Study.load(server.folder / "two").pick().estimated["north"]
    link = {"weights": "0.25,0.75", "scale": "raw", "lock": f"risk,0,-Infinity,{cap},lock"}
    study = visit(page, server, "two", **link)
    choice = study.pick({"north": 0.25, "south": 0.75}, scale="raw", limits={"north": cap})
    for url in (page.url, download(page, tmp_path, "This page (.html)").as_uri()):
        page.goto(url)
        assert shown_model(page) == choice.id
        assert weights(page, study) == {"north": 0.25, "south": 0.75}
        expect(page.locator(".ps-constraints")).to_contain_text("at most")


def test_rows_that_are_left_out_are_named_under_the_rule_and_the_numbers(page, server, tmp_path):
    visit(page, server, "four", rule="recall>=0.7 by site")
    file = download(page, tmp_path, "This page (.html)")
    text = file.read_text("utf-8")
    sent = re.search('id="front" type="application/json">(.*?)</script>', text)[1]
    front = json.loads(sent)
    front["rules"][0]["leftOut"] = "12 rows with no site are left out"
    for axis in front["sheets"][front["measure"]]:
        axis["leftOut"] = "3 rows with no age are left out."
    file.write_text(text.replace(sent, json.dumps(front)), "utf-8")

    page.goto(file.as_uri())
    legend = page.locator(".ps-readout ~ .ps-left-out")
    expect(page.locator(".ps-rules li")).to_contain_text("12 rows with no site are left out")
    assert legend.inner_text().count("3 rows with no age are left out.") == 1
    page.get_by_label("Show").select_option("risk")
    expect(legend).not_to_contain_text("no age")
