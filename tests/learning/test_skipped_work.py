"""What is left out to save time must not change what is learned."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression

from mol_core.learning.features.boosting import EARLY_ROUNDS
from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.builtin import chunks_of
from mol_core.learning.solvers.batched_loss import BatchedLoss
from mol_core.learning.solvers.iterative import IterativeSolver
from mol_core.learning.teachers import trees
from mol_core.learning.teachers.blend import fit_blend
from mol_core.learning.teachers.data import TeacherData
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import Log, Square


@pytest.mark.parametrize("reach", [4.6, 11.5])
def test_a_fold_solves_few_of_a_curves_models_and_is_right_about_all(reach, monkeypatch):
    rng, penalty = np.random.default_rng(0), 1e-3
    x, group = rng.normal(size=(400, 4)), np.arange(400) % 2
    y = rng.random(400) < special.expit(np.vecdot(x, rng.normal(size=(2, 4))[group]))
    label = np.tile(1.0 * y[:, None, None], (1, 2, 1))
    pool = Labeling.normalized(np.eye(2)[group], label, np.zeros(2), (divergence(Log(), 2),) * 2)
    loss, solved = BatchedLoss(chunks_of(FeatureMap(4), x, pool)), set()
    gradients = loss.gradients

    def counted(weights, *more):
        solved.update(weights[:, 0])
        return gradients(weights, *more)

    monkeypatch.setattr(loss, "gradients", counted)
    weights = special.expit(np.outer(np.linspace(-reach, reach, 150), [1, -1]))
    models = IterativeSolver(loss, pool.floor, penalty, np.zeros((5, 1))).fit(weights)[..., 0]
    assert len(solved) < len(weights) / 2
    peer = LogisticRegression(C=0.5 / penalty, solver="newton-cholesky", tol=1e-10)
    for row, model in zip(weights[::7], models[::7], strict=True):
        peer.fit(x, y, sample_weight=pool.mass @ row)
        # About the root of the decrement at which a fold stops, over the curvature.
        assert model == pytest.approx(np.r_[peer.intercept_, peer.coef_[0]], abs=5e-3)


def test_boosting_stops_early_only_where_it_is_far_behind_a_linear_model(monkeypatch):
    rng, rows, boost, rounds = np.random.default_rng(0), 300, trees.boost, []

    def counted(*given):
        rounds.append((fitted := boost(*given)).rounds)
        return fitted

    monkeypatch.setattr(trees, "boost", counted)
    x, loss = rng.normal(size=(rows, 60)).astype(np.float32), divergence(Square())
    dense = x.sum(axis=1, keepdims=True) + rng.normal(size=(rows, 1))
    data = TeacherData(x, dense, np.ones(rows), np.arange(rows), np.zeros(rows, int), 1, loss)
    bent = 2 * x[:, :1] + np.abs(x[:, 1:2]) + 0.1 * rng.normal(size=(rows, 1))
    for each in (data, replace(data, label=bent)):
        fit_blend(each, "auto", rng)
    trees.boosted(data, rng)
    assert rounds[0] <= EARLY_ROUNDS < min(rounds[1:])
