import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures

from mol_core.demos.experiments import coins, decomposition, labels, paper, tradeoffs
from mol_core.demos.experiments.epsilon import worst_excess
from mol_core.demos.experiments.exhibit import METHODS, PSEUDO_LABELING, Scope
from mol_core.demos.experiments.sweeps import curve, labels_to_reach
from mol_core.demos.experiments.world import waves

SMALL = Scope(seed=1)


@pytest.mark.parametrize("loss", ["square", "log"])
def test_true_risks_agree_with_losses_on_drawn_labels(loss):
    world = waves(loss)
    table = world.table(100_000, 0, seed=0)
    raw, y = table["x1"] - table["x3"], table["y"]
    losses = (y - raw) ** 2 if loss == "square" else np.logaddexp(0, raw) - y * raw
    excess = world.excess((world.points @ [1, 0, -1])[:, None, None])[0]
    drawn = losses.groupby(table["group"]).mean()
    assert world.population.floor + excess == pytest.approx(drawn.to_numpy(), rel=0.015)


def test_the_best_polynomial_is_what_scikit_learn_finds_from_the_truth():
    world, weights = waves("log"), np.array([0.8, 0.2])
    mass, chance = world.population.mass * weights, special.expit(world.truth(world.points))
    features = PolynomialFeatures(2).fit_transform(world.points)
    counts = np.concatenate([(mass * (1 - chance)).sum(axis=1), (mass * chance).sum(axis=1)])
    reference = LogisticRegression(C=np.inf, tol=1e-9).fit(
        np.tile(features, (2, 1)), np.repeat([0, 1], len(features)), counts
    )
    best = world.best_polynomials(2, weights[None])[:, 0, 0]
    assert best == pytest.approx(reference.decision_function(features), abs=1e-3)


def test_a_misleading_estimate_costs_the_maximum_but_not_the_sum():
    weights = np.array([[1, 0], [0, 1], [0.5, 0.5]])
    best = np.array([[0.0, 4], [4, 0], [1, 1]])
    assert worst_excess(weights, best, best, best) == (0, 0)
    assert worst_excess(weights, best, best + np.array([0.2, 0]), best) == pytest.approx((0.2, 0.2))
    # The middle model looks bad, so the maximum takes a corner: 0.5 * 4 in place of 0.5 * 1.
    assert worst_excess(weights, np.array([[0.0, 4], [4, 0], [5, 5]]), best, best) == (0, 1.5)


def test_labels_are_read_off_a_curve_on_log_axes():
    errors = pd.Series([1.0, 0.1, 0.01], index=[10, 100, 1000])
    found = [labels_to_reach(errors, target) for target in (2, 0.05, 0.001)]
    assert found == pytest.approx([10, 200, np.inf])


def test_both_scalarizers_pick_from_the_front():
    exhibit = tradeoffs.front(SMALL)
    optimal, dominated, _, by_sum, _, by_max = (
        np.column_stack([series.x, series.y]) for series in exhibit.chart.series
    )
    assert len(dominated) > 10
    assert all((optimal <= point).all(axis=1).any() for point in dominated)
    assert (by_sum @ [0.7, 0.3]).item() == pytest.approx((optimal @ [0.7, 0.3]).min())
    assert (by_max * [0.7, 0.3]).max() == pytest.approx((optimal * [0.7, 0.3]).max(axis=1).min())


def test_simple_models_are_perfect_alone_and_poor_as_a_compromise():
    fronts = tradeoffs.richer_class(SMALL).table.groupby("joint_class")[tradeoffs.NAMES]
    simple, rich = (fronts.get_group(name) for name in ("quadratic", "trees"))
    assert (simple.min() < 0.01 * simple.max()).all()
    assert rich.sum(axis=1).min() < 0.85 * simple.sum(axis=1).min()


def test_simulated_flips_succeed_as_often_as_the_binomial_law_says():
    eps, flips = 0.08, 100
    heads = np.convolve(*(stats.binom.pmf(range(flips + 1), flips, p) for p in (0.5 + eps, 0.5)))
    exact = heads[flips + 1 :].sum() + heads[flips] / 2
    assert coins.success(eps, flips, 50_000, seed=0) == pytest.approx(exact, abs=0.006)


