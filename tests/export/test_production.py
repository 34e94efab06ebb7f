"""An export among the tools of a team: refits, names, MLflow, permissions and privacy."""

import io
import os
import re
import stat
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from lightgbm import LGBMRegressor
from scipy import special
from scipy.spatial.distance import cdist
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from benchmarks.internals import store_of
from mol_core import InputError, Study
from mol_core.export import formats
from mol_core.learning.features.landmarks import centers
from mol_core.study.choice import to_bytes
from mol_core.study.study import record_of
from tests.export.test_export import BUILT_IN, COLOR, OWN, SIZE, TARGETS, chosen, simulated
from tests.simulations import groups, quick

DOCS = (Path(__file__).parents[2] / "docs" / "export.md").read_text("utf-8")


@pytest.mark.parametrize("name", ["linear-logit", "trees-identity", "cutoff", "own-encoded"])
def test_a_refit_raises_and_leaves_the_model_as_it_was(name):
    pipeline, rows = chosen(name)[1].pipeline, simulated(1)
    before = pipeline.predict(rows)
    with pytest.raises(ValueError, match="a refit would lose"):
        cross_val_score(pipeline, rows, rows["sick"], cv=2)
    with pytest.raises(ValueError, match=r"^`fit` was called on an exported model"):
        pipeline.fit(rows, rows["sick"])
    assert (pipeline.predict(rows) == before).all()
    assert (FrozenEstimator(pipeline).fit(rows, before).predict(rows) == before).all()


@pytest.mark.parametrize("name", [*BUILT_IN, "cutoff", *OWN])
def test_every_feature_has_a_name_of_its_own(name):
    pipeline, rows = joblib.load(io.BytesIO(to_bytes(chosen(name)[1], "joblib"))), simulated(1)
    names = pipeline[:-1].get_feature_names_out().tolist()
    features = pd.DataFrame(np.asarray(pipeline[:-1].transform(rows)), columns=names)
    assert len(set(names)) == len(names)
    assert np.corrcoef(features["x"].astype(float), rows["x"])[0, 1] == pytest.approx(1)
    if name != "own-columns":
        assert (features[f"{COLOR}=grün"] == (rows[COLOR] == "grün")).all()
        assert (features[f"{SIZE} is missing"] == rows[SIZE].isna()).all()
    if name not in OWN:
        assert pipeline[-1].coef_.shape[-1] == len(names)


@pytest.mark.parametrize("link", TARGETS)
def test_the_cards_coefficients_give_the_prediction_from_the_raw_columns(tmp_path, link):
    choice, rows = chosen(f"linear-{link}")[1], simulated(1).dropna()
    choice.export(tmp_path / "model.zip")
    card = zipfile.ZipFile(tmp_path / "model.zip").read("DETAILS.md").decode()
    lines = re.findall(r"^\| (.+) \|$", card.split("## Coefficients")[1].split("##")[0], re.M)[2:]
    days = (rows["day"] - pd.Timestamp(0)) / pd.Timedelta(days=1)
    values = {"Intercept": 1, "day, in days since 1970": days, f"{SIZE} is missing": 0, **rows}
    values |= {f"{COLOR}={it}": rows[COLOR] == it for it in set(rows[COLOR])}
    for cycle, length in {"day": 1, "week": 7, "year": 365.2425}.items():
        for name, wave in {"sine": np.sin, "cosine": np.cos}.items():
            values[f"day: {name} of the {cycle}"] = wave(2 * np.pi * days / length)
    raw = sum(
        np.outer(np.ones(len(rows)) * values[name.replace("`", "")], np.array(each, dtype=float))
        for name, *each in (line.split(" | ") for line in lines)
    )
    pipeline = choice.pipeline
    found, expected = {
        "identity": lambda: (raw[:, 0], pipeline.predict(rows)),
        "log": lambda: (np.exp(raw[:, 0]), pipeline.predict(rows)),
        "logit": lambda: (special.expit(raw[:, 0]), pipeline.predict_proba(rows)[:, 1]),
        "softmax": lambda: (special.softmax(raw, axis=1), pipeline.predict_proba(rows)),
    }[link]()
    assert found == pytest.approx(expected, abs=1e-3 * np.ptp(expected))


