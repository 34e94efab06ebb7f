"""Each format predicts what the study does, in a process that cannot import this package."""

import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from mol_core import InputError, Study
from mol_core.deciding.checking.new_rows import open_for
from mol_core.export import onnx_file
from mol_core.export.formats import FORMATS, obstacle
from mol_core.study.study import record_of
from tests.choices import model_of, predictions
from tests.simulations import quick

ROWS = 150
COLOR, SIZE = "<b>x</b> a,b=c", "prediction"
FEATURES = ["x", SIZE, COLOR, "member", "day"]
TARGETS = {
    "identity": {"target": "amount"},
    "log": {"target": "count", "loss": "poisson"},
    "logit": {"target": "sick"},
    "softmax": {"target": "grade"},
}
CLASSES = ("linear", "polynomial", "smooth", "trees")
BUILT_IN = [f"{model}-{link}" for model in CLASSES for link in TARGETS]
OWN = ["own-encoded", "own-columns", "own-cutoff"]
CASES = [(name, suffix) for name in (*BUILT_IN, "cutoff") for suffix in ("joblib", "onnx")]
# skops holds joblib's pipeline and is slow, so it gets each class and each link once.
CASES += [(name, "skops") for name in (*BUILT_IN[3:13:3], "cutoff")]
CASES += [(name, suffix) for name in OWN for suffix in ("joblib", "skops")]

STRANGER = """
import pickle, sys
from pathlib import Path

sys.modules["mol_core"] = None
import joblib, numpy as np, onnxruntime, pandas as pd, skops.io

def tensor(cells, kind):
    if kind == "tensor(string)":
        return cells.astype("str").to_numpy(object, na_value="")
    if cells.name == "day":
        cells = (pd.to_datetime(cells) - pd.Timestamp(0)).dt.total_seconds()
    return cells.astype("Float64").to_numpy(float, na_value=np.nan)

def load(path):
    if path.suffix == ".onnx":
        session = onnxruntime.InferenceSession(path)
        return lambda rows: session.run(None, {
            i.name: tensor(rows[i.name.removeprefix("input.")], i.type)
            for i in session.get_inputs()
        })
    if path.suffix == ".skops":
        results[path.name, "trusted"] = skops.io.get_untrusted_types(file=path)
        model = skops.io.load(path, trusted=results[path.name, "trusted"])
    else:
        model = joblib.load(path)
    calls = [name for name in ("predict", "predict_proba") if hasattr(model, name)]
    return lambda rows: [getattr(model, name)(rows) for name in calls]

tables, results = pd.read_pickle("tables.pickle"), {}
for path in Path("models").iterdir():
    try:
        predict = load(path)
        results[path.name] = {name: predict(rows) for name, rows in tables.items()}
    except Exception as error:
        results[path.name] = repr(error)
Path("results.pickle").write_bytes(pickle.dumps(results))
"""


def simulated(seed):
    rng = np.random.default_rng(seed)
    x, size = rng.normal(size=(2, ROWS))
    site, color = rng.integers(2, size=ROWS), rng.integers(3, size=ROWS)
    hours = rng.integers(24 * 800, size=ROWS)
    signal = np.sin(2 * x) + size * (2 * site - 1) + color / 2 + 0.3 * rng.normal(size=ROWS)
    return pd.DataFrame(
        {
            "x": x,
            SIZE: np.where(rng.random(ROWS) < 0.1, np.nan, size),
            COLOR: np.array(["=1+1", "None", "grün"])[color],
            "member": rng.random(ROWS) < 0.5,
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(hours, "h"),
            "site": np.array(["north", "south"])[site],
            "amount": 1e6 + 100 * signal,
            "count": rng.poisson(np.exp(signal / 2)),
            "sick": signal > 0.5,
            "grade": np.array(["../x", "b", "c"])[np.digitize(signal, [0, 1])],
        }
    )


def new_tables():
    fresh = simulated(1)
    gaps = fresh[FEATURES].head(10).astype({"member": "boolean"})
    odd = fresh.iloc[[5, 3, 3]].assign(**{COLOR: ["new", "grün", "new"]}, x=[1e9, -40, 0])
    blanks = [dict.fromkeys(FEATURES, blank) for blank in (None, np.nan, pd.NA)]
    return {
        "fresh": fresh,
        "reordered, unseen, far out": odd[FEATURES[::-1]].astype({"day": "str", COLOR: "category"}),
        "gaps in nullable types": gaps.mask(np.eye(10, 5, dtype=bool)).convert_dtypes(),
        "every kind of gap": pd.DataFrame(blanks, dtype=object),
        "one empty row": pd.DataFrame(blanks[1:2]),
    }


