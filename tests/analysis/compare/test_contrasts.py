"""Paired differences against SciPy, scikit-learn and simulation."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from mol_core.analysis.compare.comparison import Comparison, landmarks
from mol_core.analysis.compare.contrasts import contrasts
from mol_core.measures.definitions import MEASURES, Ratio
from mol_core.measures.differences import paired_difference
from mol_core.measures.intervals import Cases
from mol_core.measures.per_objective import measures_per_objective
from mol_core.measures.quantity import Quantity
from mol_core.study.study import evaluator_of, record_of

REPEATS = 1000
ERROR_RATE = MEASURES["error_rate"]


def test_the_interval_of_a_mean_error_is_the_paired_t_interval(number_trial):
    test = number_trial.test
    first, second = (np.abs(said - test.y) for said in number_trial.said)
    found = contrasts(number_trial.comparison, MEASURES["mae"], 0)
    for site, each in zip(["north", "south"], found, strict=True):
        rows = test.site == site
        expected = stats.ttest_rel(second[rows], first[rows]).confidence_interval()
        assert (each.difference.low[1], each.difference.high[1]) == pytest.approx(expected)
    assert [each.findings for each in found] == [["same", "worse"], ["same", "better"]]


def test_the_interval_of_rmse_agrees_with_a_paired_bootstrap(number_trial):
    north = number_trial.test.site == "north"
    squares = [((said - number_trial.test.y)[north] ** 2).to_numpy() for said in number_trial.said]
    expected = stats.bootstrap(
        squares, lambda a, b, axis: b.mean(axis) ** 0.5 - a.mean(axis) ** 0.5, paired=True, rng=0
    ).confidence_interval
    found = contrasts(number_trial.comparison, MEASURES["rmse"], 0)[0].difference
    slack = 0.05 * (expected.high - expected.low)
    assert (found.low[1], found.high[1]) == pytest.approx(expected, abs=slack)


@pytest.mark.parametrize(
    ("measure", "score"),
    [
        (ERROR_RATE, metrics.zero_one_loss),
        (MEASURES["recall"], metrics.recall_score),
        (MEASURES["precision"], metrics.precision_score),
        (MEASURES["false_alarm_rate"], lambda truth, said: said[~truth].mean()),
    ],
)
def test_rates_are_scikit_learns_also_at_a_cutoff(binary_trial, measure, score):
    test = binary_trial.test
    for each in contrasts(binary_trial.comparison, measure, 0):
        rows = test.site == each.title
        expected = [score(test.y[rows] == "yes", it[rows] == "yes") for it in binary_trial.said]
        assert each.values == pytest.approx(expected)


def test_a_selection_rate_is_of_the_pool(binary_trial):
    pool = binary_trial.train
    for each in contrasts(binary_trial.comparison, MEASURES["selection_rate"], 0):
        rows = pool[pool.site == each.title]
        expected = [np.mean(own.predict(rows) == "yes") for own in binary_trial.pipelines]
        assert each.values == pytest.approx(expected) and each.rows == len(rows)


def test_a_lower_cutoff_has_better_recall_and_flags_more(binary_trial):
    comparison = Comparison(
        evaluator_of(binary_trial.study), [binary_trial.study.at_cutoff(p).id for p in (0.6, 0.2)]
    )
    findings = {
        it.key: contrasts(comparison, it, 0)[0].findings[1]
        for it in measures_per_objective(comparison.record.problem)
    }
    expected = {
        "recall": "better",
        "precision": "worse",
        "selection_rate": "higher",
        "risk": "same",
        "auc": "same",
    }
    assert expected.items() <= findings.items()


@pytest.mark.parametrize("name", ["number_trial", "binary_trial", "three_class_trial"])
def test_the_risk_is_the_one_that_the_study_measured(request, name):
    trial = request.getfixturevalue(name)
    comparison = trial.comparison
    (risk,) = (
        measure
        for measure in measures_per_objective(comparison.record.problem)
        if measure.key == "risk"
    )
    values = np.column_stack([each.values for each in contrasts(comparison, risk, 0)])
    assert values == pytest.approx(
        np.array([trial.study.choice(id).measured for id in trial.ids]), rel=1e-4
    )
    quantity = Quantity("risk", by="objective")
    assert comparison.table(quantity).measured.value.T == pytest.approx(values, rel=1e-4)


def test_landmarks_name_the_best_model_of_each_objective(number_trial):
    front, named = (
        number_trial.study.front.set_index("model"),
        landmarks(record_of(number_trial.study)),
    )
    assert named["Best for south"] == front["estimated.south"].idxmin()


@pytest.mark.parametrize("rows_per_unit", [1, 8])
def test_intervals_cover_the_true_difference_when_rows_come_in_clusters(rows_per_unit):
    rng, units = np.random.default_rng(0), 60
    cases = Cases(np.ones(units * rows_per_unit), np.repeat(np.arange(units), rows_per_unit))
    hardness = rng.normal(size=(units, REPEATS))[cases.unit]
    luck = rng.normal(size=(units, REPEATS))[cases.unit] + rng.normal(size=hardness.shape)
    wrong = np.dstack([hardness > 0.8, hardness + luck / 2 > 0.5]) * 1.0
    truth = stats.norm.sf(0.5, scale=1.5**0.5) - stats.norm.sf(0.8)
    found = [
        paired_difference(ERROR_RATE, Ratio(ERROR_RATE, [it, np.ones_like(it)], cases), 0)
        for it in wrong.transpose(1, 0, 2)
    ]
    assert 0.93 < np.mean([it.low[1] <= truth <= it.high[1] for it in found]) < 0.98


def test_three_disagreements_settle_nothing():
    wrong = np.zeros((200, 2))
    wrong[:3, 1] = 1
    ratio = Ratio(ERROR_RATE, [wrong, np.ones_like(wrong)], Cases(np.ones(200), np.arange(200)))
    assert stats.binomtest(3, 3).pvalue > 0.05
    assert paired_difference(ERROR_RATE, ratio, 0).low[1] < 0
