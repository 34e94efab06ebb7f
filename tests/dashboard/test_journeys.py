"""After any run of tabs, pages, reloads and links, the decision is the one that was last chosen.

A journey takes turns: it chooses something and reads the screen, and then takes a detour that
chooses nothing. What it read is the only witness; the address is never consulted.
"""

import shutil
from dataclasses import dataclass

import numpy as np
import pytest
from playwright.sync_api import Page, expect

from mol_core import Study
from tests.dashboard.conftest import press, settle
from tests.dashboard.explore.browsing import add_rule, download, drag, settled, visit

SCREEN = """() => {
    const seen = (selector) => [...document.querySelectorAll(selector)].filter(
        node => node.checkVisibility()
    );
    const texts = (selector) => seen(selector).map(node => node.innerText);
    return {
        model: document.querySelector(".ps-model")?.dataset.model,
        policy: texts(".ps-identity span").join().match(/cutoff [^ ]+/)?.[0] ?? null,
        rules: texts(".ps-rules li > div"),
        locks: texts(".ps-constraints li > span"),
        numbers: texts(".ps-readout td"),
        costs: seen(".ps-front input[type=number]").map(node => node.value),
        sliders: seen("[type=range]").map(node => node.ariaValueText),
        price: texts(".ps-price"),
    };
}"""
# These go with the tab of controls that is open.
OF_A_TAB = ("sliders", "price")
TABS = ("Weights", "Outcomes", "Cutoff")
PAGES = ("Compare", "More data", "Check", "New study", "Studies")


def screen(page):
    settled(page)
    return page.evaluate(SCREEN)


def shows(page, expected, but=()):
    """A page may take a moment to get there."""
    for _ in range(300):
        found = page.evaluate(SCREEN) | {key: expected[key] for key in but}
        if found == expected:
            return
        page.wait_for_timeout(50)
    assert found == expected


def follow(page, label):
    page.get_by_role("link", name=label, exact=True).first.click()
    path = "/" + label.replace(" ", "_").replace("Explore", "")
    page.wait_for_function("path => location.pathname === path", arg=path)


def checks(page, expected):
    caption = page.get_by_text("Upload newer rows")
    expect(caption).to_contain_text(f"Model {expected['model']},")
    assert caption.inner_text().count("=") == len(expected["rules"])


@dataclass
class Journey:
    page: Page
    rng: np.random.Generator
    new_page: object
    folder: object

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def slide(self, tab):
        press(self.page, tab)
        sliders = self.page.get_by_label("Steering").get_by_role("slider").all()
        drag(self.page, self.pick(sliders), self.rng.uniform(0.15, 0.85))

    # Choices

    def weigh(self):
        self.slide("Weights")

    def cut(self):
        self.slide("Cutoff")

    def push_against_a_lock(self):
        press(self.page, "Outcomes")
        self.page.locator(".ps-lock").first.click()
        drag(self.page, self.page.locator(".ps-outcome input").last, self.rng.uniform(0.15, 0.85))

    def type_a_cutoff(self):
        press(self.page, "Cutoff")
        self.page.get_by_label("Percent").fill(f"{self.rng.uniform(5, 45):.1f}")
        self.page.keyboard.press("Enter")

    def change_what_weights_mean(self):
        press(self.page, "Weights")
        self.page.locator(".ps-fold").evaluate("fold => fold.open = true")
        self.page.get_by_label("Minimize").select_option(self.pick(["sum", "max"]))
        self.page.get_by_label("Applied to").select_option(self.pick(["excess", "raw"]))

    def price(self):
        self.page.get_by_label("Show").select_option("money")
        cost = self.page.get_by_label("A missed case costs", exact=True)
        cost.fill(str(self.rng.integers(2, 30)))
        cost.press("Enter")

    def change_the_rule(self):
        if (remove := self.page.get_by_role("button", name="Remove: Recall")).count():
            remove.click()
        else:
            add_rule(self.page, "recall", self.rng.integers(60, 85), "each")

    # Detours

    def tabs(self, chosen):
        first = self.page.locator(".ps-steer .ps-segments [aria-pressed=true]").inner_text()
        for tab in self.rng.permutation(TABS):
            press(self.page, tab)
            shows(self.page, chosen, but=OF_A_TAB)
        press(self.page, first)

    def reload(self, chosen):
        self.page.reload()

    def other_pages(self, chosen):
        follow(self.page, self.pick(PAGES))
        expect(self.page.locator(".ps")).to_have_count(0)
        self.page.reload()
        follow(self.page, "Check")
        checks(self.page, chosen)
        follow(self.page, "Explore")

    def links(self, chosen):
        (link := self.page.get_by_role("link", name="Check")).focus()
        (other := self.new_page()).goto(link.evaluate("link => link.href"))
        checks(other, chosen)
        follow(other, "Studies")
        follow(other, "Explore")
        shows(other, chosen)
        other.close()

    def compare_and_back(self, chosen):
        follow(self.page, "Compare")
        self.page.get_by_role("button", name="Open model 1 in Explore").wait_for()
        settle(self.page)
        self.page.get_by_role("button", name="Open model 1 in Explore").click()

    def file(self, chosen):
        file = download(self.page, self.folder, "This page (.html)")
        (other := self.new_page()).goto(file.as_uri())
        shows(other, chosen)
        other.close()

    def undo(self, chosen):
        if (remove := self.page.get_by_role("button", name="Remove:").first).count():
            remove.click()
        else:
            self.page.get_by_label("Best for one objective").select_option("1")
        if (changed := screen(self.page)) != chosen:
            for go, expected in [("back", chosen), ("forward", changed), ("back", chosen)]:
                self.page.evaluate(f"history.{go}()")
                shows(self.page, expected)


