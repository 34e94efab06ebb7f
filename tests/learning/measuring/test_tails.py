"""The band holds where a sample often lacks the rows that matter most."""

import numpy as np
import pytest

from mol_core.learning.measuring.band import LossSums, band

DRAWS = 200


def ends(losses, weights, seed=0, **keywords):
    sums = LossSums([(losses * weights)[:, None]], [weights])
    critical = sums.critical_values(np.arange(1), seed, **keywords)
    return np.ravel(band(sums.risks, sums.errors, critical))


def test_the_band_holds_for_a_lognormal_target():
    rng, variance = np.random.default_rng(0), (np.e - 1) * np.e
    errors = rng.lognormal(size=(DRAWS, 200)) - np.exp(0.5)
    low, high = np.transpose([ends(each**2, np.ones(200)) for each in errors])
    assert np.mean((low <= variance) & (variance <= high)) >= 0.92


@pytest.mark.parametrize("light", [False, True])
def test_the_band_holds_under_lognormal_weights(light):
    rng = np.random.default_rng(0)
    draws = zip(*(rng.normal(size=(2, 3 * DRAWS, 100))), strict=True)
    low, high = np.transpose([ends(z**2, np.exp(2 * w), light=light) for z, w in draws])
    assert np.mean((low <= 1) & (high >= 1)) >= 0.93


def test_gaussian_errors_are_hardly_widened():
    errors = np.random.default_rng(0).normal(size=(50, 200))
    widths = [
        np.median([np.ptp(ends(each**2, np.ones(200), light=light)) for each in errors])
        for light in (False, True)
    ]
    assert widths[0] < 1.1 * widths[1]


@pytest.mark.parametrize("losses", [np.zeros(50), np.ones(50), np.eye(50)[0], np.ones(1)])
def test_losses_without_a_tail_have_finite_ends(losses):
    low, high = ends(losses, np.ones(len(losses)))
    assert low <= losses.mean() + 1e-9 and losses.mean() - 1e-9 <= high < np.inf
