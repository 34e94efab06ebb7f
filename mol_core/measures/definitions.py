"""What a model predicts, and every measure of that as a ratio of sums of events per row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mol_core.measures.intervals import END_OF_95, Cases, EventSums, Interval, Moments
from mol_core.measures.subjects import Subject
from mol_core.problem.divergences import Divergence
from mol_core.problem.links import Link

#: From a subject and (its rows, M) predictions, each event as (n, M), or (n, 1) if all share it.
Events = Callable[[Subject, np.ndarray], list[np.ndarray]]
# A confusion table with more classes cannot be read at a glance, and grows with their square.
MOST_CONFUSED = 12


def prediction(link: Link, raw: np.ndarray, cutoff: np.ndarray | float | None = None) -> np.ndarray:
    """(n, C, M) raw predictions to (n, M) numbers or class indices, as an export gives them.

    Among (M,) cutoffs, NaN is none.
    """
    if not link.classifies:
        return link.mean(raw)[:, 0]
    if cutoff is not None and not np.isnan(cutoff).all():
        flagged = np.where(np.isnan(cutoff), raw[:, 0] > 0, link.mean(raw)[:, 0] >= cutoff)
        return flagged.astype(np.int16)
    return np.asarray(raw[:, 0] > 0 if raw.shape[1] == 1 else raw.argmax(axis=1), dtype=np.int16)


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """(true class, predicted class, models) counts of rows, from class indices."""
    rows = [predicted[truth == true] for true in range(classes)]
    return np.array([[(of == guess).sum(axis=0) for guess in range(classes)] for of in rows])


def residuals(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    error = np.abs(predicted - subject.label[:, None])
    return [error**2, error, np.ones((len(error), 1))]


def excesses(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    return [predicted - subject.label[:, None], np.ones((len(predicted), 1))]


def misses(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    error, each = predicted - subject.label[:, None], np.ones((len(predicted), 1))
    if subject.forecast:
        return [*subject.forecast.expected(predicted), each]
    return [np.maximum(error, 0), np.maximum(-error, 0), error >= 0, each]


def mistakes(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    return [_not(subject.is_class(predicted)), np.ones((len(predicted), 1))]


def detections(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    flagged = predicted == subject.positive_class
    truth = subject.is_class(np.array([[subject.positive_class]]))
    return [flagged * truth, flagged * _not(truth), truth, _not(truth)]


def _not(chance: np.ndarray) -> np.ndarray:
    return ~chance if chance.dtype == bool else 1 - chance


# The events of those functions, as vectors that combine by + and -.
SQUARED, ABSOLUTE, CASE = np.eye(3)
WRONG, ROW = np.eye(2)
HIT, ALARM, POSITIVE, NEGATIVE = np.eye(4)
OVER, UNDER, COVERED, EACH = np.eye(4)


@dataclass(frozen=True)
class Measure:
    """The sum of the events `above` over the sum of those `below`, or the `root` of that.

    `most` is its largest possible value, and `higher` says that more is better. One that is
    `signed` is best at 0.
    """

    key: str
    label: str
    events: Events = mistakes
    above: np.ndarray = field(default_factory=WRONG.copy, compare=False)
    below: np.ndarray = field(default_factory=ROW.copy, compare=False)
    most: float = 1.0
    higher: bool = False
    root: bool = False
    signed: bool = False

    @property
    def percent(self) -> bool:
        return self.most == 1

    def moments(self, sums: EventSums) -> Moments:
        """Before the root, and as a share of `most` if there is a most."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return sums.ratio(self.above / (self.most if self.most < np.inf else 1), self.below)

    def value(self, mean: np.ndarray) -> np.ndarray:
        """From the moments' value."""
        if self.most < np.inf:
            return np.asarray(np.clip(mean, 0, 1) * self.most)
        return np.sqrt(np.maximum(mean, 0)) if self.root else mean

    def error(self, moments: Moments) -> np.ndarray:
        """The standard error."""
        slope = 0.5 / np.maximum(self.value(moments.value), 1e-150) if self.root else 1
        return np.asarray(np.sqrt(moments.variance) * (self.most if self.most < np.inf else slope))

    def ends(self, moments: Moments, level: float = END_OF_95) -> Interval:
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            if self.most < np.inf:
                return moments.share(level).times(self.most)
            mean = moments.signed(level) if self.signed else moments.positive(level)
        return mean.root() if self.root else mean

    def ratio(self, subject: Subject, predicted: np.ndarray) -> "Ratio":
        return Ratio(self, self.events(subject, predicted), subject.cases)


