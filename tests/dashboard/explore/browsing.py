"""What a user does on the Explore page, and reads there."""

from contextlib import contextmanager

from playwright.sync_api import expect

from mol_core import Study
from tests.dashboard.conftest import press


def visit(page, server, study, **query):
    page.goto(server.link(study, **query))
    expect(page.locator(".ps-model")).to_be_visible()
    return Study.load(server.folder / study)


def shown_model(page):
    return page.locator(".ps-model").get_attribute("data-model")


def jump(page, preset):
    page.locator(".ps-more").evaluate("it => it.open = true")
    press(page, preset)


def unfold(page, summary="What this model does"):
    page.get_by_text(summary, exact=True).click()


def keep(page, name):
    page.get_by_text("Keep", exact=True).click()
    page.get_by_label("Name", exact=True).fill(name)
    page.keyboard.press("Enter")


def kept(page):
    return page.get_by_label("Kept decisions").locator(".ps-chip")


def switch(page, label, on=True):
    page.get_by_text("Display", exact=True).click()
    page.get_by_label(label).set_checked(on)
    page.keyboard.press("Escape")


def sliders(page):
    return page.get_by_role("slider")


@contextmanager
def holding(page, slider, share):
    """Drags a slider to this share of its length, and releases it when the block ends."""
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2, steps=3)
    yield
    page.mouse.up()


def drag(page, slider, share):
    with holding(page, slider, share):
        pass


def weights(page, study):
    values = sliders(page).evaluate_all("all => all.map(it => it.valueAsNumber)")
    return dict(zip(study.names, values, strict=True))


def download(page, folder, label=None):
    if label:
        page.get_by_label("Other downloads").click()
    with page.expect_download() as started:
        page.get_by_role("button", name=label or "Download model").click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def numbers(page, kind):
    texts = page.locator(f"td .ps-{kind}").all_inner_texts()
    return [float(text.split(" of ")[0].strip("≈ %").replace(",", "")) for text in texts]


def center(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def traces(page):
    return page.locator(".ps-front .ps-chart").evaluate("it => it.data.map(trace => trace.name)")


def settled(page):
    expect(page.locator("[data-busy], [aria-busy]")).to_have_count(0)


def add_rule(page, measure, bound, rows="all", column=None, value=None):
    page.get_by_text("Add a rule").click()
    for name, option in {
        "measure": measure,
        "rows": rows,
        "column": column,
        "value": value,
    }.items():
        if option:
            page.get_by_label(f"Rule: {name}").select_option(option)
    page.get_by_label("Rule: bound").fill(str(bound))
    press(page, "Add rule")
    settled(page)