def test_flips_grow_as_one_over_eps_squared_and_square_loss_needs_none():
    table = coins.coins(SMALL).table
    exponent = np.polyfit(-np.log(table["eps"]), np.log(table["flips_zero_one"]), 1)[0]
    assert exponent == pytest.approx(2, abs=0.3)
    assert table["excess_square_no_flips"].max() < 1e-12


def test_risk_is_noise_plus_distance_except_under_zero_one_loss():
    def gap(exhibit):
        return exhibit.table.eval("abs((noise + distance) / risk - 1)").max()

    assert gap(decomposition.bregman("square", SMALL)) < 0.03
    assert gap(decomposition.bregman("log", SMALL)) < 0.03
    assert gap(decomposition.zero_one(SMALL)) > 0.3


@pytest.mark.parametrize("loss", ["square", "log"])
@pytest.mark.slow
def test_pseudo_labeling_needs_several_times_fewer_labels(loss):
    # Six repeats give a rough quantile; `paretoscope reproduce` measures the factor itself.
    assert curve(labels.against_labels(loss, SMALL).table, PSEUDO_LABELING, "saving")[100] > 4


def test_a_wrong_teacher_loses_the_gain():
    pseudo, supervised = (curve(labels.wrong_teacher(SMALL).table, method) for method in METHODS)
    assert pseudo[1600] > 2 * supervised[1600]


def growth(exhibit):
    curves = (curve(exhibit.table, method, "epsilon_sums") for method in METHODS)
    return [each.iloc[-1] / each.iloc[0] for each in curves]


@pytest.mark.slow
def test_the_need_for_labels_follows_the_teachers_and_not_the_joint_class():
    pseudo, supervised = growth(labels.against_class(SMALL))
    assert pseudo < 1.4 and supervised > 2
    pseudo, supervised = growth(labels.against_teachers(SMALL))
    assert pseudo > 1.6 and supervised < 1.2


def test_only_pseudo_labeling_gains_from_unlabeled_rows():
    pseudo, supervised = growth(labels.against_unlabeled(SMALL))
    assert pseudo < 0.3 and supervised == 1


def test_pseudo_labeling_stays_ahead_with_more_objectives():
    table = labels.against_objectives(SMALL).table
    pseudo, supervised = (curve(table, method) for method in METHODS)
    assert (2 * pseudo < supervised).all()


def test_the_line_has_the_stated_densities():
    def density(x):
        return 1 + 0.7 * np.sin(20 * x)

    x = (paper.LINE.table(50_000, 0, seed=0).query("group == 'A'")["x1"] + 1) / 2
    share = integrate.quad(density, 0, 0.15)[0] / integrate.quad(density, 0, 1)[0]
    assert (x < 0.15).mean() == pytest.approx(share, abs=0.006)


def test_pseudo_labeling_recovers_the_shape_of_the_compromise():
    tables = [paper.regression(Scope(seed)).table for seed in range(3)]
    errors = pd.concat([t[list(METHODS)].sub(t["optimum"], axis=0) for t in tables]) ** 2
    pseudo, supervised = errors.mean() / tables[0]["optimum"].var()
    assert pseudo < 0.65 and supervised > 0.8


def test_the_boundary_moves_from_one_truth_to_the_other():
    table = paper.boundaries(SMALL).table
    truths = paper.PLANE.truth(table[["x1", "x2"]].to_numpy()) > 0
    guesses = table.iloc[:, [2, -1]].to_numpy() > 0
    for_a, for_b = ((guess[:, None] == truths).mean(axis=0) for guess in guesses.T)
    assert for_a[0] > for_b[0] and for_b[1] > for_a[1]


def test_the_fronts_in_the_plane_are_ordered():
    table = paper.fronts(SMALL).table
    sums = table.eval("weight_on_A * A + (1 - weight_on_A) * B").groupby(table["method"]).mean()
    assert sums["Best possible"] < sums["Pseudo-labeling"] < sums["Supervised"]


def test_findings_are_in_plain_words():
    assert "^" not in coins.coins(SMALL).finding
    assert paper._explaining(-0.02) == "does no better than a constant"
    assert paper._explaining(0.74).startswith("explains 74%")