RMSE = Measure("rmse", "RMSE", residuals, SQUARED, CASE, most=np.inf, root=True)
MAE = Measure("mae", "MAE", residuals, ABSOLUTE, CASE, most=np.inf)
ERROR_RATE = Measure("error_rate", "Error rate", mistakes, WRONG, ROW)
RECALL = Measure("recall", "Recall", detections, HIT, POSITIVE, higher=True)
PRECISION = Measure("precision", "Precision", detections, HIT, HIT + ALARM, higher=True)
FALSE_ALARM_RATE = Measure("false_alarm_rate", "False-alarm rate", detections, ALARM, NEGATIVE)
SELECTION_RATE = Measure(
    "selection_rate", "Selection rate", detections, HIT + ALARM, POSITIVE + NEGATIVE
)
F1 = Measure("f1", "F1", detections, 2 * HIT, HIT + ALARM + POSITIVE, higher=True)
ACCURACY = Measure("accuracy", "Accuracy", mistakes, ROW - WRONG, ROW, higher=True)
#: Accuracy on rows that are weighted so that each class counts the same.
BALANCED_ACCURACY = replace(ACCURACY, key="balanced_accuracy", label="Balanced accuracy")
BIAS = Measure("bias", "Bias", excesses, most=np.inf, signed=True)
COVERAGE = Measure("coverage", "Coverage", misses, COVERED, EACH, higher=True)
EXCESS = Measure("excess", "Mean excess", misses, OVER, EACH, most=np.inf)
SHORTFALL = Measure("shortfall", "Mean shortfall", misses, UNDER, EACH, most=np.inf)
#: No ratio of events: its moments come from `auc.py`.
AUC = Measure("auc", "AUC", detections, higher=True)
OF_NUMBERS = (RMSE, MAE)
OF_SIDES = (COVERAGE, EXCESS, SHORTFALL)
BY_SIDE = {"high": EXCESS, "low": SHORTFALL}
OF_CLASSES = (ERROR_RATE, SELECTION_RATE, RECALL, FALSE_ALARM_RATE, PRECISION)
OF_A_CLASS = (RECALL, PRECISION, SELECTION_RATE)
#: People are shown the money for this many cases.
MONEY_PER = 1000


def money(missed: float, alarm: float) -> Measure:
    """The mean cost per case, from the cost of a missed case and that of a false alarm."""
    cost, dearest = missed * (POSITIVE - HIT) + alarm * ALARM, max(missed, alarm) or 1.0
    return Measure("money", "Money", detections, cost, POSITIVE + NEGATIVE, most=dearest)


def money_of_sides(low: float, high: float) -> Measure:
    """The mean cost per case, from the cost of a unit too low and that of a unit too high."""
    return Measure("money", "Money", misses, low * UNDER + high * OVER, EACH, most=np.inf)


def risk(losses: Sequence[Divergence]) -> Measure:
    """Its events are a row's loss and 1. They take the raw prediction, so the caller gives them."""
    title = losses[0].title if len({loss.name for loss in losses}) == 1 else "risk"
    if {loss.side for loss in losses} == set(BY_SIDE):
        title = "excess and shortfall"
    return Measure("risk", title[0].upper() + title[1:], most=np.inf)


def of_numbers(losses: Sequence[Divergence]) -> list[Measure]:
    """The measures of a predicted number, the most familiar first."""
    if any(loss.side for loss in losses):
        return [risk(losses), COVERAGE, *OF_NUMBERS]
    familiar = all(loss.quadratic for loss in losses)
    return [*OF_NUMBERS, risk(losses)] if familiar else [risk(losses), *OF_NUMBERS]


@dataclass(frozen=True, eq=False)
class Ratio:
    """A measure of a few models, with its events kept by row.

    With a_u and b_u the sums within resampling unit u, the measure is r = sum a_u / sum b_u, and
    the unit's influence on it is (a_u - r b_u) / sum b_u. Two measures then have the covariance
    sum_u influence_u influence'_u, so no bootstrap has to be drawn.
    """

    measure: Measure
    events: Sequence[np.ndarray]
    cases: Cases

    def among(self, rows: np.ndarray) -> "Ratio":
        cases = Cases(self.cases.weight[rows], self.cases.unit[rows])
        return Ratio(self.measure, [event[rows] for event in self.events], cases)

    @cached_property
    def terms(self) -> np.ndarray:
        """(2, n, M) each row's part in the numerator and in the denominator."""
        both = [self.measure.above, self.measure.below]
        return np.tensordot(both, np.broadcast_arrays(*self.events), 1)

    @cached_property
    def moments(self) -> Moments:
        return self.measure.moments(EventSums.of(self.events, self.cases))

    def interval(self) -> Interval:
        return self.measure.ends(self.moments)

    @property
    def units(self) -> np.ndarray:
        """(M,) how many equal units the measure's rows are worth."""
        return self.moments.units

    @cached_property
    def influence(self) -> np.ndarray:
        """(units, M), in the order of the units' numbers. NaN where the measure is undefined."""
        above, below = (self.cases.by_unit @ term for term in self.terms)
        total = np.where(below.any(axis=0), below.sum(axis=0), np.nan)
        value = above.sum(axis=0) / total
        slope = 2 * np.sqrt(np.where(value > 0, value, 1)) if self.measure.root else 1
        return np.asarray((above - value * below) / total / slope)
