from playwright.sync_api import expect

from mol_core.demos.experiments.coins import coins
from mol_core.demos.experiments.exhibit import Scope


def test_experiments_run_live_with_the_chosen_seed(start_server, page):
    page.set_viewport_size({"width": 400, "height": 900})
    page.goto(start_server(None, "--read-only").link(page="How_it_works"))
    expect(page.get_by_text("The quadratic corners have risks")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)

    first = coins(Scope(0)).finding
    seed = next(seed for seed in range(1, 20) if coins(Scope(seed)).finding != first)
    other = coins(Scope(seed)).finding
    page.get_by_text("Two coins", exact=True).click()
    expect(page.locator(".literal-notice")).to_have_text([first])
    page.get_by_label("Seed", exact=True).fill(str(seed))
    page.keyboard.press("Enter")
    expect(page.locator(".literal-notice")).to_have_text([other])
    page.reload()
    expect(page.locator(".literal-notice")).to_have_text([other])
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
