"""Folds that learn from a sample of the pool."""

import numpy as np
import pandas as pd
import pytest

from mol_core import Study
from mol_core.learning import setup
from mol_core.learning.measuring.thinning import thinned
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.study.study import record_of
from tests.simulations import FEATURES, groups, quick, risks

ROWS = 3500
TABLE = groups(labels=30, rows=ROWS)
ALONE = TABLE.drop(columns="group")
SIDES = {"target": "y", "per_side": True}


def pools(table, **keywords):
    """The problem, and each fold's (n,) weights of the pool."""
    recipe = Recipe(table, **keywords)
    problem = prepare(recipe).problem
    each = (thinned(problem, recipe, len(FEATURES), split) for split in problem.splits)
    return problem, [own.rows.sample_weight for own in each]


def test_each_fold_draws_its_own_sample_which_stands_for_the_pool():
    problem, weights = pools(ALONE, **SIDES)
    x = problem.table["x0"].to_numpy()
    for split, own in zip(problem.splits, weights, strict=True):
        assert np.count_nonzero(own * split.training) < ROWS / 2
        assert (own[problem.any_label] == 1).all()
        assert own[split.training].sum() == pytest.approx(split.training.sum(), rel=0.08)
        assert np.average(x, weights=own) == pytest.approx(x.mean(), abs=0.1)
    shared = (weights[0] > 1) & (weights[1] > 1)
    assert shared.sum() < (weights[0] > 1).sum() / 2


@pytest.mark.parametrize(
    ("table", "keywords"),
    [
        (TABLE, SIDES | {"per": "group"}),
        (groups(1, 60, 2 * ROWS, classes=2), {"target": "y", "per_class": True}),
        (ALONE, SIDES | {"teacher_only": ["x2"]}),
        (ALONE, SIDES | {"test": groups(draw=1).drop(columns="group").dropna()}),
        (groups(labels=200, rows=ROWS).drop(columns="group"), SIDES),
    ],
    ids=["groups", "classes", "teacher-only", "test table", "many labels"],
)
def test_the_pool_stays_whole_where_all_of_it_may_count(table, keywords):
    problem, weights = pools(table, **keywords)
    assert all(own is problem.rows.sample_weight for own in weights)


@pytest.mark.parametrize("keywords", [SIDES, SIDES | {"increasing": ["x0"]}])
def test_the_models_are_the_same_and_measure_alike(keywords, monkeypatch, tmp_path):
    keywords = keywords | {"model": "additive", "teacher": "auto", "max_models": 10}
    study = quick(ALONE, **keywords)
    monkeypatch.setattr(setup, "thinned", lambda problem, *_: problem)
    whole = quick(ALONE, **keywords)
    sizes = [[len(record_of(s).pool(name)) for name in ("full", "0")] for s in (study, whole)]
    assert sizes[0][0] == sizes[1][0] == 2 * ROWS and sizes[0][1] < sizes[1][1] / 3
    assert np.array_equal(risks(study), risks(whole))
    ours, theirs = study.pick(), whole.pick()
    pd.testing.assert_frame_equal(ours.predict(ALONE[:50]), theirs.predict(ALONE[:50]))
    assert ((ours.measured - theirs.measured).abs() < (theirs.high - theirs.low) / 20).all()

    study.save(tmp_path)
    beside = (ours.weights + np.array([1e-5, -1e-5])).to_dict()
    exact = Study.load(tmp_path).pick(beside, scale="raw", exact=True)
    assert exact.id != ours.id
    assert exact.measured.to_numpy() == pytest.approx(ours.measured.to_numpy(), rel=0.02)