@pytest.mark.parametrize("method", ["pseudo-label", "supervised"])
@pytest.mark.parametrize("model", ["smooth", "trees"])
def test_no_landmark_is_a_row_even_if_rows_come_in_copies(model, method):
    table = pd.concat([groups()] * 5, ignore_index=True)
    study = quick(table, target="y", per="group", model=model, method=method, max_models=2)
    kernel, record = store_of(study).feature_map().kernel, record_of(study)
    rows = np.arcsinh(record.encoder.transform(record.problem.table)) * kernel.stretch
    assert cdist(kernel.landmarks, rows).min() > 1e-4


def test_a_landmark_is_the_mean_of_five_units_and_no_row_serves_twice():
    # On the kernel's scale each row is an axis, so a mean shows which rows are in it.
    unit, rng = np.arange(60) // 3, np.random.default_rng(0)
    shares = np.arcsinh(centers(np.sinh(np.eye(60)), unit, np.ones(60), 8, rng))
    assert shares[shares > 0] == pytest.approx(np.full(40, 1 / 5))
    assert (shares > 0).sum(axis=0).max() == 1
    assert [len(set(unit[it > 0])) for it in shares] == [5] * 8


@pytest.mark.parametrize("name", [*BUILT_IN[3:13:3], "cutoff"])
def test_skops_asks_only_for_the_types_that_the_docs_list(name):
    asked = skops.io.get_untrusted_types(data=to_bytes(chosen(name)[1], "skops"))
    assert [it for it in asked if f"{it.rpartition('.')[2]}`" not in DOCS] == []
    # Among several classes, a trade-off needs a `predict` of its own.
    assert len(set(asked) - {"sklearn.pipeline.Pipeline.predict"}) <= 13


def test_the_docs_recipe_for_mlflow_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    choice, rows = chosen("cutoff")[1], simulated(1)
    choice.export("model.skops")
    exec(re.search(r"## MLflow.*?```python\n(.*?)```", DOCS, re.S)[1], {})
    import mlflow.pyfunc

    assert (mlflow.pyfunc.load_model("model").predict(rows) == choice.pipeline.predict(rows)).all()


def inner_function():
    def groups(rows):
        return rows

    return groups


@pytest.mark.parametrize("function", [lambda rows: rows, inner_function()])
def test_an_estimator_that_would_not_load_again_is_refused_and_nothing_is_lost(tmp_path, function):
    earlier = quick(groups(), target="y", per="group", max_models=2)
    earlier.save(tmp_path / "study")
    columns = make_column_transformer((FunctionTransformer(function), [0]))
    study = quick(groups(), target="y", per="group", model=make_pipeline(columns, Ridge()), jobs=1)
    for name in ("model.joblib", "model.skops", "model.zip"):
        with pytest.raises(InputError, match="top level of a module"):
            study.pick().export(tmp_path / name)
    with pytest.raises(InputError, match="top level of a module"):
        study.save(tmp_path / "study")
    assert os.listdir(tmp_path) == ["study"]
    assert Study.load(tmp_path / "study").front.equals(earlier.front)
    assert np.isfinite(study.pick().pipeline.predict(groups())).all()


def test_a_file_that_loads_as_another_model_is_refused(tmp_path, monkeypatch):
    study, choice = chosen("linear-identity")
    other = study.pick({"south": 1}).pipeline
    monkeypatch.setattr(formats, "dumped", lambda *_: (b"", other))
    with pytest.raises(InputError, match="predicts differently"):
        choice.export(tmp_path / "model.skops")


@pytest.mark.parametrize("role", ["model", "teacher"])
def test_any_error_of_an_own_estimator_is_one_of_ours(role):
    table = groups().assign(**{"dose [mg]": np.arange(240) % 7})
    with pytest.raises(InputError, match=rf"LGBMRegressor failed as the {role} .*feature name"):
        quick(table, target="y", per="group", jobs=1, **{role: LGBMRegressor(verbose=-1)})


@pytest.mark.parametrize("suffix", ["joblib", "zip"])
def test_an_export_keeps_the_mode_and_follows_a_link(tmp_path, suffix):
    target, link = tmp_path / "v1", tmp_path / f"current.{suffix}"
    target.write_text("earlier")
    target.chmod(0o600)
    link.symlink_to("v1")
    chosen("linear-identity")[1].export(link)
    assert link.is_symlink() and target.read_bytes() != b"earlier"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_an_export_does_not_replace_what_is_no_plain_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "model.joblib")
    with pytest.raises(InputError, match="not a plain file"):
        chosen("linear-identity")[1].export(pipe)
    assert pipe.is_fifo()
