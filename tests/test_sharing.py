"""Marked text in a column of every role, and a search for it in everything that is shared."""

import io
import json
import pickle
import re
import zipfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from mol_core import Choice, InputError, Objective, Study
from mol_core.analysis.scores import scores_table
from mol_core.cli import main
from mol_core.dashboard.explore import downloads
from mol_core.dashboard.shell.library import Entry
from mol_core.export.formats import FORMATS, obstacle
from mol_core.page.payload import payload_of
from mol_core.page.report import About, html_report
from mol_core.page.view import View
from mol_core.problem.holding_out.cases import find_cases, shared_cells
from mol_core.study.choice import Use, assessment_of
from mol_core.study.study import evaluator_of, record_of
from tests.choices import model_of, paperwork, predictions
from tests.simulations import groups, quick, reviews

FORMAT_1 = Path(__file__).parent / "study" / "format-1"
ROWS, VISITS = 600, 6
# What must stay in the study starts with this. `town` and `ward` have common cells too.
MARK = re.compile(rb"planted[a-z]+|45\d\d\d\.?0? in the column")
ROLES = {"ignore": ["email", "remark", "other"], "keep_together": "patient", "teacher_only": "lab"}
SICK = {"target": "sick", "per": "site", "per_class": True, "baseline": "today"}
ABOUT, PAGE = About("study"), SimpleNamespace(entry=Entry("s", "s", Path()))


def marked():
    rng, row = np.random.default_rng(0), np.arange(ROWS)
    patient, x = row // VISITS, rng.normal(size=ROWS)

    def with_rare(name, common):
        """One row's cell, that of all of a patient's rows, and one that four patients share."""
        cells = rng.choice(common, ROWS).astype(object)
        cells[0], cells[patient == 1] = f"planted{name} o'one", f"planted{name}patient"
        cells[np.isin(patient, [2, 3, 4, 5])] = f"planted{name}four"
        cells[np.isin(row, VISITS * np.arange(6, 11))] = f"{name} of five"
        return cells

    sick = np.where(rng.logistic(size=ROWS) < 2 * x, "yes", "no")
    return pd.DataFrame(
        {
            "x": x,
            "town": with_rare("town", ["Bern", "Basel"]),
            "ward": with_rare("ward", ["east", "west"]),
            "site": np.where(patient % 2, "north", "south"),
            "email": [f"plantedmail{it % 40}@example.org" for it in row],
            "remark": rng.choice([f"plantednote {it}" for it in range(5)], ROWS),
            "patient": [f"plantedpatient{it}" for it in patient],
            # Two spellings, which a warning names.
            "lab": rng.choice(["plantedlab", "PLANTEDLAB", "plantedother"], ROWS),
            "today": rng.choice(["yes", "no"], ROWS),
            "ticket": [f"plantedticket{it}" for it in row],
            "story": [f"plantedstory number {it} of many words" for it in row],
            "sick": pd.Series(sick).where(patient < 70),
            "other": pd.Series(x + rng.normal(size=ROWS)).where(patient < 70),
        }
    )


def opened(data):
    """A file's bytes, with whatever it packs unpacked."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return b"\n".join(opened(archive.read(name)) for name in archive.namelist())
    # joblib compresses with zlib.
    return pickle.dumps(joblib.load(io.BytesIO(data))) if data[:2] == b"x^" else data


def outputs(study, choice, folder):
    found = {"study": study._repr_html_(), "choice": choice._repr_html_()}
    found |= {"show": study.show(choice)._repr_html_(), "plot": study.plot().to_json()}
    found = {name: text.encode() for name, text in found.items()}
    for suffix in ("html", "zip", *(it for it in FORMATS if not obstacle(model_of(choice)[0], it))):
        # Few rules hold in rare groups, and the paperwork has to keep their names in any case.
        with patch("mol_core.study.choice.require_rules"):
            choice.export(path := folder / f"model.{suffix}")
        found[suffix] = opened(path.read_bytes())
    found["card"] = paperwork(zipfile.ZipFile(folder / "model.zip")).encode()
    return found


def leaks(found):
    """Arrays of NumPy's strings have four bytes to a letter."""
    marks = {name: set(MARK.findall(it.replace(b"\0", b"").lower())) for name, it in found.items()}
    return {name: it for name, it in marks.items() if it}


