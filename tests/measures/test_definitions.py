import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from mol_core.measures import intervals as metrics
from mol_core.measures.intervals import Cases

RNG = np.random.default_rng(0)
POSITIVE = RNG.random(300) < 0.3
SCORES = np.round(POSITIVE[:, None] + RNG.normal(size=(300, 3)), 1)
WEIGHTED = Cases(RNG.uniform(0.5, 2, 300), np.arange(300))


def plain(rows):
    return Cases(np.ones(rows), np.arange(rows))


def detected(cases=WEIGHTED):
    return metrics.detections(POSITIVE, SCORES > 0.5, cases)


@pytest.mark.parametrize(
    ("ours", "theirs", "predictions"),
    [
        (metrics.recall(detected()), reference.recall_score, SCORES > 0.5),
        (metrics.precision(detected()), reference.precision_score, SCORES > 0.5),
        (metrics.auc(POSITIVE, SCORES, WEIGHTED), reference.roc_auc_score, SCORES),
        (
            metrics.error_rate(metrics.mistakes((SCORES > 0.5) != POSITIVE[:, None], WEIGHTED)),
            reference.zero_one_loss,
            SCORES > 0.5,
        ),
        (
            metrics.rmse(metrics.residuals(POSITIVE * 1.0, SCORES, WEIGHTED)),
            reference.root_mean_squared_error,
            SCORES,
        ),
        (
            metrics.mae(metrics.residuals(POSITIVE * 1.0, SCORES, WEIGHTED)),
            reference.mean_absolute_error,
            SCORES,
        ),
    ],
)
def test_a_measure_equals_scikit_learns(ours, theirs, predictions):
    expected = [theirs(POSITIVE * 1, it * 1, sample_weight=WEIGHTED.weight) for it in predictions.T]
    np.testing.assert_allclose(ours.value, expected)
    assert (ours.low < ours.value).all() and (ours.value < ours.high).all()


def test_money_and_flagged_count_what_they_say():
    positive = np.array([True, True, False, False])
    tally = metrics.detections(positive, np.array([[True], [False], [True], [True]]), plain(4))
    assert metrics.money(tally, missed=100, alarm=4).value == pytest.approx([27])
    assert metrics.flagged(tally).value == pytest.approx([0.75])


@pytest.mark.parametrize("errors", [0, 7, 50])
def test_a_share_of_independent_rows_has_wilsons_interval(errors):
    ours = metrics.error_rate(metrics.mistakes((np.arange(50) < errors)[:, None], plain(50)))
    theirs = stats.binomtest(errors, 50).proportion_ci(method="wilson")
    np.testing.assert_allclose([ours.low[0], ours.high[0]], theirs, atol=1e-6)


def test_duplicates_in_one_unit_do_not_narrow_an_interval():
    twice = Cases(np.ones(600), np.tile(np.arange(300), 2))
    positive, scores = np.tile(POSITIVE, 2), np.tile(SCORES, (2, 1))
    recall = metrics.recall(metrics.detections(positive, scores > 0.5, twice))
    np.testing.assert_allclose(recall.low, metrics.recall(detected(plain(300))).low)
    once = metrics.auc(POSITIVE, SCORES, plain(300))
    np.testing.assert_allclose(metrics.auc(positive, scores, twice).low, once.low)


def test_precision_is_undefined_when_nothing_is_flagged():
    tally = metrics.detections(POSITIVE, np.zeros((300, 1), dtype=bool), WEIGHTED)
    assert np.isnan(metrics.precision(tally).value).all()


def test_intervals_hold_the_truth_about_95_times_in_100():
    noise = np.random.default_rng(1).normal(size=(300, 1000))
    errors = metrics.residuals(np.zeros(300), noise, WEIGHTED)
    scores = POSITIVE[:, None] + noise
    for interval, truth in [
        (metrics.rmse(errors), 1),
        (metrics.mae(errors), np.sqrt(2 / np.pi)),
        (metrics.auc(POSITIVE, scores, WEIGHTED), stats.norm.cdf(2**-0.5)),
        (metrics.recall(metrics.detections(POSITIVE, scores > 0, WEIGHTED)), stats.norm.cdf(1)),
    ]:
        assert 0.92 < np.mean((interval.low < truth) & (truth < interval.high)) < 0.98


def test_confusion_counts_rows_by_true_and_predicted_class():
    counts = metrics.confusion(np.array([0, 0, 1, 2]), np.array([[0], [1], [1], [0]]), 3)
    assert counts[..., 0].tolist() == [[1, 1, 0], [0, 1, 0], [1, 0, 0]]
