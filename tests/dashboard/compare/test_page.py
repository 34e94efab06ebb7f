"""The Compare page in Chromium."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.tree import DecisionTreeRegressor

from mol_core import Study, learn
from tests.dashboard.conftest import choose, settle
from tests.simulations import quick


def visit(page, server, study, pins=None):
    """`pins` maps a name to weights. Returns the choices."""
    opened = Study.load(server.folder / study)
    choices = {name: opened.pick(weights) for name, weights in (pins or {}).items()}
    link = server.link(study, "Compare")
    for name, choice in choices.items():
        link += "&" + server.link(pin=f"{choice.id}:{name}").partition("?")[2]
    page.goto(link)
    expect(page.locator(".contrasts")).to_be_visible()
    return list(choices.values())


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def compared(page):
    return page.locator(".contrasts section").first.locator("tbody th")


def download(page, label):
    settle(page)
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return pd.read_csv(started.value.path())


def upload(page, text):
    file = {"name": "rows.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)


CORNERS = {"N": {"north": 1}, "S": {"south": 1}}


@pytest.mark.slow
@pytest.mark.usefixtures("keeping")
def test_decisions_arrive_from_explore_and_are_added_renamed_removed_and_linked(new_page, server):
    page, other = new_page(), new_page()
    page.goto(server.link("two"))
    page.get_by_role("slider").first.press("End")
    page.get_by_text("Keep", exact=True).click()
    page.get_by_label("Name", exact=True).fill("Mine")
    page.get_by_role("button", name="Keep it").click()
    expect(page.locator(".ps-identity")).to_contain_text("Mine")
    page.get_by_role("link", name="Compare").first.click()
    expect(compared(page)).to_have_text(["Mine", "Balanced"])
    page.get_by_label("Name of model 1").fill("Mine: a&b")
    page.keyboard.press("Enter")
    expect(compared(page)).to_have_text(["Mine: a&b", "Balanced"])
    choose(page, "Add a model", "Best for south")
    expect(compared(page)).to_have_text(["Mine: a&b", "Balanced", "Best for south"])
    page.get_by_label("Name of model 3").fill("Balanced")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Another model is named")

    other.goto(page.url)
    other.get_by_role("button", name="Remove model 2").click()
    expect(compared(other)).to_have_text(["Mine: a&b", "Best for south"])
    choose(page, "Compared with", "Balanced")
    expect(compared(page)).to_have_text(["Balanced", "Mine: a&b", "Best for south"])
    page.get_by_role("button", name="Open model 3 in Explore").click()
    study = Study.load(server.folder / "two")
    south = study.pick({"south": 1})
    assert list(study.decisions) == ["Mine"]
    expect(page.locator(".ps-model")).to_have_attribute("data-model", south.id)


def test_differences_are_measured_and_a_row_and_a_table_are_scored(page, server, tables):
    choices = visit(page, server, "two", CORNERS)
    expect(page.locator(".verdicts li")).to_have_text("Sis better on south; worse on north.")
    shown = page.locator(".contrasts section").first.locator("td:nth-child(2)").all_inner_texts()
    expected = [choice.measured["north"] ** 0.5 for choice in choices]
    assert list(map(float, shown)) == pytest.approx(expected, rel=0.005)

    open_tab(page, "What changes")
    expect(page.locator(".st-key-reliance .ytick")).to_have_count(2)
    choose(page, "Column", "z")
    expect(page.locator(".st-key-response .xtitle")).to_have_text(["z"])
    expect(page.get_by_text("From N to S, a prediction moves by")).to_be_visible()

    open_tab(page, "Try them")
    for name, value in (("x", "1.234"), ("z", "-2")):
        page.get_by_role("spinbutton", name=name).fill(value)
        page.keyboard.press("Enter")
    row = pd.DataFrame({"x": [1.234], "z": [-2]})
    said = [f"{abs(choice.pipeline.predict(row)[0]):#.5g}" for choice in choices]
    expect(page.locator(".predicted .main")).to_contain_text(said)
    upload(page, "z;note;x\n-2;=1+1;1,234\n")
    expect(page.get_by_role("alert")).to_contain_text("“Decimal mark: Comma”")
    choose(page, "Decimal mark", "Comma: 1.234,5")
    scored = download(page, "Download the row")
    assert list(scored.iloc[0, :2]) == pytest.approx(
        [it.pipeline.predict(row)[0] for it in choices]
    )
    assert scored.note[0] == "'=1+1"


def test_a_classifier_has_confusion_calibration_and_an_audit(page, server, tables):
    visit(page, server, "four")
    open_tab(page, "Mistakes")
    cells = page.locator(".st-key-confusion-0 .annotation-text")
    expect(cells).to_have_count(4)
    counts = np.reshape(list(map(int, cells.all_text_contents())), (2, 2))
    assert list(counts.sum(axis=1)) == list(tables["four"].sick.value_counts().sort_index())
    expect(page.locator(".st-key-calibration .scatterlayer .trace")).to_have_count(2)

    open_tab(page, "Audit")
    groups = page.locator(".audits section").first.locator("tbody th .main")
    expect(groups).to_have_text(["north", "south"])
    page.get_by_role("radio", name="Recall").click()
    choose(page, "Split by", "z")
    expect(groups).to_have_count(4)
    audit = download(page, "Download this audit").query("model == 'Balanced'")
    recall = audit.query("measure == 'Recall'").set_index("statistic").measured
    gap = page.locator(".audits dd .main").first
    expect(gap).to_have_text(f"{100 * np.ptp(recall['value']):.1f} points")
    errors = audit.query("measure == 'Error rate' and statistic == 'value'")
    assert errors.rows @ errors.measured == pytest.approx(counts[0, 1] + counts[1, 0])


def test_odd_names_stay_text_and_fit_a_phone(page, server):
    study = next(path.name for path in server.folder.iterdir() if path.name.startswith("<b>"))
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 400, "height": 900})
    pins = {"<b>![](u)</b>": {"=1+1": 1}, "=2+2" + "long" * 14: {"../x": 1}}
    visit(page, server, study, pins)
    landmarks = {
        "Side by side": page.locator(".contrasts h3", has_text="</script><i>%{y}"),
        "What changes": page.locator(".st-key-reliance .ytick", has_text="<u>![](v)</u>"),
        "Try them": page.locator(".predicted th", has_text="<b>![](u)</b>"),
        "Audit": page.locator(".audits th", has_text="<b>x</b>").first,
    }
    for tab, landmark in landmarks.items():
        open_tab(page, tab)
        expect(landmark).to_be_visible()
        assert page.get_by_test_id("stMain").locator("b, u, img").count() == 0
        assert page.get_by_test_id("stMain").evaluate("it => it.scrollWidth <= it.clientWidth")
    audit = download(page, "Download this audit")
    assert "'=1+1" in set(audit.group) and not audit.model.str.startswith("=").any()


def test_a_link_to_an_unknown_model_says_so(page, server):
    page.goto(server.link("two", "Compare", pin="../x:![](u)"))
    expect(page.get_by_text("This study has no model for '![](u)'")).to_be_visible()
    expect(compared(page)).to_have_count(2)


def test_a_read_only_server_scores_but_writes_nothing_and_runs_no_estimator(
    page, start_server, studies, tables, tmp_path
):
    folder = tmp_path / "served"
    shutil.copytree(studies / "two", folder / "two")
    tree = DecisionTreeRegressor(max_depth=2)
    own = learn(tables["two"], target="y", per="site", model=tree, teacher="linear", max_models=10)
    own.save(folder / "own")
    before = {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}
    server = start_server(folder, "--read-only")
    page.goto(server.link(page="New_study"))
    expect(page.get_by_text("takes no uploads")).to_be_visible()
    assert page.locator("input[type=file]").count() == 0

    visit(page, server, "two")
    open_tab(page, "Try them")
    upload(page, tables["two"].to_csv(index=False))
    assert len(download(page, "Download all")) == len(tables["two"])
    visit(page, server, "own")
    open_tab(page, "What changes")
    expect(page.get_by_text("whose code the dashboard never loads")).to_be_visible()
    expect(page.get_by_text("a prediction moves by")).to_be_visible()
    assert {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]} == before


def test_six_models_are_compared_and_a_seventh_waits(page, server):
    pins = {f"M{n}": {"north": n, "south": 6 - n} for n in range(7)}
    choices = visit(page, server, "two", pins)
    expect(compared(page)).to_have_text(list(pins)[:6])
    shown = page.locator(".contrasts section").first.locator("td:nth-child(2)").all_inner_texts()
    expected = [choice.measured["north"] ** 0.5 for choice in choices[:6]]
    assert list(map(float, shown)) == pytest.approx(expected, rel=0.005)
    expect(page.get_by_text("Remove one to see 'M6'")).to_be_visible()
    page.get_by_role("button", name="Remove model 1").click()
    expect(compared(page)).to_have_text(list(pins)[1:])
    open_tab(page, "What changes")
    expect(page.locator(".st-key-reliance .legendtext")).to_have_text(list(pins)[1:])
    open_tab(page, "Audit")
    expect(page.locator(".audits h3")).to_have_text(list(pins)[1:])


def test_the_audit_of_several_targets_asks_which_one(page, spare, tables):
    table = tables["two"].assign(other=lambda it: it["y"] + it["z"])
    study = learn(table, target=["y", "other"], model="linear", teacher="linear", progress=False)
    study.save(spare.folder / "targets")
    visit(page, spare, "targets")
    open_tab(page, "Audit")
    before = page.locator(".audits").inner_text()
    choose(page, "Judged against", "other")
    expect(page.locator(".audits")).not_to_have_text(before, use_inner_text=True)


def test_a_scored_table_with_respelled_categories_gets_a_warning(page, spare, tables):
    table = tables["two"].assign(smoker=["yes", "no"] * 150, at=["8:30", "14:35", "23:00"] * 100)
    study = learn(table, target="y", per="site", model="linear", teacher="linear", max_models=4)
    study.save(spare.folder / "two")
    visit(page, spare, "two")
    open_tab(page, "Try them")
    expect(page.get_by_role("textbox", name=" at ")).to_have_value("14:35")
    upload(page, table.replace({"smoker": {"yes": "Y"}}).to_csv(index=False))
    expect(page.get_by_text("does not know the 'smoker' of 150 of 300 rows")).to_be_visible()


def test_a_link_shows_what_its_sender_sees_also_after_a_renaming(new_page, server):
    page, reader = new_page(), new_page()
    visit(page, server, "two", CORNERS)
    choose(page, "Compared with", "S")
    page.get_by_role("radio", name="MAE").click()
    expect(page.locator(".contrasts section").first).to_contain_text("MAE")
    page.get_by_label("Name of model 2").fill("A")
    page.keyboard.press("Enter")
    expect(compared(page)).to_have_text(["A", "N"])
    sent = page.locator(".verdicts, .contrasts").all_text_contents()
    open_tab(page, "Audit")
    choose(page, "Split by", "z")
    expect(page.get_by_text("Split by z in quarters.")).to_be_visible()

    reader.goto(page.url)
    page.reload()
    for tab in (reader, page):
        expect(tab.get_by_text("Split by z in quarters.")).to_be_visible()
        open_tab(tab, "Side by side")
        expect(tab.locator(".verdicts, .contrasts")).to_have_text(sent)
    page.get_by_role("link", name="Explore").first.click()
    page.get_by_role("link", name="Compare").first.click()
    expect(page.locator(".verdicts, .contrasts")).to_have_text(sent)


def test_a_scored_table_waits_while_other_tabs_and_pages_are_open(page, server, tables):
    visit(page, server, "two")
    choose(page, "Add a model", "Balanced")
    expect(page.get_by_role("alert")).to_contain_text("here already, as 'Balanced'")
    open_tab(page, "Try them")
    upload(page, "x,z\nlost,1\n2,3\n")
    expect(page.get_by_role("alert")).to_contain_text("“Also counts as empty: lost”")
    expect(page.get_by_test_id("stMain")).not_to_contain_text("Read as categories")
    upload(page, tables["two"][:1].to_csv(index=False))
    before = download(page, "Download the row")
    open_tab(page, "Audit")
    page.get_by_role("link", name="More data").click()
    page.get_by_role("link", name="Compare").click()
    open_tab(page, "Try them")
    pd.testing.assert_frame_equal(download(page, "Download the row"), before)
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_role("button", name="Download the row")).to_have_count(0)


def test_an_audit_and_its_file_say_what_they_are_of(page, server, tables):
    visit(page, server, "four")
    open_tab(page, "Audit")
    page.get_by_role("radio", name="Recall").click()
    north = tables["four"].query("site == 'north'")
    for label in ("no", "yes"):
        choose(page, "Class", label)
        cases = f"{(north.sick == label).sum()} of {len(north)} rows count"
        expect(page.locator(".audits tbody th").first).to_contain_text(cases)
        with page.expect_download() as started:
            page.get_by_role("button", name="Download this audit").click()
        assert started.value.suggested_filename == f"four-audit-sick-{label}-site.csv"
        first = pd.read_csv(started.value.path()).iloc[0]
        assert {"sick", label, "site", "Balanced"} <= set(first)
        assert Study.load(server.folder / "four").presets["Balanced"] in set(first)


def test_a_baseline_column_is_the_reference_wherever_labeled_rows_suffice(page, spare, tables):
    table, name = tables["four"], "today: <b>p</b>"
    table = table.assign(**{name: 1 / (1 + np.exp(-table["z"]))})
    quick(table, target="sick", per="site", baseline=name).save(spare.folder / "s")
    visit(page, spare, "s")
    expect(compared(page)).to_have_text([name, "Balanced", "Pooled"])
    expect(page.locator(".verdicts li").first).to_contain_text("is better on north")
    page.reload()
    for tab, shown in {"Mistakes": "Counts of 500", "Audit": "Gap: highest"}.items():
        open_tab(page, tab)
        expect(page.get_by_role("tabpanel", name=tab)).to_contain_text(shown)
        expect(page.get_by_role("tabpanel", name=tab)).to_contain_text(name)
    for tab, shown in {"What changes": "From Balanced to Pooled", "Try them": "Pooled"}.items():
        open_tab(page, tab)
        expect(page.get_by_role("tabpanel", name=tab)).to_contain_text(shown)
        expect(page.get_by_role("tabpanel", name=tab)).to_contain_text("leaves out")
    open_tab(page, "Side by side")
    page.get_by_role("button", name="Remove model 3").click()
    expect(compared(page)).to_have_text(["Balanced", "Pooled"])
    choose(page, "Add a model", name)
    expect(compared(page)).to_have_text([name, "Balanced", "Pooled"])
