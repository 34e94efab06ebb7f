"""Cells that differ only in letter case or spaces, from learning to each export."""

import io

import joblib
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from mol_core import Objective, Study
from mol_core.analysis.preview import open_preview
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.study.choice import to_bytes
from mol_core.study.study import record_of
from mol_core.tables import limits
from mol_core.tables.columns import ReadOptions
from tests.choices import bundle, paperwork
from tests.simulations import quick

pytestmark = pytest.mark.filterwarnings("ignore:The (model|column) ")

TOWNS = ["New York", "Gießen", "Diyarbakır", "Βόλος", "a.b (c)", "Nan"]  # noqa: RUF001
SITES = ["North Wing", "South"]


def tidy(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    town, site, x = rng.integers(len(TOWNS), size=rows), np.arange(rows) % 2, rng.normal(size=rows)
    ill = rng.logistic(size=rows) < x * (1 + site) + town - 2.5
    return pd.DataFrame(
        {
            "town": np.array(TOWNS)[town],
            "x": x,
            "site": np.array(SITES)[site],
            "ward": rng.choice(["East", "West"], rows),
            "patient": [f"Patient {row // 4}" for row in range(rows)],
            "y": np.where(ill, "Yes", "No"),
        }
    )


def sloppy(table, every=4):
    """One row in so many is spelled otherwise, the first among them."""
    table = table.copy()
    for name in table.select_dtypes("str"):
        cells = table[name].iloc[::every]
        table.loc[cells.index, name] = [
            "nAn" if cell == "Nan" else cell.upper() if at % 2 else cell.swapcase().replace(" ", "")
            for at, cell in enumerate(cells)
        ]
    return table


ROLES = {"target": "y", "per": "site", "ignore": ["ward"], "keep_together": "patient"}


def learned(table, **keywords):
    return quick(table, **ROLES | {"max_models": 6} | keywords)


@pytest.fixture(scope="module")
def study():
    return learned(sloppy(tidy()))


def test_a_sloppy_table_gives_the_study_of_the_tidy_one(study):
    expected = learned(tidy())
    assert study.names == tuple(SITES)
    pd.testing.assert_frame_equal(record_of(study).problem.table, tidy())
    pd.testing.assert_frame_equal(study.front, expected.front)
    pd.testing.assert_frame_equal(study.pick().scores("ward"), expected.pick().scores("ward"))


@pytest.mark.parametrize("role", ["test", "unlabeled"])
def test_a_second_table_takes_the_spellings_of_the_first(role):
    second = tidy(600, seed=1).assign(patient="Other")
    found = prepare(Recipe(tidy(), "y", "site", **{role: sloppy(second, every=1)}))
    names = ["town", "site", "ward", "y"]
    expected = pd.concat([tidy(), second], ignore_index=True)
    pd.testing.assert_frame_equal(found.problem.table[names], expected[names])


def test_spellings_that_only_later_chunks_have_are_one_group(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "CHUNK_ROWS", 20)
    table = tidy().sort_values("site", ignore_index=True).drop(columns="patient")
    # A whole chunk has the rarer spelling, and it comes first.
    table.loc[200:239, "site"] = "SOUTH"
    table.to_csv(path := tmp_path / "table.csv", index=False)
    found = prepare(Recipe(path, "y", "site"))
    assert [objective.name for objective in found.problem.objectives] == SITES
    assert list(found.pool.whole.counts) == [200, 200]
    assert len(open_preview(path, ReadOptions()).values("site")) == 2


def test_a_users_words_find_the_category_in_any_case(study):
    model, words = study.pick().id, "recall>=0.1 of {} where ward={}"
    typed, exact = (
        study.choice(model, rules=words.format(*cells), confidence=None)
        for cells in (("YES", "east"), ("Yes", "East"))
    )
    assert typed.rules[["value", "cases"]].equals(exact.rules[["value", "cases"]])
    assert "ward=east" in paperwork(bundle(typed))
    objectives = [Objective(name, "y", rows={"site": name}) for name in ("northwing", "SOUTH")]
    problem = prepare(Recipe(sloppy(tidy()), objectives=objectives)).problem
    assert list((problem.task_weights > 0).sum(axis=0)) == [200, 200]


def test_two_targets_have_one_set_of_classes():
    table = tidy().assign(other=tidy(seed=1)["y"].str.lower())
    assert prepare(Recipe(table, ["y", "other"])).problem.classes == ("No", "Yes")


def test_a_check_reads_spellings_that_training_never_saw(study):
    rows = tidy(seed=2)
    spaced = rows.assign(site=rows["site"].str.replace(" ", "  "), y=rows["y"].str.lower())
    choice = study.pick()
    pd.testing.assert_frame_equal(choice.check(sloppy(spaced)), choice.check(rows))


# Each cell, and the town that it means. NAN and nan are spellings of an empty cell.
CELLS = {
    **{town: town for town in TOWNS},
    **dict.fromkeys(["new york", " NEW  YORK\t", "newyork", "new\xa0york"], "New York"),
    **dict.fromkeys(["GIESSEN", "gießen", "Giessen"], "Gießen"),
    "DIYARBAKIR": TOWNS[2],
    TOWNS[3].upper(): TOWNS[3],
    "A.B(C)": "a.b (c)",
    "naN": "Nan",
    **dict.fromkeys(["axb (c)", "York", "New Yorker", "NAN", " nan ", ""], "Nowhere"),
}


def by_onnx(choice, rows):
    data = to_bytes(choice, "onnx")
    onnx.checker.check_model(data, full_check=True)
    inputs = {"town": rows["town"].to_numpy(object), "x": rows["x"].to_numpy()}
    return onnxruntime.InferenceSession(data).run(None, inputs)[-1]


@pytest.mark.parametrize("model", ["linear", "smooth"])
def test_the_study_and_each_export_give_a_cell_one_meaning(model, tmp_path):
    learned(tidy(), model=model).save(tmp_path / "study")
    choice = Study.load(tmp_path / "study").pick()
    rows, meant = (pd.DataFrame({"town": list(own), "x": 0.5}) for own in (CELLS, CELLS.values()))
    expected = choice.pipeline.predict_proba(meant)
    assert len(np.unique(expected[:, 1].round(9))) == len(TOWNS) + 1
    assert choice.predict(rows).iloc[:, 1:].to_numpy() == pytest.approx(expected)
    assert by_onnx(choice, rows) == pytest.approx(expected)
    pipeline = joblib.load(io.BytesIO(to_bytes(choice, "joblib")))
    assert pipeline.predict_proba(rows) == pytest.approx(expected)
    for at in range(len(rows)):
        assert pipeline.predict_proba(rows[at : at + 1])[0] == pytest.approx(expected[at])


def test_onnx_reads_many_long_categories(capfd):
    letters = np.random.default_rng(0).choice(list("abcdef gh"), (200, 250))
    table = tidy(1200).assign(town=["".join(own) for own in letters] * 6)
    choice, rows = learned(table).pick(), table[:200]
    assert by_onnx(choice, sloppy(rows, 1)) == pytest.approx(choice.pipeline.predict_proba(rows))
    assert "out of memory" not in capfd.readouterr().err


@pytest.mark.parametrize("towns", [TOWNS, [f"Town {number}" for number in range(230)]], ids=len)
def test_an_own_estimator_gets_the_names_that_it_learned(towns):
    town = np.arange(6 * 230) % len(towns)
    table = tidy(len(town)).assign(town=np.array(towns)[town], y=town % 7 * 1.0)
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]))
    model = make_pipeline(columns, Ridge())
    choice = learned(table, model=model, max_models=3, keep_together="x", ignore="patient").pick()
    data = to_bytes(choice, "skops")
    pipeline = skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
    rows = table.head(len(towns))
    expected = pipeline[-1].predict(rows)
    assert pipeline.predict(sloppy(rows, every=1)) == pytest.approx(expected)
    assert choice.predict(sloppy(rows, every=1))["prediction"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cells", "options"), [(["a", "A", "b"], {}), (["Bern", "BERN", "Basel"], {"text": ["town"]})]
)
def test_codes_and_text_columns_stay_apart_in_each_export(cells, options):
    table = tidy()
    table["town"] = np.array(cells)[table["town"].map(TOWNS.index) // 2]
    choice = learned(table, **options).pick()
    rows = pd.DataFrame({"town": [*cells, cells[2].upper()], "x": 0.5})
    expected = choice.predict(rows).iloc[:, 1:].to_numpy()
    assert len(np.unique(expected[:, 1].round(9))) == 4
    assert choice.pipeline.predict_proba(rows) == pytest.approx(expected)
    assert by_onnx(choice, rows) == pytest.approx(expected)


def test_a_study_without_the_key_goes_on_telling_case_apart(tmp_path):
    study = learned(tidy())
    for column in record_of(study).archive.get("study.json")["columns"]:
        column.pop("any_case", None)
    study.save(tmp_path / "study")
    choice = Study.load(tmp_path / "study").pick()
    rows = pd.DataFrame({"town": ["New York", "new york", "Nowhere"], "x": 0.5})
    for scores in (
        choice.predict(rows).iloc[:, 1:].to_numpy(),
        choice.pipeline.predict_proba(rows),
        by_onnx(choice, rows),
    ):
        assert scores[0, 1] != scores[1, 1] == scores[2, 1]
