"""Where pseudo-labels measure clearly worse, a study is the one that the labels alone give."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor

from mol_core import Study
from mol_core.analysis.advice.advice import advise
from mol_core.learning.execution import Execution
from mol_core.study.study import record_of
from tests.simulations import FEATURES, groups, quick

KEYS = {"target": "y", "per": "group", "max_models": 6}
NOTE = "uses the labels alone"


def bowl(labels=150, rows=400, draw=0):
    """No line comes near it, so a linear teacher misleads a smooth model."""
    rng = np.random.default_rng(draw)
    x, z, noise = rng.normal(size=(3, rows))
    y = x**2 + z * np.resize([0.2, -0.2], rows) + 0.2 * noise
    table = pd.DataFrame({"x": x, "z": z, "group": np.resize(["a", "b"], rows), "y": y})
    return table.assign(y=table["y"].where(table.index < labels))


@pytest.fixture(scope="module")
def fallen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fallen") / "s"
    quick(bowl(), model="smooth", **KEYS).save(folder)
    return Study.load(folder)


def test_the_better_model_is_shipped_and_a_note_says_which(fallen):
    fresh = bowl(2000, 2000, draw=1)
    forced = quick(bowl(), model="smooth", method="pseudo-label", **KEYS)
    ours, taught = (
        ((study.pick().pipeline.predict(fresh) - fresh["y"]) ** 2).mean()
        for study in (fallen, forced)
    )
    assert ours < taught / 3
    (note,) = [warning for warning in fallen.warnings if "labels alone" in warning]
    assert NOTE in note and note.severity == "note"
    assert "learned from the labels alone" in fallen.verdict


def test_it_is_the_supervised_study_in_all_that_follows(fallen, tmp_path):
    plain = quick(bowl(), model="smooth", method="supervised", **KEYS)
    pd.testing.assert_frame_equal(fallen.front, plain.front)
    ours, theirs = (each.pick({"a": 0.37, "b": 0.63}, exact=True) for each in (fallen, plain))
    assert ours.measured.to_numpy() == pytest.approx(theirs.measured)
    ours, theirs = (each.pick(rules="rmse<=1.5") for each in (fallen, plain))
    assert ours.id == theirs.id
    ours.export(tmp_path / "m.zip")
    with zipfile.ZipFile(tmp_path / "m.zip") as bundle:
        text = "".join(bundle.read(n).decode() for n in bundle.namelist() if n.endswith(".md"))
        assert "method" not in bundle.read("recipe.toml").decode()
    assert NOTE in text and "the training labels themselves" in text
    assert "teachers were made of" not in text


def test_advice_refits_what_was_shipped(fallen):
    advice = advise(record_of(fallen))
    assert set(advice.curves["varied"]) == {"labels"}
    today = advice.curves.query("share == 1 and objective == 'a'")["risk"].item()
    assert today == pytest.approx(fallen.pick().measured["a"], rel=0.5)


@pytest.mark.parametrize(
    "table, keywords",
    [
        (groups(1, 200, 300, classes=2), {"per_class": True, "teacher": DummyClassifier()}),
        (groups(1, 200, 300), {"per_side": True, "teacher": DummyRegressor()}),
        (bowl(), {"per": "group", "model": "smooth", "test": bowl(200, 200, draw=1)}),
        (bowl(400).assign(day=range(400)), {"per": "group", "model": "smooth", "time": "day"}),
    ],
    ids=["classes", "sides", "test table", "time"],
)
def test_every_kind_of_study_falls_back(table, keywords):
    shares = []
    study = quick(
        table, target="y", max_models=6, progress=lambda _, done: shares.append(done), **keywords
    )
    assert not record_of(study).taught and any(NOTE in warning for warning in study.warnings)
    assert shares == sorted(shares)


def test_ordinary_studies_keep_their_teachers_and_are_seldom_learned_twice(monkeypatch):
    runs, run = [], Execution.run
    monkeypatch.setattr(Execution, "run", lambda self: runs.append(self) or run(self))
    assert all(record_of(quick(groups(seed=seed), **KEYS)).taught for seed in range(10))
    assert len(runs) <= 11


def test_a_fitted_teacher_is_kept_with_a_warning():
    table = groups(labels=100)
    teacher = DummyRegressor().fit(table[FEATURES], table["x0"])
    study = quick(table.assign(y=table["y"] + 5 * table["x0"]), teacher=teacher, **KEYS)
    assert record_of(study).taught and "labels alone" in study.warnings[0]
    assert "Drop `teacher=`" in study.warnings[0]
