"""The reduced basis, which folds solve in, against scikit-learn's ridge."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.builtin import moments_of
from mol_core.learning.solvers.quadratic import QuadraticSolver
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import Square

ROWS, COLUMNS, PENALTY = 900, 130, 1e-3


@pytest.mark.parametrize(
    ("count", "least"), [(2, 1e-2), (2, 1e-5), (3, 1e-2), (3, 1e-4), (4, 1e-2)]
)
def test_many_trade_offs_at_once_have_the_risks_of_separate_ridge_fits(count, least):
    rng = np.random.default_rng(count)
    group = np.arange(ROWS) % count
    # Each group spreads along its own columns, so the solution bends at every weight.
    x = rng.normal(size=(ROWS, COLUMNS)) * np.exp(rng.normal(size=(count, COLUMNS)) / 2)[group]
    y = (x * rng.normal(size=(count, COLUMNS))[group]).sum(axis=1)
    label, losses = np.tile(y[:, None, None], (1, count, 1)), (divergence(Square()),) * count
    pool = Labeling.normalized(np.eye(count)[group], label, np.zeros(count), losses)
    features = FeatureMap(COLUMNS)
    solver = QuadraticSolver(moments_of(features, x, pool, 0.0), pool.floor, PENALTY)
    weights = least + (1 - count * least) * rng.dirichlet([0.3] * count, 80)

    ours = pool.distances(features.predict(solver.fit(weights)[::8], x))
    fits = [Ridge(PENALTY).fit(x, y, pool.mass @ row).predict(x) for row in weights[::8]]
    expected = pool.distances(np.transpose(fits)[:, None])
    assert np.abs(ours - expected).max() < 1e-3 * np.ptp(expected)