def held_against(study, *rules, confidence=0.9):
    return study.choice(study.pick().id, rules=rules, confidence=confidence)


def own_estimator():
    columns = make_column_transformer((OneHotEncoder(), ["town", "ward"]), ("passthrough", ["x"]))
    return make_pipeline(columns, LogisticRegression())


@pytest.mark.parametrize("model", ["linear", "trees", own_estimator()], ids=lambda it: str(it)[:6])
def test_no_file_holds_a_rare_cell_or_one_of_an_unused_column(model, tmp_path):
    study = quick(table := marked(), **SICK, **ROLES, model=model, max_models=6)
    assert "plantedlab" in " ".join(study.warnings)
    study.save(tmp_path / "study")
    for each in (study, Study.load(tmp_path / "study", trust=True)):
        found = outputs(each, each.pick(), tmp_path)
        assert leaks(found) == {}
    # The search does see into each file.
    assert all(b"town of five" in found[it] for it in ("card", "joblib", "skops", "zip"))
    assert b"north" in found["html"] and b"To keep them apart" in found["card"]
    rows = pd.concat([table.head(70), table.head(1).assign(town="new", ward="plantednew")])
    expected = predictions(each.pick(), record_of(each).problem.table.head(70))["probability.yes"]
    chances = joblib.load(tmp_path / "model.joblib").predict_proba(rows)[:, 1]
    assert chances[:70] == pytest.approx(expected.to_numpy(), abs=1e-6)


@pytest.fixture(scope="module")
def study():
    return quick(marked(), **SICK | {"per_class": False}, **ROLES, max_models=6)


@pytest.mark.parametrize("confidence", [0.9, None])
@pytest.mark.parametrize(
    "rule",
    [
        "accuracy>=0.6 by town",
        "recall>=0.99 by town",
        "accuracy_gap<=0.5 by ward",
        "accuracy>=0.3 where town=plantedtownfour|plantedtown o'one|Bern",
        "accuracy>=0.1 by patient where patient=plantedpatient1|plantedpatient2",
    ],
)
def test_a_rule_names_no_rare_group(study, rule, confidence, tmp_path):
    choice = held_against(study, rule, confidence=confidence)
    assert "planted" in choice.scores().to_csv() + choice.rules.to_csv()
    found = outputs(study, choice, tmp_path)
    assert leaks(found) == {} and b"(rare " in found["card"]


def test_a_column_that_a_rule_uses_is_named_and_no_number_changes(study, tmp_path):
    view = View().but(
        rule=["accuracy>=0.5 by remark", "accuracy>=0.2 by town"],
        across=["recall by ward"],
        up=["accuracy where town=plantedtownfour"],
        show=["pair"],
    )
    page = html_report(evaluator_of(study), ABOUT, view).encode()
    assert leaks({"html": page}) == {"html": {b"plantednote"}}
    shared, served = (
        getattr(payload_of(evaluator_of(study)), it)(ABOUT, view) for it in ("shared", "front")
    )
    assert "plantedtownfour" in json.dumps(served["rules"])
    for key in ("ids", "keeps", "risks"):
        assert shared[key] == served[key]
    for pair in zip(shared["rules"], served["rules"], strict=True):
        assert all(pair[0][key] == pair[1][key] for key in ("quantity", "stateOf"))
    # Were the rare ones in their places, their neighbors would give them away.
    rare = ["(rare 1)", "(rare 2)", "(rare 3)"]
    assert shared["rules"][1]["groups"] == ["Basel", "Bern", "town of five", *rare]
    scores = assessment_of(held_against(study, "accuracy>=0.2 by town"))
    whole, masked = (
        scores_table(it, ["town"]).set_index("group") for it in (scores, scores.for_sharing())
    )
    for names in (("Bern", "Bern"), ("plantedtownfour", "(rare 3)")):
        np.testing.assert_equal(
            *(it.value[n].values for it, n in zip((whole, masked), names, strict=True))
        )


