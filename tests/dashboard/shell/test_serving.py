"""What the server offers and refuses, and how the page holds up, in Chromium."""

import json
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from sklearn.tree import DecisionTreeRegressor

from mol_core import Study, learn
from mol_core.dashboard.shell.assets import served
from tests.dashboard.conftest import choose, fetch
from tests.dashboard.explore.browsing import add_rule, shown_model, unfold


def files(*folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*")}


def test_a_read_only_server_writes_nothing_and_outlives_a_damaged_study(
    page, start_server, studies, tables, tmp_path
):
    folder = tmp_path / "served"
    for name in ("whole", "broken", "newer"):
        shutil.copytree(studies / "two", folder / name)
    next((folder / "broken").glob("data-*/study.json")).write_text("{")
    manifest = folder / "newer" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    (folder / "shortcut").symlink_to(studies / "three")
    tree = DecisionTreeRegressor(max_depth=2)
    own = learn(tables["two"], target="y", per="site", model=tree, teacher="linear", max_models=10)
    own.save(folder / "own")
    before = files(folder, tmp_path / "home")
    server = start_server(folder, "--read-only")

    page.goto(server.link("broken"))
    expect(page.get_by_role("alert")).to_contain_text("The study 'broken' cannot be opened")
    choose(page, "Study", "newer")
    expect(page.get_by_role("alert")).to_contain_text("upgrade Paretoscope")
    choose(page, "Study", "whole")
    page.get_by_role("slider").first.press("PageUp")
    page.get_by_role("button", name="Solve exactly").click()
    expect(page.locator(".ps-message")).to_contain_text("read-only")

    choose(page, "Study", "own")
    expect(page.get_by_role("heading", name="own")).to_be_visible()
    page.get_by_role("slider").first.press("End")
    expect(page.locator(".ps-model")).to_have_attribute("data-model", own.pick({"north": 1}).id)
    expect(page.get_by_role("button", name="Download model")).to_be_disabled()
    page.get_by_label("Other downloads").click()
    onnx = page.get_by_role("button", name="Model (.onnx)")
    expect(onnx).to_be_disabled()
    expect(onnx).to_contain_text("built-in models")

    for outside in ("shortcut", str(studies / "three")):
        page.goto(server.link(outside))
        expect(page.get_by_text("There is no study named")).to_be_visible()
    assert files(folder, tmp_path / "home") == before


@pytest.mark.slow
def test_a_demo_is_learned_with_progress_and_cached_outside_the_studies(
    page, start_server, streamlit_run, tmp_path
):
    page.goto(start_server(None).link("demo/cancer"))
    expect(page.get_by_text("Learning this demo")).to_be_visible()
    expect(page.locator(".ps-readout")).to_contain_text("of 212")
    expect(page.locator(".ps > footer")).to_contain_text("Wolberg")
    (cached,) = (tmp_path / "home" / "cache").glob("paretoscope/*/cancer")
    assert Study.load(cached).names == ("benign", "malignant")
    assert not (tmp_path / "home" / "studies").exists()

    before = files(cached)
    with streamlit_run() as second:
        page.goto(second.link("demo/cancer"))
        page.get_by_label("Other downloads").click()
        with page.expect_download() as started:
            page.get_by_role("button", name="This page").click()
        assert "Wolberg" in started.value.path().read_text("utf-8")
    assert files(cached) == before


def test_a_link_to_an_unknown_model_says_so(page, server):
    page.goto(server.link("two", model="../x"))
    expect(page.locator(".ps-message")).to_contain_text("not on this front")
    expect(page.locator(".ps-identity")).to_contain_text("Balanced")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 400)])
def test_odd_names_stay_text_and_nothing_scrolls_sideways(page, server, tmp_path, scheme, width):
    name = next(path.name for path in server.folder.iterdir() if path.name.startswith("<b>"))
    study = Study.load(server.folder / name)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})

    def check():
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        expect(page.locator(".ps-weight .ps-name")).to_have_text(list(study.names))
        unfold(page)
        expect(page.locator(".ps-behavior .xtitle")).to_be_visible()
        page.get_by_role("button", name="Two axes").click()
        page.get_by_role("combobox", name="Across").select_option(label="<b>x</b>")
        page.get_by_role("combobox", name="Up").select_option(label="</script><i>%{y}")
        expect(page.locator(".ps-front .xtitle")).to_have_text("RMSE on <b>x</b>")
        expect(page.locator(".ps-front .ytitle")).to_have_text("RMSE on </script><i>%{y}")
        expect(page.locator(".ps-rules")).to_contain_text("where site = </script><i>%{y}")
        assert page.locator(".ps :is(b, u, img)").count() == 0
        assert page.locator("html, [data-testid=stMain]").evaluate_all(
            "all => all.every(node => node.scrollWidth <= node.clientWidth)"
        )
        text = page.locator(".ps").evaluate("node => getComputedStyle(node).color")
        assert text == {"light": "rgb(27, 35, 48)", "dark": "rgb(230, 234, 240)"}[scheme]

    page.goto(server.link(name))
    add_rule(page, "mae", 1000, "some", "site", "</script><i>%{y}")
    check()
    page.get_by_label("Other downloads").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="This page").click()
    assert started.value.suggested_filename == "b-u-a-b-c.html"
    started.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    check()


def test_a_browser_keeps_the_scripts_of_explore(new_page, server):
    for _ in range(2):
        page = new_page()
        page.goto(server.link("two"))
        shown_model(page)
    loaded = page.evaluate("performance.getEntriesByType('resource').map(it => it.toJSON())")
    ours = [each for each in loaded if "/component/" in each["name"]]
    assert len(ours) > 20 and not any(each["transferSize"] for each in ours)
    missing = fetch(server, urlsplit(ours[0]["name"]).path + ".none")
    assert missing.status == 404 and "max-age" not in missing.getheader("Cache-Control", "")


def test_an_address_of_scripts_changes_with_them(tmp_path):
    for name, script in {"old": "1", "same": "1", "new": "2"}.items():
        (tmp_path / name / "inner").mkdir(parents=True)
        (tmp_path / name / "inner" / "a.js").write_text(script)
    assert served(tmp_path / "old") == served(tmp_path / "same") != served(tmp_path / "new")
