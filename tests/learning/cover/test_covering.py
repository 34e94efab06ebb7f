from functools import cache

import numpy as np
import pandas as pd
import pytest

from mol_core import learn
from mol_core.front.scalarizers import corners
from mol_core.study.study import evaluator_of, record_of
from tests.simulations import groups, quick, risks


@cache
def study_of(count, classes=0, **keywords):
    return quick(groups(count, classes=classes), target="y", per="group", **keywords)


def true_gaps(study, draws=400):
    """At random weights of the trimmed simplex: the cache's best less the optimum, in ranges."""
    record, count = record_of(study), len(study.names)
    rng = np.random.default_rng(5)
    mixes = np.vstack([rng.dirichlet([alpha] * count, draws // 2) for alpha in (1, 0.2)])
    weights = mixes @ corners(count, 0.01)
    with evaluator_of(study).solver.solving() as solver:
        optimal = (weights * solver.solve(weights).risks).sum(axis=1)
    return ((weights @ risks(study).T).min(axis=1) - optimal) / (weights @ record.scales.span)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize(("count", "goal"), [(2, 0.001), (3, 0.01), (4, 0.01)])
def test_the_bound_holds_reaches_its_goal_and_is_not_vacuous(count, goal, classes):
    study = study_of(count, classes)
    assert study.bound.proven
    assert len(study.front) <= 2000
    assert study.bound.epsilon / 10 < true_gaps(study).max() <= study.bound.epsilon <= goal


def test_a_small_budget_reports_the_larger_bound_that_it_reached():
    study = study_of(3, max_models=15)
    assert len(study.front) <= 15
    assert 0.01 < true_gaps(study).max() <= study.bound.epsilon


@pytest.mark.parametrize("count", [8, 12])
def test_many_objectives_report_a_sampled_gap(count):
    study = study_of(count, max_models=300)
    assert not study.bound.proven
    assert "sampled" in str(study.bound)
    assert 0.3 < true_gaps(study).max() / study.bound.epsilon < 3


@pytest.mark.parametrize("classes", [0, 2])
def test_two_objectives_get_a_hundred_evenly_spread_models(classes):
    front = risks(study_of(2, classes))
    steps = np.linalg.norm(np.diff(front / np.ptp(front, axis=0), axis=0), axis=1)
    assert len(front) >= 100
    assert steps.max() < 1.7 * np.median(steps)


@pytest.mark.parametrize("count", [2, 3])
def test_the_cache_holds_corners_and_presets_and_nothing_dominated(count):
    study = study_of(count)
    weights, front = risks(study, "weight"), risks(study)
    for corner in corners(count, 0.01):
        assert np.abs(weights - corner).max(axis=1).min() < 1e-12
    for name, rule, scale in [
        ("Balanced", "sum", None),
        ("Average", "sum", "raw"),
        ("Worst case", "max", "raw"),
        ("Least regret", "max", "excess"),
    ]:
        exact = study.pick(scalarizer=rule, scale=scale, exact=True).estimated
        assert study.choice(study.presets[name]).estimated.to_numpy() == pytest.approx(exact)
    better = (front[:, None] <= front).all(axis=2) & (front[:, None] < front - 1e-9).any(axis=2)
    assert not better.any()


def test_pooled_has_each_groups_share_even_outside_the_trimmed_simplex():
    table = groups(rows=1500).query("group == 'g0' or index < 1510")
    study = quick(table, target="y", per="group", max_models=12)
    assert study.choice(study.presets["Pooled"]).weights["g1"] == pytest.approx(10 / 1510)


def test_groups_of_one_class_trade_weight_in_small_steps_around_pooled():
    study = quick(groups(classes=2), target="y", per="group", per_class=True, tolerance=0.1)
    pooled = study.choice(study.presets["Pooled"]).weights
    weights = study.front.filter(like="weight.").set_axis(study.names, axis=1)
    others = ["g0/c0", "g1/c0"]
    line = weights[(weights[others] - pooled[others]).abs().max(axis=1) < 1e-9]
    odds = np.sort(np.log(line["g0/c1"] / line["g1/c1"]))
    assert np.ptp(odds) > 3
    assert np.diff(odds).max() < 0.1


def test_objectives_without_a_range_tie_and_break_nothing():
    table = groups().drop(columns="group")
    study = quick(table.assign(z=table["y"]), target=["y", "z"])
    assert len(study.front) >= 100
    assert np.isfinite(study.front.drop(columns="model")).all(axis=None)
    for rule in ("sum", "max"):
        choice = study.pick({"y": 1, "z": 3}, scalarizer=rule, exact=True)
        assert choice.estimated.to_numpy() == pytest.approx(risks(study)[0])


def test_the_reduced_basis_is_near_the_exact_solves():
    study = quick(groups(3, rows=300), target="y", per="group", model="smooth", max_models=12)
    record = record_of(study)
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 80) @ corners(3, 0.01)
    with evaluator_of(study).solver.solving() as solver:
        rough, exact = (solver.solve(weights, slack) for slack in (np.inf, 0.0))
    assert np.isinf(rough.slack).all()
    assert (weights * (rough.risks - exact.risks)).sum(
        axis=1
    ).max() < 1e-3 * record.scales.span.min()


@pytest.mark.parametrize(("seed", "objectives"), [(0, {"per": "g"}), (3, {"per_class": True})])
def test_the_bound_reaches_its_goal_on_separable_classes(seed, objectives):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(600, 4)), columns=list("abcd"))
    table = table.assign(g=rng.choice(["u", "v"], 600), y=np.where(table["a"] > 0, "yes", "no"))
    study = learn(table, target="y", progress=False, jobs=1, **objectives)
    assert study.bound.epsilon <= 0.001
    assert len(study.front) < 150
