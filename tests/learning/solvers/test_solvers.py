"""Exact solves against cvxpy, on the study's own features, masses and labels."""

from contextlib import suppress
from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from scipy import special

from benchmarks.internals import store_of
from mol_core import Objective
from mol_core.study.study import record_of
from tests.simulations import groups, quick


def convex_risks(study):
    """Each estimated risk as a cvxpy expression, written from the design's formula."""
    record = record_of(study)
    pool, joint = record.pool(), store_of(study).joint()
    design = joint.features.transform(
        record.encoder.transform(record.problem.table.iloc[pool.rows])
    )
    features = design.times(np.eye(design.width))
    beta = cp.Variable((design.width, pool.label.shape[2]))
    risks = []
    for k, loss in enumerate(pool.losses):
        own = pool.mass[:, k] > 0
        raw, y = features[own] @ beta, pool.label[own, k]
        if loss.name == "square":
            losses = cp.square(raw - y)[:, 0]
        elif loss.name == "poisson":
            losses = 2 * (cp.exp(raw) - cp.multiply(y, raw) + special.xlogy(y, y) - y)[:, 0]
        elif loss.name == "gamma":
            losses = 2 * (cp.multiply(y, cp.exp(-raw)) + raw - np.log(y) - 1)[:, 0]
        elif y.shape[1] == 1:
            entropy = special.entr(y) + special.entr(1 - y)
            losses = (cp.logistic(raw) - cp.multiply(y, raw) - entropy)[:, 0]
        else:
            linear = cp.sum(cp.multiply(y, raw), axis=1) + special.entr(y).sum(axis=1)
            losses = cp.log_sum_exp(raw, axis=1) - linear
        penalty = joint.penalty * cp.sum_squares(beta[1:])
        risks.append(pool.floor[k] + pool.mass[own, k] @ losses + penalty)
    return cp.hstack(risks)


def optimum(risks, objective, constraints=()):
    """As tightly as Clarabel can solve it, which is less so where classes separate."""
    problem = cp.Problem(cp.Minimize(objective), list(constraints))
    for tolerance, step in product((1e-13, 1e-11, 1e-9), (0.9, 0.7)):
        tight = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tolerance)
        with suppress(cp.SolverError):
            problem.solve(cp.CLARABEL, max_step_fraction=step, **tight)
            return risks.value
    pytest.fail("cvxpy found no optimum to compare with.")


def collinear(**keywords):
    table = groups(rows=60, **keywords)
    return table.assign(twin=table["x0"], total=table["x0"] + 2 * table["x1"])


def separable():
    table = groups(rows=60, labels=60)
    return table.assign(y=np.where(table["x0"] > 0, "yes", "no"))


def amounts():
    table = groups(rows=60)
    return table.assign(y=np.exp(table["y"] / 3))


PER_GROUP = {"target": "y", "per": "group"}
MIXED = [
    Objective("g0", "y", rows={"group": "g0"}, loss="poisson"),
    Objective("g1", "y", rows={"group": "g1"}, loss="gamma"),
]
STUDIES = {
    "square": lambda: quick(collinear(), **PER_GROUP, max_models=12),
    "square, three": lambda: quick(collinear(count=3), **PER_GROUP, max_models=12),
    "square, trees": lambda: quick(groups(rows=60), **PER_GROUP, model="trees", max_models=12),
    "log": lambda: quick(collinear(classes=2), **PER_GROUP, max_models=12),
    "log, three classes": lambda: quick(groups(rows=60, classes=3), **PER_GROUP, max_models=12),
    "per class": lambda: quick(
        groups(rows=60, classes=3), target="y", per_class=True, max_models=12
    ),
    "separable": lambda: quick(
        separable(), target="y", per_class=True, method="supervised", max_models=12
    ),
    "poisson and gamma": lambda: quick(amounts(), objectives=MIXED, max_models=12),
}

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


@pytest.fixture(scope="module", params=STUDIES)
def study(request):
    return STUDIES[request.param]()


def on_scale(study, risks, scale):
    corners = record_of(study).models.estimated[: len(study.names)]
    excess = risks - np.diag(corners)
    spans = corners.max(axis=0) - np.diag(corners)
    return {"raw": risks, "excess": excess, "range": excess / spans}[scale]


@pytest.mark.parametrize("scale", ["raw", "excess", "range"])
@pytest.mark.parametrize("rule", ["sum", "max"])
def test_exact_solves_match_cvxpy(study, rule, scale):
    weights, risks = np.array([0.5, 0.4, 0.45])[: len(study.names)], convex_risks(study)
    terms = cp.multiply(weights, on_scale(study, risks, scale))
    named = dict(zip(study.names, weights, strict=True))
    choice = study.pick(named, scalarizer=rule, scale=scale, exact=True)
    objective = cp.sum(terms) if rule == "sum" else cp.max(terms)
    if choice.weights.min() < 0.0101:
        # The optimum lies off the trimmed simplex, so the solve must stop at its edge.
        assert choice.weights.min() == pytest.approx(0.01)
        objective = choice.weights.to_numpy() @ risks
    assert choice.estimated.to_numpy() == pytest.approx(optimum(risks, objective), abs=1e-6)


def test_limits_match_cvxpy(study):
    risks, (first, *others) = convex_risks(study), study.names
    limits = study.pick({name: 1 + 0.3 * at for at, name in enumerate(study.names)}).estimated[
        others
    ]
    choice = study.pick({first: 1}, limits=limits * 1.01, exact=True)
    assert (choice.estimated[others] <= limits * 1.01).all()
    expected = optimum(risks, risks[0], [risks[1:] <= limits.to_numpy() * 1.01])
    assert choice.estimated.to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("function", "expression"),
    [
        (lambda r: np.log(np.exp(3 * r).sum()), lambda r: cp.log_sum_exp(3 * r)),
        (lambda r: r.max() + 0.1 * r.sum(), lambda r: cp.max(r) + 0.1 * cp.sum(r)),
    ],
    ids=["smooth", "kinked"],
)
def test_any_convex_function_matches_cvxpy(study, function, expression):
    risks = convex_risks(study)
    choice = study.pick(scalarizer=function, scale="range", exact=True)
    expected = optimum(risks, expression(on_scale(study, risks, "range")))
    # Near a smooth optimum the risks can move a little without moving the value.
    found, best = (function(on_scale(study, r, "range")) for r in (choice.estimated, expected))
    assert found == pytest.approx(best, abs=1e-6)
    assert choice.estimated.to_numpy() == pytest.approx(expected, abs=1e-4)


def test_cached_models_solve_their_own_weights(study):
    risks, front = convex_risks(study), study.front.iloc[::5]
    weights, estimated = (front.filter(like=kind).to_numpy() for kind in ("weight.", "estimated."))
    spans = record_of(study).scales.span
    for row, own in zip(weights, estimated, strict=True):
        assert -1e-8 <= row @ (own - optimum(risks, row @ risks)) <= 1e-3 * row @ spans
