"""Solves within a cone, against cvxpy."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.special import expit, softmax

from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.builtin import chunks_of, moments_of
from mol_core.learning.solvers.batched_loss import BatchedLoss
from mol_core.learning.solvers.cone import Cone
from mol_core.learning.solvers.iterative import IterativeSolver
from mol_core.learning.solvers.quadratic import QuadraticSolver
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import loss_named

ROWS, COLUMNS, PENALTY = 200, 9, 1e-3
SIGNS, PAIRS = np.array([0, 1, 1, -1, -1, 1, 0, 0, 0, 0.0]), np.array([[6, 7], [7, 8]])


def optimum(x, label, mass, classes):
    b = cp.Variable((COLUMNS + 1, label.shape[1]))
    raw = np.c_[np.ones(ROWS), x] @ b
    losses = cp.square(raw - label)[:, 0]
    if classes:
        total = cp.logistic(raw)[:, 0] if classes == 2 else cp.log_sum_exp(raw, axis=1)
        losses = total - cp.sum(cp.multiply(label, raw), axis=1)
    held = [b[:, 0] - b[:, other] for other in (1, 2)] if classes == 3 else [b[:, 0]]
    rules = [r for u in held for r in (cp.multiply(SIGNS, u) >= 0, u[7] >= u[6], u[8] >= u[7])]
    cp.Problem(cp.Minimize(mass @ losses + PENALTY * cp.sum_squares(b[1:])), rules).solve(
        "CLARABEL"
    )
    return b.value


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_each_weighted_sum_gets_the_best_coefficients_that_keep_their_signs_and_order(classes):
    rng, outputs = np.random.default_rng(classes), 3 if classes == 3 else 1
    x, group = rng.normal(size=(ROWS, COLUMNS)) + rng.normal(size=(ROWS, 1)), np.arange(ROWS) % 2
    x = x.astype(np.float32).astype(float)
    raw = np.einsum("nd,ndc->nc", x, rng.normal(0, 0.6, (2, COLUMNS, outputs))[group])
    label = {0: raw, 2: expit(raw), 3: softmax(raw, axis=1)}[classes]
    losses = (divergence(loss_named("log" if classes else "square"), classes),) * 2
    pool = Labeling.normalized(np.eye(2)[group], np.stack([label] * 2, 1), np.zeros(2), losses)
    contrasts = np.array([[1, -1, 0], [1, 0, -1.0]]) if classes == 3 else np.eye(1)
    cone, features = Cone(SIGNS, PAIRS, contrasts), FeatureMap(COLUMNS)
    if classes:
        loss, start = BatchedLoss(chunks_of(features, x, pool)), rng.normal(size=(10, outputs))
        solver = IterativeSolver(loss, pool.floor, PENALTY, start / 10 * (classes == 2), cone)
    else:
        solver = QuadraticSolver(moments_of(features, x, pool, 0.0), pool.floor, PENALTY, cone)
    weights = np.array([[0.02, 0.98], [0.5, 0.5], [0.9, 0.1]])
    rough, solved = solver.solve(weights, 1e-3), solver.solve(weights)
    for own, model in zip(weights, solved.models, strict=True):
        best = optimum(x, label, pool.mass @ own, classes)
        assert model[1:] == pytest.approx(best[1:], abs=2e-4)
    room = solved.models.reshape(3, -1) @ cone.matrix.T
    assert room.min() >= (0 if outputs == 1 else -1e-15) and (room < 1e-9).any(axis=1).all()
    # What a rough solve proves is true.
    above = ((rough.risks - solved.risks) * weights).sum(axis=1)
    assert (above <= rough.slack + 1e-12).all() and rough.slack.max() <= 1e-3
