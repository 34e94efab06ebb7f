"""The expected loss of a side, and its solver, against quadrature and cvxpy."""

import cvxpy as cp
import numpy as np
import pytest

from mol_core.learning.distributions import Distributions, levels
from mol_core.learning.features.design import Design
from mol_core.learning.labeling import Labeling
from mol_core.learning.solvers.batched_loss import BatchedLoss
from mol_core.learning.solvers.iterative import IterativeSolver
from mol_core.problem.divergences import Side, divergence
from mol_core.problem.losses import Square
from mol_core.problem.support import UNBOUNDED, support_of

ROWS, QUANTILES, PENALTY = 40, 7, 1e-3


def quantiles_of(rng):
    return np.sort(rng.standard_t(3, (ROWS, QUANTILES)), axis=1)


def test_the_expected_excess_and_coverage_are_those_of_draws_from_the_quantiles():
    rng = np.random.default_rng(0)
    quantiles, predicted = quantiles_of(rng), rng.normal(0, 4, (ROWS, 5))
    known, grid = Distributions.smoothed(quantiles, UNBOUNDED), (np.arange(20_000) + 0.5) / 20_000
    knots = known.mean[:, None] + known.offsets
    draws = np.array([np.interp(grid, levels(QUANTILES), row) for row in knots])
    excess, covered = known.expected(np.arange(ROWS), predicted - known.mean[:, None])
    errors = predicted[:, None] - draws[..., None]
    assert excess == pytest.approx(np.maximum(errors, 0).mean(axis=1), abs=1e-5)
    assert covered == pytest.approx((errors >= 0).mean(axis=1), abs=1e-4)
    assert known.mean == pytest.approx(np.trapezoid(quantiles, levels(QUANTILES)))
    assert known.variance == pytest.approx(draws.var(axis=1), rel=1e-4)


def test_a_value_on_an_end_is_widened_outward():
    known = Distributions.smoothed(np.array([[0, 0, 0, 0, 3, 5, 5.0]]), (0, 5))
    assert (np.diff(known.offsets) > 0).all()
    assert (known.mean + known.offsets[0, 3:6]) == pytest.approx([0, 3, 5], abs=1e-6)


@pytest.mark.parametrize(
    ("labels", "ends"),
    [
        ([0, 0, 0, 1, 2, 2, 9], (0, np.inf)),
        ([0.3, 2, 5, 5, 5], (0, 5)),
        ([1, 1, 1, 2, 3, 4], (1, np.inf)),
        ([-3, -2, -1], (-np.inf, 0)),
        ([-1, 0, 2, np.nan], UNBOUNDED),
        # A count's thin tail is no cap.
        ([*[1] * 60, *[2] * 20, *[3] * 3], (1, np.inf)),
    ],
)
def test_predictions_end_where_the_labels_do(labels, ends):
    assert support_of(np.array(labels, dtype=float)) == ends


@pytest.mark.parametrize(("center", "with_square"), [(0, False), (1e8, False), (0, True)])
def test_the_solver_reaches_cvxpys_optimum_and_proves_no_more(center, with_square):
    rng = np.random.default_rng(1)
    x = np.c_[np.ones(ROWS), rng.normal(size=(ROWS, 3))].astype(np.float32)
    known = Distributions.smoothed(
        center + 2 * x[:, [1]].astype(float) + quantiles_of(rng), UNBOUNDED
    )
    # Two overlapping sets of rows, each with both sides.
    amounts = np.repeat(rng.random((ROWS, 2)) * (rng.random((ROWS, 2)) < 0.7), 2, axis=1)
    amounts[:, 0] = amounts[:, 1] = amounts[:, 0] + ~amounts.any(axis=1)
    losses = (
        Side("high"),
        Side("low"),
        Side("high"),
        divergence(Square()) if with_square else Side("low"),
    )
    label, index = np.tile(known.mean[:, None, None], (1, 4, 1)), np.tile(np.arange(ROWS), (4, 1)).T
    labeling = Labeling.normalized(amounts, label, np.zeros(4), losses).with_sides(known, index)
    loss, start = BatchedLoss([(Design(x), labeling)]), np.array([[center, 0, 0, 0.0]]).T
    weights = np.array([[0.25] * 4, [0.01, 0.49, 0.02, 0.48], [0.7, 0.1, 0.15, 0.05]])
    solver = IterativeSolver(loss, np.zeros(4), PENALTY, start)
    rough, exact = solver.solve(weights, 1e-2), solver.solve(weights)

    beta, knots = cp.Variable(4), (known.mean - center)[:, None] + known.offsets
    predicted, excess = x.astype(float) @ beta, 0
    for low, high, chance in zip(knots.T, knots.T[1:], np.diff(levels(QUANTILES)), strict=False):
        # Against a uniform label, the mean absolute error is a Huber function.
        middle, half = (low + high) / 2, (high - low) / 2
        absolute = cp.multiply(half / 2, cp.huber((predicted - middle) / half) + 1)
        excess += chance * (absolute + predicted - middle) / 2
    error = predicted - (known.mean - center)
    each = [excess, excess - error, excess, cp.square(error) if with_square else excess - error]
    risks = [mass @ it for mass, it in zip(labeling.mass.T, each, strict=True)]
    for at, row in enumerate(weights):
        total = sum(w * risk for w, risk in zip(row, risks, strict=True))
        best = cp.Problem(cp.Minimize(total + PENALTY * cp.sum_squares(beta[1:]))).solve(
            cp.CLARABEL
        )
        assert row @ exact.risks[at] == pytest.approx(best, rel=1e-6)
        assert (exact.models[at] - start)[:, 0] == pytest.approx(beta.value, abs=2e-3)
        assert row @ rough.risks[at] - best <= rough.slack[at] + 1e-6 <= 1e-2