CHOICES = [
    *(Journey.weigh, Journey.cut, Journey.push_against_a_lock, Journey.type_a_cutoff),
    *(Journey.change_what_weights_mean, Journey.price, Journey.change_the_rule),
]
DETOURS = [
    *(Journey.tabs, Journey.reload, Journey.other_pages, Journey.links),
    *(Journey.compare_and_back, Journey.file, Journey.undo),
]


@pytest.mark.parametrize(
    ("seed", "rounds"), [(0, 1), *(pytest.param(n, 2, marks=pytest.mark.slow) for n in (1, 2, 3))]
)
def test_no_detour_changes_the_decision(new_page, server, tmp_path, seed, rounds):
    page, rng = new_page(), np.random.default_rng(seed)
    visit(page, server, "four")
    journey = Journey(page, rng, new_page, tmp_path)
    for _ in range(rounds):
        for choice, detour in zip(rng.permutation(CHOICES), rng.permutation(DETOURS), strict=True):
            choice(journey)
            chosen = screen(page)
            print(choice.__name__, "and then", detour.__name__, "from", chosen["model"])
            detour(journey, chosen)
            shows(page, chosen)


def test_a_link_that_is_clicked_at_once_waits_for_the_last_choice(page, server):
    study = visit(page, server, "two")
    page.get_by_role("link", name="Check").evaluate(
        """link => {
            const best = document.querySelector("select.ps-chip");
            best.value = 1;
            best.dispatchEvent(new Event("change"));
            link.click();
        }"""
    )
    checks(page, {"model": study.pick({"south": 1}).id, "rules": []})


def test_a_link_to_check_is_still_checked_after_another_page_and_a_reload(page, server):
    rule = "recall>=0.8 of yes by site"
    model = Study.load(server.folder / "four").pick(rules=rule).id
    page.goto(server.link("four", "Check", model=model, rule=rule))
    checks(page, {"model": model, "rules": [rule]})
    follow(page, "Studies")
    page.reload()
    follow(page, "Check")
    checks(page, {"model": model, "rules": [rule]})


def test_a_kept_decision_leaves_a_compared_model_of_its_name_alone(page, spare, studies):
    study = Study.load(shutil.copytree(studies / "two", spare.folder / "two"))
    north, south = (study.pick({name: 1}).id for name in study.names)
    page.goto(spare.link("two", "Compare", pin=f"{north}:ours"))
    names = page.locator(".contrasts section").first.locator("tbody th")
    expect(names).to_have_text(["ours", "Balanced"])
    study.keep("ours", south)
    study.save(spare.folder / "two")
    follow(page, "Studies")
    follow(page, "Compare")
    expect(names).to_have_text(["ours", "ours 2"])
