"""Copies and near copies of a case are held out together, so the measured risk is true."""

import numpy as np
import pandas as pd
import pytest

from mol_core.problem.holding_out.units import find_units
from tests.simulations import groups, quick

KEYS = {"target": "y", "per": "group", "max_models": 6, "model": "smooth", "teacher": "auto"}


def repeated(table, times, noise=0.0):
    table = table.loc[table.index.repeat(times)].reset_index(drop=True)
    numbers = table.filter(like="x")
    table[list(numbers)] += noise * np.random.default_rng(0).normal(size=numbers.shape)
    return table


def units(table, key=None):
    return find_units(table.filter(like="x"), table[["y"]], key).of


@pytest.mark.parametrize(("cases", "times", "noise"), [(50, 10, 0.0), (75, 4, 0.01)])
def test_copies_do_not_flatter_the_measured_risk(cases, times, noise):
    study = quick(repeated(groups(2, cases, cases, noise=1.5), times, noise), **KEYS)
    choice, fresh = study.pick(), groups(2, 2000, 2000, noise=1.5, draw=1)
    true = ((choice.pipeline.predict(fresh) - fresh["y"]) ** 2).groupby(fresh["group"]).mean()
    assert (choice.low < true).all() and (true < choice.high).all()
    assert any("keep_together" in said for said in study.warnings) == bool(noise)


@pytest.mark.parametrize("times", [2, 9, 10, 17, 30])
@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_any_number_of_copies_is_one_unit(times, noise):
    found = units(repeated(groups(2, 60, 60), times, noise)).reshape(120, times)
    assert (found == found[:, :1]).all(axis=1).mean() > 0.95
    assert len(np.unique(found)) > 110


def test_copies_with_labels_of_their_own_are_one_unit():
    table = repeated(groups(2, 50, 50), 12)
    table["y"] += np.random.default_rng(0).normal(size=len(table))
    assert len(np.unique(units(table))) == 100


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("columns", [1, 2, 5, 40])
@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy"])
def test_independent_rows_stay_apart(draw, columns, seed):
    x = getattr(np.random.default_rng(seed), draw)(size=(400, columns))
    assert len(np.unique(units(pd.DataFrame(x).add_prefix("x").assign(y=x[:, 0])))) == 400


def test_coarse_rows_that_repeat_by_chance_are_different_cases():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(3, size=(600, 3)).astype(float)).add_prefix("x")
    assert len(np.unique(units(table.assign(y=rng.normal(size=600))))) == 600


def test_near_copies_in_a_test_table_are_a_grave_matter():
    table = groups(2, 100, 100)
    study = quick(table, target="y", per="group", test=repeated(table, 1, 0.005), max_models=4)
    assert any("nearly copies" in said and said.severity == "grave" for said in study.warnings)
