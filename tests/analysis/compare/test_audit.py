"""Audits against Fairlearn, SciPy and simulation."""

import numpy as np
import pytest
from fairlearn import metrics as fair
from scipy import stats
from sklearn import metrics

from mol_core.analysis.compare.audit import audit_table, audits
from mol_core.measures.definitions import MEASURES, Ratio
from mol_core.measures.differences import correlations, gap_and_ratio
from mol_core.measures.groups import columns_to_group_by
from mol_core.measures.intervals import Cases, Moments

REPEATS = 600


def audited(trial, column, measure, sought=None):
    sought = None if sought is None else trial.comparison.classes[sought]
    each = audits(trial.comparison, "y", sought, column)
    return next(audit for audit in each if audit.table.measure == measure)


def disparities(groups):
    moments = Moments(*np.stack([group.moments for group in groups], axis=1))
    correlation = correlations(groups, [np.unique(group.cases.unit) for group in groups])
    return list(gap_and_ratio(groups[0].measure, moments, correlation).values())


def assert_like_fairlearn(found, score, truth, predictions, groups):
    for model, said in enumerate(predictions):
        frame = fair.MetricFrame(
            metrics=score, y_true=truth, y_pred=said, sensitive_features=groups
        )
        assert [group.label for group in found.table.groups] == list(frame.by_group.index)
        assert found.table.ends.value[:, model] == pytest.approx(frame.by_group.to_numpy())
        assert found.disparities["gap"].value[model] == pytest.approx(frame.difference())
        assert found.disparities["ratio"].value[model] == pytest.approx(frame.ratio())


def rates(*groups, unit=None):
    """One `Ratio` per group from its (rows, models) zeros and ones."""
    ends = np.cumsum([len(it) for it in groups])
    units = np.split(np.arange(ends[-1]), ends[:-1]) if unit is None else [unit] * len(groups)
    return [
        Ratio(MEASURES["error_rate"], [1.0 * it, np.ones(it.shape)], Cases(np.ones(len(it)), own))
        for it, own in zip(groups, units, strict=True)
    ]


@pytest.mark.parametrize(
    ("measure", "score"),
    [
        (MEASURES["error_rate"], metrics.zero_one_loss),
        (MEASURES["recall"], fair.true_positive_rate),
        (MEASURES["false_alarm_rate"], fair.false_positive_rate),
        (MEASURES["precision"], metrics.precision_score),
    ],
)
def test_rates_by_a_column_that_was_not_optimized_are_fairlearns(binary_trial, measure, score):
    found, test = audited(binary_trial, "ward", measure, 1), binary_trial.test
    said = [1 * (it == "yes") for it in binary_trial.said]
    assert_like_fairlearn(found, score, 1 * (test.y == "yes"), said, test.ward)


def test_a_selection_rate_is_fairlearns_on_the_pool(binary_trial):
    found, pool = audited(binary_trial, "ward", MEASURES["selection_rate"], 1), binary_trial.train
    said = [1 * (pipeline.predict(pool) == "yes") for pipeline in binary_trial.pipelines]
    assert_like_fairlearn(found, fair.selection_rate, said[0], said, pool.ward)


@pytest.mark.parametrize(
    ("measure", "score"),
    [
        (MEASURES["rmse"], metrics.root_mean_squared_error),
        (MEASURES["mae"], metrics.mean_absolute_error),
    ],
)
def test_errors_of_numbers_are_fairlearns(number_trial, measure, score):
    found, test = audited(number_trial, "ward", measure), number_trial.test
    assert_like_fairlearn(found, score, test.y, number_trial.said, test.ward)


def test_recall_of_one_of_three_classes_is_fairlearns(three_class_trial):
    found, test = audited(three_class_trial, "site", MEASURES["recall"], 1), three_class_trial.test
    said = [it == "mid" for it in three_class_trial.said]
    assert_like_fairlearn(found, metrics.recall_score, test.y == "mid", said, test.site)


def test_a_groups_interval_is_wilsons_and_is_in_the_table(binary_trial):
    test = binary_trial.test
    wrong = (binary_trial.said[0] != test.y)[test.ward == "b"]
    expected = stats.binomtest(wrong.sum(), len(wrong)).proportion_ci(method="wilson")
    table = audit_table(
        [audited(binary_trial, "ward", MEASURES["error_rate"], 1)],
        ["p", "q", "r"],
    )
    (line,) = table.query("model == 'p' and group == 'b'").itertuples()
    assert (line.rows, line.low, line.high) == pytest.approx((len(wrong), *expected))
    assert table.statistic.value_counts().to_dict() == {"value": 9, "gap": 3, "ratio": 3}


def test_the_optimized_column_is_offered_first_and_the_target_never(binary_trial):
    assert columns_to_group_by(binary_trial.comparison.record.problem) == [
        "site",
        "ward",
        "x",
        "z",
        "noise",
    ]


def test_the_gap_of_two_groups_has_newcombes_interval():
    first, second = stats.binomtest(56, 70), stats.binomtest(48, 80)
    (l1, u1), (l2, u2) = (it.proportion_ci(method="wilson") for it in (first, second))
    expected = 0.2 - np.hypot(0.8 - l1, u2 - 0.6), 0.2 + np.hypot(u1 - 0.8, 0.6 - l2)
    gap, _ = disparities(rates(*(np.arange(it.n)[:, None] < it.k for it in (first, second))))
    assert (gap.low[0], gap.high[0]) == pytest.approx(expected)


@pytest.mark.parametrize("truth", [[0.3] * 6, [0.1, 0.3], [0.05, 0.2, 0.2, 0.4]])
def test_gap_and_ratio_are_covered_even_when_no_group_differs(truth):
    rng = np.random.default_rng(0)
    gap, ratio = disparities(rates(*(rng.random((150, REPEATS)) < rate for rate in truth)))
    for found, true in ((gap, np.ptp(truth)), (ratio, min(truth) / max(truth))):
        assert np.mean((found.low <= true) & (true <= found.high)) > 0.93
    assert np.median(gap.high - gap.low) < 0.35


def test_groups_that_share_their_units_get_a_narrower_gap_that_still_covers():
    rng = np.random.default_rng(0)
    hardness = rng.normal(size=(200, REPEATS))
    wrong = [hardness + 0.4 * rng.normal(size=hardness.shape) > cut for cut in (0.2, 0.6)]
    truth = np.ptp(stats.norm.sf([0.2, 0.6], scale=np.hypot(1, 0.4)))
    shared, apart = (disparities(rates(*wrong, unit=it))[0] for it in (np.arange(200), None))
    assert np.mean((shared.low <= truth) & (truth <= shared.high)) > 0.93
    assert np.mean(shared.high - shared.low) < 0.75 * np.mean(apart.high - apart.low)


def test_a_lone_group_has_no_gap_and_groups_without_errors_have_no_ratio():
    assert np.isnan(disparities(rates(np.ones((5, 1))))[0].value).all()
    gap, ratio = disparities(rates(np.zeros((5, 1)), np.zeros((9, 1))))
    assert gap.value == 0 < gap.high and np.isnan(ratio.value).all()
