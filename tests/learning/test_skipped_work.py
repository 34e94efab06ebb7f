"""What is left out to save time must not change what is learned."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from mol_core.learning.features.blocks import fit_kernel
from mol_core.learning.features.boosting import EARLY_ROUNDS
from mol_core.learning.models.tuning import Trial, tune
from mol_core.learning.teachers import ridge, trees
from mol_core.learning.teachers.blend import fit_blend
from mol_core.learning.teachers.data import TeacherData
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import Log, Square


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


def test_chances_in_float32_are_right_in_both_tails():
    raw = np.float32([[-1e30, -200, -35, -1, 0, 1, 35, 200, 1e30]]).T
    with np.errstate(over="raise", invalid="raise"):
        chance = divergence(Log(), 2).link.mean(raw)
    assert chance.dtype == np.float32
    assert chance == pytest.approx(special.expit(raw.astype(float)), rel=1e-6, abs=1e-17)


@pytest.mark.parametrize("columns", [1, 3, 40])
def test_a_kernel_in_float32_is_the_kernel(columns):
    x = np.random.default_rng(0).normal(size=(500, columns))
    kernel = fit_kernel(x[:192], np.ones(columns), sharpness=0.4, size=1.0)
    single = kernel.transform(x, np.float32)
    # Among few columns, landmarks lie too near each other for it.
    assert (single.dtype == np.float32) == (columns == 40)
    assert np.abs(single - kernel.transform(x)).max() < 1e-5


def test_a_costly_ridge_holds_rows_out_as_in_float64():
    rng, rows = np.random.default_rng(0), 800
    # The last columns each belong to one unit, whose leverage is then nearly 1.
    unit = np.arange(rows) // 2
    x = np.c_[np.ones(rows), rng.normal(size=(rows, 200)), unit[:, None] == np.arange(20)]
    label = 1.0 * (rng.logistic(size=(rows, 1)) < x[:, 1:2])
    loss, task = divergence(Log(), 2), np.zeros(rows, int)
    data = TeacherData(x, label, np.ones(rows), unit, task, 1, loss)
    single, double = ridge._Path(x, data), ridge._Path(x, data)
    double.costly = False
    for penalty in (100, 10, 1, ridge.FIRM_ROWS):
        ours, exact = single.step(penalty), double.step(penalty)
        assert 0 < np.abs(ours.held_out - exact.held_out).max() < 1e-3


@pytest.mark.parametrize(
    ("rough", "gain", "steps"), [(3e-4, 4e-4, 1), (3e-4, 1e-3, 5), (0, 4e-4, 5)]
)
def test_a_penalty_falls_only_for_more_than_rough_solves_would_gain_anyway(rough, gain, steps):
    def attempt(penalty):
        fallen = -np.log(penalty) / np.log(4)
        risk = 1 - gain * (5 - abs(fallen - 5))
        return Trial(penalty, np.array([risk]), 0.0, np.zeros((2, 1)), rough)

    assert tune(attempt, 1.0, 100.0, 100, 0.0, np.inf).penalty == 4.0**-steps
