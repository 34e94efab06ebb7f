"""On a pool, candidates predict by shortcuts, which must give what was learned."""

import numpy as np
import pytest

from mol_core.learning.distributions import Distributions, levels
from mol_core.learning.features.tree_features import grow_trees
from mol_core.learning.labeling import Labeling
from mol_core.learning.teachers import smooth, trees
from mol_core.learning.teachers.data import TeacherData
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import Log, Square


def simulated(columns, classes, tasks, rows=300):
    """The last of several classes has no label, so its trees have one leaf."""
    rng = np.random.default_rng(0)
    x, task = rng.normal(size=(rows, columns)).astype(np.float32), np.arange(rows) % tasks
    label = 100 * (np.sin(2 * x[:, :1]) + task[:, None] + 0.1 * rng.normal(size=(rows, 1)))
    if classes:
        label = np.eye(classes)[np.digitize(label[:, 0], [0, 80])]
    loss = divergence(Log() if classes else Square(), classes)
    return TeacherData(x, label, np.ones(rows), np.arange(rows), task, tasks, loss), rng


@pytest.mark.parametrize(("classes", "tasks"), [(0, 1), (0, 2), (4, 2)])
def test_boosting_predicts_many_rows_as_lightgbm_does_a_few(classes, tasks, monkeypatch):
    monkeypatch.setattr(trees, "NODE_ROWS", 10**7)
    data, rng = simulated(3, classes, tasks)
    predict = trees.boosted(data, rng)[0].predict
    x = np.vstack([data.encoded, rng.normal(size=(trees.ROWS_FOR_ARRAYS, 3))], dtype=np.float32)
    task = np.arange(len(x)) % tasks
    few = np.vstack([predict(x[at], task[at]) for at in np.array_split(np.arange(len(x)), 2)])
    assert "arrays" not in vars(predict) and few[:, 0].std() > 0.1
    assert predict(x, task) == pytest.approx(few, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(("columns", "classes", "tasks"), [(1, 0, 1), (2, 4, 2), (40, 0, 3)])
def test_a_kernel_predicts_its_features_times_its_coefficients(
    columns, classes, tasks, monkeypatch
):
    data, rng = simulated(columns, classes, tasks)
    x, task = rng.normal(size=(700, columns)).astype(np.float32), np.arange(700) % tasks
    shortcut, errors = smooth._kernel_predictor, []

    def checked(tasks, block, coefficients):
        predict = shortcut(tasks, block, coefficients)
        plain = smooth._kernel_features(tasks, block, x, task) @ coefficients
        errors.append(np.abs(predict(x, task) - plain).max() / data.label.std())
        return predict

    monkeypatch.setattr(smooth, "_kernel_predictor", checked)
    smooth.kernel(data, np.ones(columns), rng)
    assert max(errors) < 1e-4


def test_the_trees_of_sides_stop_sooner_in_more_noise():
    x = np.random.default_rng(0).normal(size=(2000, 4)).astype(np.float32)
    mean, rows = np.sin(2 * x).sum(axis=1, dtype=float), np.arange(len(x))
    losses = tuple(divergence(Square(), side=side) for side in ("high", "low"))
    plain = Labeling.normalized(np.ones((2000, 2)), np.ones((2000, 2, 1)), np.zeros(2), losses)

    def grown(noise):
        offsets = np.tile(noise * (2 * levels(9) - 1), (len(x), 1)).astype(np.float32)
        labeling = plain.with_sides(Distributions(mean, offsets), np.c_[rows, rows])
        return len(grow_trees(x, labeling, np.full((1, 2), 0.5), rows % 5 == 0, 0)[0].free)

    assert grown(5) < grown(0.05) / 2