@cache
def study_of(model, link):
    if model == "boosting":
        model = HistGradientBoostingClassifier(max_iter=3)
    elif model == "columns":
        columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), [COLOR]))
        model = make_pipeline(columns, Ridge())
    others = [each["target"] for name, each in TARGETS.items() if name != link]
    # The built-in classes are cross-validated, and the user's own are measured on a test table.
    test = None if isinstance(model, str) else simulated(2)
    keywords = {"per": "site", "ignore": others, "max_models": 8, "test": test}
    return quick(simulated(0), **TARGETS[link], model=model, **keywords)


def chosen(name):
    special = {"cutoff": "trees-logit", "own-columns": "columns-identity"}
    study = study_of(*special.get(name, "boosting-logit" if name in OWN else name).split("-"))
    return study, study.at_cutoff(0.3) if name.endswith("cutoff") else study.pick({"north": 1})


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    (folder / "models").mkdir()
    for name, suffix in CASES:
        chosen(name)[1].export(folder / "models" / f"{name}.{suffix}")
    pd.to_pickle(new_tables(), folder / "tables.pickle")
    command = [sys.executable, "-W", "error::UserWarning", "-c", STRANGER]
    subprocess.run(command, cwd=folder, check=True)
    return pickle.loads((folder / "results.pickle").read_bytes())


@cache
def by_the_study(name):
    study, choice = chosen(name)
    return {
        table: predictions(choice, open_for(record_of(study), rows).frame())
        for table, rows in new_tables().items()
    }


@pytest.mark.parametrize(("name", "suffix"), CASES)
def test_the_file_predicts_what_the_study_does(results, name, suffix):
    outputs = results[f"{name}.{suffix}"]
    assert isinstance(outputs, dict), outputs
    for table, expected in by_the_study(name).items():
        if expected.shape[1] == 1:
            np.testing.assert_allclose(outputs[table][0], expected["prediction"], rtol=1e-8)
        else:
            assert outputs[table][0].tolist() == expected["prediction"].tolist(), table
            np.testing.assert_allclose(outputs[table][1], expected.iloc[:, 1:], atol=1e-7)


def test_a_cutoff_changes_the_class_and_not_the_probability(results):
    named, chances = results["cutoff.joblib"]["fresh"]
    assert named.tolist() == (chances[:, 1] >= 0.3).tolist() != (chances[:, 1] >= 0.5).tolist()


def test_skops_asks_no_trust_in_anything_that_can_call_other_code(results):
    asked = {kind for name in BUILT_IN[3:13:3] for kind in results[f"{name}.skops", "trusted"]}
    assert {kind.partition(".")[0] for kind in asked} <= {"numpy", "pandas", "scipy", "sklearn"}


def test_a_saved_study_exports_the_same_model(tmp_path):
    study, choice = chosen("trees-softmax")
    study.save(tmp_path / "study")
    again, rows = Study.load(tmp_path / "study").choice(choice.id), simulated(1)
    assert (again.pipeline.predict_proba(rows) == choice.pipeline.predict_proba(rows)).all()


def test_a_lacking_column_or_a_word_among_numbers_raises():
    pipeline, rows = chosen("linear-identity")[1].pipeline, simulated(1)
    with pytest.raises(ValueError, match="member"):
        pipeline.predict(rows.drop(columns="member"))
    with pytest.raises(ValueError, match="1,5"):
        pipeline.predict(rows.assign(x="1,5"))


def test_a_format_that_cannot_hold_the_model_says_so_and_overwrites_nothing(tmp_path):
    choice = chosen("own-columns")[1]
    assert [suffix for suffix in FORMATS if obstacle(model_of(choice)[0], suffix)] == ["onnx"]
    for name in ("model.onnx", "model.pkl"):
        (tmp_path / name).write_text("earlier")
        with pytest.raises(InputError, match=r"\.joblib"):
            choice.export(tmp_path / name)
        assert (tmp_path / name).read_text() == "earlier"


def test_an_onnx_file_that_predicts_differently_is_refused(tmp_path, monkeypatch):
    build = onnx_file.build_graph
    monkeypatch.setattr(onnx_file, "build_graph", lambda r, f, b, *c: build(r, f, 2 * b, *c))
    with pytest.raises(InputError, match="predicts differently"):
        chosen("linear-identity")[1].export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("place", ["absent/model.joblib", "folder.joblib"])
def test_a_place_that_cannot_be_written_is_named_and_nothing_is_left(tmp_path, place):
    (tmp_path / "folder.joblib").mkdir()
    with pytest.raises(InputError, match="Could not write"):
        chosen("linear-identity")[1].export(tmp_path / place)
    assert [path.name for path in tmp_path.iterdir()] == ["folder.joblib"]
