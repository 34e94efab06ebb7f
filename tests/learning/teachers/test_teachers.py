from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge

from mol_core.learning.setup import set_up
from mol_core.learning.teachers import ridge, trees
from mol_core.learning.teachers.blend import fit_blend
from mol_core.learning.teachers.data import TeacherData
from mol_core.problem.divergences import divergence
from mol_core.problem.links import per_output
from mol_core.problem.losses import loss_named
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe

ADULT = Path(__file__).parents[4] / "shared/data/adult.csv.gz"
SQUARE = divergence(loss_named("square"))


def data_of(x, label, loss=SQUARE, unit=None, task=None):
    task = np.zeros(len(x), dtype=int) if task is None else task
    unit = np.arange(len(x)) if unit is None else unit
    return TeacherData(
        x, label.reshape(len(x), -1), np.ones(len(x)), unit, task, task.max() + 1, loss
    )


def fitted_at(monkeypatch, penalty_rows, data):
    monkeypatch.setattr(ridge, "PENALTY_ROWS", np.array([penalty_rows]))
    monkeypatch.setattr(ridge, "POLISH_STEPS", 40)
    return ridge.fit_ridge(np.c_[np.ones(len(data)), data.encoded], data)


@pytest.mark.parametrize("columns", [2, 60])
def test_held_out_predictions_are_refits_without_the_unit(monkeypatch, columns):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, columns)), rng.normal(size=30)
    unit = np.repeat(np.arange(12), [1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 6, 7])
    fitted = fitted_at(monkeypatch, 2.0, data_of(x, y, unit=unit))
    for number in range(12):
        refit = Ridge(2.0).fit(x[unit != number], y[unit != number]).predict(x[unit == number])
        assert fitted.held_out[unit == number, 0] == pytest.approx(refit, abs=1e-6)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_linear_teachers_are_scikit_learns(monkeypatch, classes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    y = np.digitize(x[:, 0] + rng.normal(size=200), [0, 1][: classes - 1] if classes else [0, 1, 2])
    loss = divergence(loss_named("log" if classes else "poisson"), classes)
    data = data_of(x, per_output(np.eye(classes)[y]) if classes else 1.0 * y, loss)
    penalty = 3 * loss.information(data.mean).mean()
    if classes:
        peer = LogisticRegression(C=1 / penalty, tol=1e-10, max_iter=1000)
    else:
        peer = PoissonRegressor(alpha=penalty / 400, tol=1e-10)
    ours = fitted_at(monkeypatch, 3.0, data).coefficients[1:]
    assert ours.T == pytest.approx(np.atleast_2d(peer.fit(x, y).coef_), abs=1e-4)


def taught(truth, seed, rows=200, tasks=1):
    """The teacher's shares, and its squared distance from the truth with and without `auto`."""
    rng = np.random.default_rng(seed)
    x, fresh = rng.normal(size=(rows, 4)), rng.normal(size=(2000, 4))
    data = data_of(x, truth(x) + rng.normal(size=rows), task=np.arange(rows) % tasks)
    blends = [fit_blend(data, kind, rng).blend for kind in ("auto", "linear")]
    predictions = [blend(fresh, np.arange(2000) % tasks)[:, 0] for blend in blends]
    return blends[0].shares, *(np.mean((each - truth(fresh)) ** 2) for each in predictions)


def test_auto_falls_back_to_a_linear_teacher_when_the_truth_is_linear():
    chosen = [taught(lambda x: x @ [1, -2, 0.5, 0], seed)[0] for seed in range(6)]
    assert chosen.count({"linear": 1.0}) >= 4


def test_auto_learns_a_curved_truth():
    shares, auto, linear = taught(lambda x: 2 * np.sin(2 * x[:, 0]) + x[:, 1] ** 2, 0)
    assert auto < 0.3 * linear
    assert shares.get("linear", 0) < 0.2


def test_auto_shares_labels_between_groups_that_agree():
    _, auto, linear = taught(lambda x: x @ [1, -2, 0.5, 1], 0, rows=60, tasks=6)
    assert auto < 0.6 * linear


@pytest.mark.skipif(not ADULT.exists(), reason="needs the adult table")
def test_boosting_predicts_what_it_saw_while_training():
    """With its bundling of sparse columns on, LightGBM trains on wrong cells of this table."""
    recipe = Recipe(pd.read_csv(ADULT).sort_values("sex"), target="income", per="sex")
    problem = prepare(recipe).problem
    encoded, task = set_up(problem, recipe).encoded, problem.task_weights.argmax(axis=1)
    data = data_of(encoded, problem.labels["income"], task=task)
    candidate = trees.boosted(data, np.random.default_rng(0))[0]
    assert candidate.held_out == pytest.approx(candidate.predict(encoded, task))
