"""What can be seen and read on the Explore page and in its HTML file."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.dashboard.conftest import HOSTILE_STUDY, press, simulated_groups
from tests.dashboard.explore.browsing import download, holding, sliders, visit
from tests.simulations import quick

NAMES = ["Switzerland", "Massachusetts/outpatients", "Long Beach VA", "Cleveland"]
# The words that do not fit their box, or that run over two lines.
CUT = r"""all => all.flatMap(node => {
    const over = (side) => node[`scroll${side}`] > node[`client${side}`] + 2;
    const cut = node.clientWidth && ["Width", "Height"].some(over) ? [node.textContent] : [];
    const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/\w+/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) cut.push(word[0]);
        }
    }
    return cut;
})"""
# Of the text and of what is behind it, as sRGB from 0 to 255.
COLORS = """it => ["color", "backgroundColor"].map(name => {
    const canvas = document.createElement("canvas").getContext("2d");
    canvas.fillStyle = getComputedStyle(it)[name];
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
})"""


def test_sliders_front_and_numbers_share_the_first_screen_and_no_word_is_cut(page, spare, tmp_path):
    table = simulated_groups(NAMES, 12).assign(leak=lambda it: it["y"], row_id=range(48))
    study = quick(table, target="y", per="site")
    assert len(study.warnings) > 2
    study.save(spare.folder / "warned")
    page.set_viewport_size({"width": 1366, "height": 768})
    visit(page, spare, "warned")
    file = download(page, tmp_path, "This page (.html)")

    for url in (page.url, file.as_uri()):
        page.set_viewport_size({"width": 1366, "height": 768})
        page.goto(url)
        with holding(page, sliders(page).last, 0.7):
            for part in (
                *sliders(page).all(),
                *page.locator(".ps-readout, .ps-front .ps-plot").all(),
            ):
                expect(part).to_be_in_viewport(ratio=0.99)
            expect(page.get_by_role("heading", level=1)).to_be_in_viewport()
        expect(page.get_by_role("checkbox")).to_have_count(0)
        expect(page.locator(".ps-presets .ps-chip:visible")).to_have_count(2)
        press(page, f"Read all {len(study.warnings)}")
        texts = ".ps-model, .ps-price, .ps-warnings li, .ps-menu > summary, .ps-readout th"
        texts += ", :is(.ps-steer, .ps-readout) .ps-name > span"
        for width in (1366, 800, 400):
            page.set_viewport_size({"width": width, "height": 768})
            assert page.locator(texts).evaluate_all(CUT) == [], (url, width)


def test_the_last_of_many_sliders_is_dragged_with_the_numbers_in_sight(page, server):
    page.set_viewport_size({"width": 1366, "height": 650})
    visit(page, server, HOSTILE_STUDY, steer="outcomes")
    expect(sliders(page).last).not_to_be_in_viewport()
    sliders(page).first.hover()
    page.mouse.wheel(0, 600)
    expect(page.get_by_text("More presets")).to_be_in_viewport()
    for part in (sliders(page).last, *page.locator(".ps-readout, .ps-front .ps-plot").all()):
        expect(part).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_main_buttons_have_the_contrast_that_wcag_asks_for(page, server, scheme):
    page.emulate_media(color_scheme=scheme)
    for name, label in (("", "Download model"), ("More_data", "Find out")):
        page.goto(server.link("three", name))
        colors = np.array(page.get_by_role("button", name=label).evaluate(COLORS)) / 255
        linear = np.where(colors <= 0.04045, colors / 12.92, ((colors + 0.055) / 1.055) ** 2.4)
        text, behind = linear @ [0.2126, 0.7152, 0.0722] + 0.05
        assert text / behind >= 4.5
