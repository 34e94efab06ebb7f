from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

from mol_core.measures.definitions import MEASURES, measure_of
from mol_core.measures.intervals import Cases
from mol_core.measures.policies import PLAIN, Cutoff
from mol_core.measures.reliability import confusion
from mol_core.measures.subjects import Subject
from mol_core.problem.divergences import divergence
from mol_core.problem.links import LINKS
from mol_core.problem.losses import Log

AUC, ERROR_RATE, MAE, PRECISION, RECALL, RMSE = map(
    MEASURES.get, ["auc", "error_rate", "mae", "precision", "recall", "rmse"]
)
RNG = np.random.default_rng(0)
POSITIVE = RNG.random(300) < 0.3
SCORES = np.round(POSITIVE[:, None] + RNG.normal(size=(300, 3)), 1)
FLAGS = SCORES > 0.5
WEIGHTED = Cases(RNG.uniform(0.5, 2, 300), np.arange(300))


def area(positive, scores, cases):
    return interval(AUC, scores[:, None], positive, cases)


def plain(rows):
    return Cases(np.ones(rows), np.arange(rows))


def interval(measure, predicted, label=POSITIVE, cases=WEIGHTED):
    subject = Subject(np.arange(len(label)), 1.0 * label, cases, divergence(Log(), 2), 1)
    return measure.ends(measure.on(subject, predicted).moments)


def false_alarm_rate(truth, predicted, sample_weight):
    return 1 - reference.recall_score(truth, predicted, pos_label=0, sample_weight=sample_weight)


@pytest.mark.parametrize(
    ("ours", "theirs", "predictions"),
    [
        (interval(RECALL, FLAGS), reference.recall_score, FLAGS),
        (interval(PRECISION, FLAGS), reference.precision_score, FLAGS),
        (interval(MEASURES["false_alarm_rate"], FLAGS), false_alarm_rate, FLAGS),
        (area(POSITIVE, SCORES, WEIGHTED), reference.roc_auc_score, SCORES),
        (interval(ERROR_RATE, FLAGS), reference.zero_one_loss, FLAGS),
        (interval(RMSE, SCORES), reference.root_mean_squared_error, SCORES),
        (interval(MAE, SCORES), reference.mean_absolute_error, SCORES),
    ],
)
def test_a_measure_equals_scikit_learns(ours, theirs, predictions):
    expected = [theirs(POSITIVE * 1, it * 1, sample_weight=WEIGHTED.weight) for it in predictions.T]
    np.testing.assert_allclose(ours.value, expected)
    assert (ours.low < ours.value).all() and (ours.value < ours.high).all()


def test_money_and_the_selection_rate_count_what_they_say():
    rows = np.array([[1], [0], [1], [1]]), np.array([1, 1, 0, 0]), plain(4)
    money = measure_of(SimpleNamespace(classes=(0, 1)), "money", (100, 4))
    assert interval(money, *rows).value == pytest.approx([27_000])
    assert interval(MEASURES["selection_rate"], *rows).value == pytest.approx([0.75])


@pytest.mark.parametrize("errors", [0, 7, 50])
def test_a_share_of_independent_rows_has_wilsons_interval(errors):
    ours = interval(ERROR_RATE, (np.arange(50) < errors)[:, None], np.zeros(50), plain(50))
    theirs = stats.binomtest(errors, 50).proportion_ci(method="wilson")
    np.testing.assert_allclose([ours.low[0], ours.high[0]], theirs, atol=1e-6)


def test_duplicates_in_one_unit_do_not_narrow_an_interval():
    twice = Cases(np.ones(600), np.tile(np.arange(300), 2))
    positive, scores = np.tile(POSITIVE, 2), np.tile(SCORES, (2, 1))
    recall = interval(RECALL, scores > 0.5, positive, twice)
    np.testing.assert_allclose(recall.low, interval(RECALL, FLAGS, cases=plain(300)).low)
    once = area(POSITIVE, SCORES, plain(300))
    np.testing.assert_allclose(area(positive, scores, twice).low, once.low)


def test_precision_is_undefined_when_nothing_is_flagged():
    assert np.isnan(interval(PRECISION, np.zeros((300, 1))).value).all()


def test_intervals_hold_the_truth_about_95_times_in_100():
    noise = np.random.default_rng(1).normal(size=(300, 1000))
    scores = POSITIVE[:, None] + noise
    for found, truth in [
        (interval(RMSE, noise, np.zeros(300)), 1),
        (interval(MAE, noise, np.zeros(300)), np.sqrt(2 / np.pi)),
        (area(POSITIVE, scores, WEIGHTED), stats.norm.cdf(2**-0.5)),
        (interval(RECALL, scores > 0), stats.norm.cdf(1)),
    ]:
        assert 0.92 < np.mean((found.low < truth) & (truth < found.high)) < 0.98


def test_confusion_counts_rows_by_true_and_predicted_class():
    rows = SimpleNamespace(
        problem=SimpleNamespace(classes="abc"),
        predictions=lambda _: [np.array([[0], [1], [1], [0]])],
        subject=lambda _: SimpleNamespace(rows=np.arange(4), label=np.array([0, 0, 1, 2])),
    )
    (counts,) = confusion(rows, ["all"], SimpleNamespace(reviews=False))
    assert counts[..., 0].tolist() == [[1, 1, 0], [0, 1, 0], [1, 0, 0]]


def test_the_predicted_class_is_an_exports_also_at_a_tie():
    raw = np.array([-1, 0, 1e-20, 1])[:, None]
    model = LogisticRegression().fit([[0], [1]], [0, 1])
    model.coef_[:], model.intercept_[:] = 1, 0
    cut = FixedThresholdClassifier(FrozenEstimator(model), threshold=0.5).fit([[0], [1]], [0, 1])
    for export, policy in ((model, PLAIN), (cut, Cutoff(0.5))):
        ours = policy.actions(LINKS["logit"], raw[..., None])
        assert ours[:, 0].tolist() == export.predict(raw).tolist()
