"""The method gets the credit that it has earned against the labels alone, and no more."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from mol_core import Study
from mol_core.study.study import record_of
from tests.simulations import groups, quick

KEYS = {"target": "y", "per": "group", "max_models": 6}
AUTO = {"model": "auto", "teacher": "auto"}


def test_the_verdict_quotes_the_exported_model_and_its_rivals(tmp_path):
    table, test = groups(2, 60, 300), groups(2, 200, 200, draw=1)
    quick(table, test=test, **KEYS).save(tmp_path / "s")
    study = Study.load(tmp_path / "s")
    numbers = re.findall(r"\d+\.\d+", study.verdict.splitlines()[0])
    ours, low, high, constant, alone = map(float, numbers)

    def rmse(predicted):
        return np.sqrt(((predicted - test["y"]) ** 2).mean())

    weights = study.pick().weights.to_dict()
    rival = quick(table, method="supervised", **KEYS).pick(weights, scale="raw", exact=True)
    assert low < ours < high
    assert ours == pytest.approx(rmse(study.pick().pipeline.predict(test)), rel=0.01)
    assert alone == pytest.approx(rmse(rival.pipeline.predict(test)), rel=0.01)
    # These labels happen to thin out along `x0`, so they are weighted.
    weight = record_of(study).problem.weighting.weights(0)[: len(table)] * table["y"].notna()
    means = (weight * table["y"]).groupby(table["group"]).sum() / weight.groupby(
        table["group"]
    ).sum()
    assert constant == pytest.approx(rmse(test["group"].map(means)), rel=0.01)
    assert re.search(r"^The unlabeled rows .* \(95% interval", study.verdict.splitlines()[1])


def test_a_study_that_is_held_behind_the_labels_alone_says_so_first():
    table = groups(2, 25, 100)
    table["y"] += 5 * table["x0"]
    study = quick(table, method="pseudo-label", **KEYS | {"teacher": DummyRegressor()})
    assert "behind training on the labels alone" in study.warnings[0]
    assert "Drop method='pseudo-label'" in study.warnings[0]
    assert "did harm" in study.verdict


def test_few_large_units_do_not_put_the_default_behind():
    rng = np.random.default_rng(0)
    week, hour = np.repeat(np.arange(10), 120), rng.uniform(0, 24, 1200)
    y = np.sin(hour * np.pi / 6) + 0.1 * rng.normal(size=10)[week] + 0.1 * rng.normal(size=1200)
    table = pd.DataFrame({"hour": hour, "week": week, "y": y, "group": ["a", "b"] * 600})
    ours, alone = (
        quick(table, keep_together="week", method=it, **KEYS | AUTO).pick().measured.mean()
        for it in ("pseudo-label", "supervised")
    )
    assert ours < 1.05 * alone


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_rival_is_as_good_as_a_linear_model_on_noisy_columns(seed):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(2300, 20))
    x = factors @ rng.normal(size=(20, 384)) + 4 * rng.normal(size=(2300, 384))
    y = np.where(factors[:, :4].sum(axis=1) > rng.logistic(size=2300), "yes", "no")
    rows = pd.DataFrame(x).add_prefix("x").assign(y=y, group=["a", "b"] * 1150)
    table = rows[:800].assign(y=rows["y"][:300])
    study = quick(table, test=rows[800:], **KEYS | AUTO)
    linear = quick(table, test=rows[800:], method="supervised", **KEYS)
    best = (
        it.filter(like="measured.").mean(axis=1).min() for it in (study.supervised, linear.front)
    )
    assert next(best) < 1.01 * next(best)