def test_what_was_said_about_reading_the_files_is_shared_without_their_cells(tmp_path):
    table = marked().assign(patient=45_000 + np.arange(ROWS) // VISITS, weight=1.0)
    table["remark"] = table["remark"].mask(table.index == 0, "plantedmüller")
    text = f"plantedtitle\n{table.to_csv(index=False)}Source: plantedfooter\n"
    (tmp_path / "table.csv").write_text(text, "cp1252")
    test = table.head(200).assign(
        x=lambda it: -it.x, town="plantedtest" + table.index[:200].astype(str)
    )
    objectives = [
        Objective("rare", "sick", rows={"site": "north"}, row_weights="weight"),
        Objective("other", "sick", rows={"site": "south"}),
    ]
    test.loc[3, "site"] = "plantedsite"
    study = quick(tmp_path / "table.csv", objectives=objectives, test=test, **ROLES, max_models=4)
    said = {
        b"plantedtitle",
        b"plantedfooter",
        b"plantedm",
        b"plantedtest",
        b"plantedsite",
        b"45000 in the column",
    }
    assert said <= leaks({"": " ".join(study.warnings).encode()})[""]
    found = outputs(study, study.pick(), tmp_path)
    assert leaks(found) == {}
    details = zipfile.ZipFile(tmp_path / "model.zip").read("DETAILS.md")
    assert details.count(b"\n- ") == len(study.warnings)


def test_the_dates_of_a_column_that_only_orders_the_rows_stay_in_the_study(tmp_path):
    table = groups(labels=120).assign(day=np.tile(pd.date_range("1987-01-01", periods=120), 2))
    for ignore in ([], ["day"]):
        study = quick(table, target="y", per="group", time="day", ignore=ignore, max_models=4)
        found = outputs(study, study.pick(), tmp_path)
        assert all((b"1987-03" in found[it]) != bool(ignore) for it in ("card", "html"))


def numbers_in(data):
    """All that a zip file holds in JSON and in arrays, however deep."""
    archive, found = zipfile.ZipFile(io.BytesIO(data)), []
    for name, part in ((name, archive.read(name)) for name in archive.namelist()):
        if name.endswith((".zip", ".npz")):
            found += numbers_in(part)
        elif name.endswith(".json"):
            found += map(float, re.findall(rb"-?\d+\.\d+(?:e[-+]\d+)?", part))
        elif name.endswith(".npy") and (array := np.load(io.BytesIO(part))).dtype.kind == "f":
            found += array.ravel().tolist()
    return found


@pytest.mark.parametrize("time", ["none", "day"])
def test_a_bundle_holds_no_number_of_a_row_and_no_path(time, tmp_path):
    table = marked().drop(columns=["ticket", "story"]).assign(day=np.arange(ROWS) // 5)
    # One patient's, on each of six visits, and the highest of all.
    table["income"] = np.random.default_rng(0).lognormal(10, 1, ROWS // VISITS).repeat(VISITS)
    table.loc[table.patient == "plantedpatient7", "income"] = 9_876_543.21
    (folder := tmp_path / "plantedfolder").mkdir()
    table.to_parquet(folder / "table.parquet")
    study = quick(folder / "table.parquet", **SICK, **ROLES, time=time, max_models=4)
    assert leaks(outputs(study, study.pick(), tmp_path)) == {}
    data = (tmp_path / "model.zip").read_bytes()
    parts = zipfile.ZipFile(io.BytesIO(zipfile.ZipFile(io.BytesIO(data)).read("decision.zip")))
    assert not [name for name in parts.namelist() if "rows" in name or "probe" in name]
    held, cells = np.array(numbers_in(data)), table[["x", "income", "other"]].stack().dropna()
    # A median is a cell or lies between two. The search does see into the files.
    medians = [part.fill for part in record_of(study).encoder.parts if part.extrapolates]
    assert set(medians) <= set(held)
    assert set(cells) & set(held) <= set(medians)
    assert not np.isclose(held, 9_876_543.21, rtol=0.01).any()


def test_a_bundle_with_rare_groups_gives_the_studys_verdict_or_none(study, tmp_path):
    table = marked()
    for rule, hidden in {"by town": False, "where town=plantedtownfour|Bern": True}.items():
        choice = held_against(study, f"accuracy>=0.5 {rule}", confidence=None)
        outputs(study, choice, tmp_path)
        loaded = Choice.load(tmp_path / "model.zip")
        for rows in (table.drop(columns="sick"), table, table.assign(x=-table["x"])):
            own, other = choice.check(rows), loaded.check(rows)
            # Only new labels for the unnamed rows would need the study.
            open_ = hidden and "sick" in rows and own["verdict"][0] == "holds"
            assert other["verdict"][0] == ("cannot be judged" if open_ else own["verdict"][0])
        if not hidden:
            judged = [each[each["state"] != ""].reset_index(drop=True) for each in (own, other)]
            pd.testing.assert_frame_equal(*judged)
    assert "check with the study" in " ".join(Use(loaded).check(table).notes)


def test_a_bundle_holds_no_estimator_that_was_fitted_before(tmp_path):
    table = marked()
    fitted = own_estimator().fit(table, table["today"])
    study = quick(table, **SICK, **ROLES, model=fitted, max_models=4)
    assert leaks(outputs(study, study.pick(), tmp_path)) == {}


def test_a_word_of_one_case_is_in_no_vocabulary(tmp_path):
    table = reviews().assign(author=np.arange(500) // 10).drop(columns="stars")
    table.loc[table.author == 0, "text"] += " plantedname"
    keywords = {"target": "mood", "per_class": True, "free_text": "text", "max_models": 4}
    for key, expected in ((None, {"joblib", "skops", "zip"}), ("author", set())):
        study = quick(table, **keywords, keep_together=key)
        assert leaks(outputs(study, study.pick(), tmp_path)).keys() - {"html", "show"} == expected


def test_a_stored_model_keeps_its_rare_categories_and_its_papers_do_not(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("mol_core.problem.holding_out.cases.FEWEST_CASES", 1)
        table = marked().drop(columns=["x", "ward", "today"])
        quick(table, target="sick", per="site", **ROLES, max_models=4).save(tmp_path / "study")
    study = Study.load(tmp_path / "study")
    found = outputs(study, study.pick(), tmp_path)
    assert leaks(found).keys() == {*FORMATS, "zip"}
    assert b"town=(rare 1)" in found["card"] and b"town of five" in found["html"]


@pytest.mark.parametrize("model", ["linear", "smooth", own_estimator()], ids=lambda it: str(it)[:6])
def test_a_column_of_rare_cells_alone_teaches_nothing_and_says_so(model, tmp_path):
    table = marked().assign(town=lambda it: "plantedtown" + it.patient, ward="east")
    study = quick(table, **SICK, **ROLES, model=model, max_models=4)
    assert "knows only the 0 that at least 5 cases share" in " ".join(study.warnings)
    assert leaks(outputs(study, study.pick(), tmp_path)) == {}


@pytest.mark.parametrize(
    ("rows", "labels", "key", "shared"),
    [(6, 1, None, False), (41, 1, None, True), (5, 5, None, True), (60, 5, "one", False)],
)
def test_copies_are_one_case_unless_their_number_or_labels_say_otherwise(rows, labels, key, shared):
    table = pd.DataFrame({"color": "red", "y": np.arange(rows) % labels, "one": 1})
    cases = find_cases(table[["color"]], table[["y"]], None, key and table[key])
    assert list(shared_cells(table["color"], cases)) == ["red"] * shared


@pytest.mark.parametrize("suffix", [*FORMATS, "zip"])
def test_a_model_that_holds_rows_is_exported_only_on_request(suffix, tmp_path, capsys):
    study, path = Study.load(FORMAT_1 / "study"), tmp_path / f"model.{suffix}"
    with pytest.raises(InputError, match=r"training rows.*Learn it again.*allow_rows=True"):
        study.pick().export(path)
    command = ["export", str(FORMAT_1 / "study"), "--out", str(path)]
    assert main(command) == 2 and "--allow-rows" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
    refusals = {it["key"]: it["refusal"] for it in downloads.menu(evaluator_of(study).store)}
    assert "--allow-rows" in refusals[suffix] and refusals["html"] is refusals["csv"] is None
    with pytest.raises(InputError, match="training rows"):
        downloads.file(suffix, PAGE, View(), assessment_of(study.pick()))

    assert main([*command, "--allow-rows"]) == 0 and path.exists()
    study.pick().export(tmp_path / "page.html")
    assert main(["predict", str(FORMAT_1 / "study"), str(FORMAT_1 / "simulated.csv")]) == 0
