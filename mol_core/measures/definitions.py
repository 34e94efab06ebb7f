"""What a model predicts, and every measure of that as a ratio of sums of events per row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mol_core.measures.intervals import Cases, EventSums, Interval
from mol_core.measures.subjects import Subject
from mol_core.problem.divergences import Divergence
from mol_core.problem.links import Link

#: From a subject and (its rows, M) predictions, each event as (n, M), or (n, 1) if all share it.
Events = Callable[[Subject, np.ndarray], list[np.ndarray]]


def prediction(link: Link, raw: np.ndarray, cutoff: np.ndarray | float | None = None) -> np.ndarray:
    """(n, C, M) raw predictions to (n, M) numbers or class indices, as an export gives them."""
    if not link.classifies:
        return link.mean(raw)[:, 0]
    if cutoff is not None:
        return np.asarray(link.mean(raw)[:, 0] >= cutoff, dtype=np.int16)
    return np.asarray(raw[:, 0] > 0 if raw.shape[1] == 1 else raw.argmax(axis=1), dtype=np.int16)


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """(true class, predicted class, models) counts of rows, from class indices."""
    rows = [predicted[truth == true] for true in range(classes)]
    return np.array([[(of == guess).sum(axis=0) for guess in range(classes)] for of in rows])


def residuals(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    error = np.abs(predicted - subject.label[:, None])
    return [error**2, error, np.ones((len(error), 1))]


def mistakes(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    return [predicted != subject.label[:, None], np.ones((len(predicted), 1))]


def detections(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    flagged, truth = (it == subject.positive_class for it in (predicted, subject.label[:, None]))
    return [flagged & truth, flagged & ~truth, truth, ~truth]


# The events of each of those three functions, as vectors that combine by + and -.
SQUARED, ABSOLUTE, CASE = np.eye(3)
WRONG, ROW = np.eye(2)
HIT, ALARM, POSITIVE, NEGATIVE = np.eye(4)


@dataclass(frozen=True)
class Measure:
    """The sum of the events `above` over the sum of those `below`, or the `root` of that.

    `most` is its largest possible value, and `higher` says that more is better.
    """

    key: str
    label: str
    events: Events = mistakes
    above: np.ndarray = field(default_factory=WRONG.copy, compare=False)
    below: np.ndarray = field(default_factory=ROW.copy, compare=False)
    most: float = 1.0
    higher: bool = False
    root: bool = False

    @property
    def percent(self) -> bool:
        return self.most == 1

    def interval(self, sums: EventSums) -> Interval:
        if self.most < np.inf:
            return sums.share(self.above / self.most, self.below).times(self.most)
        mean = sums.mean(self.above, self.below)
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
OF_NUMBERS = (RMSE, MAE)
OF_CLASSES = (ERROR_RATE, SELECTION_RATE, RECALL, FALSE_ALARM_RATE, PRECISION)
OF_A_CLASS = (RECALL, PRECISION, SELECTION_RATE)


def money(missed: float, alarm: float) -> Measure:
    """The mean cost per case, from the cost of a missed case and that of a false alarm."""
    cost, dearest = missed * (POSITIVE - HIT) + alarm * ALARM, max(missed, alarm) or 1.0
    return Measure("money", "Money", detections, cost, POSITIVE + NEGATIVE, most=dearest)


def risk(losses: Sequence[Divergence]) -> Measure:
    """Its events are a row's loss and 1. They take the raw prediction, so the caller gives them."""
    title = losses[0].title if len({loss.name for loss in losses}) == 1 else "risk"
    return Measure("risk", title[0].upper() + title[1:], most=np.inf)


def of_numbers(losses: Sequence[Divergence]) -> list[Measure]:
    """The measures of a predicted number, the most familiar first."""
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
    def _sums(self) -> EventSums:
        return EventSums.of(self.events, self.cases)

    @cached_property
    def terms(self) -> np.ndarray:
        """(2, n, M) each row's part in the numerator and in the denominator."""
        both = [self.measure.above, self.measure.below]
        return np.tensordot(both, np.broadcast_arrays(*self.events), 1)

    def interval(self, stretch: float = 1.0) -> Interval:
        """At 95%, or with the normal quantile multiplied by `stretch`."""
        with np.errstate(invalid="ignore", divide="ignore"):
            found = self.measure.interval(
                replace(self._sums, products=self._sums.products * stretch**2)
            )
        # One unit shows no spread at all, which is not the same as none.
        lone = (self.units < 1 + 1e-9) & (self.measure.most == np.inf)
        return Interval(
            found.value, np.where(lone, 0, found.low), np.where(lone, np.inf, found.high)
        )

    @cached_property
    def units(self) -> np.ndarray:
        """(M,) how many equal units the measure's rows are worth."""
        return self._sums.ratio(self.measure.above, self.measure.below)[2]

    @cached_property
    def influence(self) -> np.ndarray:
        """(units, M), in the order of the units' numbers. NaN where the measure is undefined."""
        above, below = (self.cases.by_unit @ term for term in self.terms)
        total = np.where(below.any(axis=0), below.sum(axis=0), np.nan)
        value = above.sum(axis=0) / total
        slope = 2 * np.sqrt(np.where(value > 0, value, 1)) if self.measure.root else 1
        return np.asarray((above - value * below) / total / slope)
