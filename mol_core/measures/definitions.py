"""The table of measures. A new one is an entry of `OF_CLASSES` or `OF_NUMBERS`, and no more.

A measure is a ratio of weighted sums of events per row, such as "flagged and positive".
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property

import numpy as np

from mol_core.errors import InputError
from mol_core.measures.auc import Area
from mol_core.measures.intervals import END_OF_95, Cases, EventSums, Interval, Moments
from mol_core.measures.policies import REVIEW
from mol_core.measures.subjects import Subject
from mol_core.problem.divergences import Divergence
from mol_core.problem.links import per_output
from mol_core.problem.losses import Undefined
from mol_core.problem.problem import Problem

#: From a subject and (its rows, M) actions, each event as (n, M), or (n, 1) if all share it.
#: Those of review come last, and are left out if they never happen.
Events = Callable[[Subject, np.ndarray], list[np.ndarray]]
#: People are shown the money for this many cases.
MONEY_PER = 1000
# Bins of probabilities. Fewer rows in one would show noise.
MOST_BINS, ROWS_PER_BIN = 10, 30
#: To stand beside the numbers of a policy that hands cases over.
UNDER_REVIEW = (
    "Accuracy, error, precision and F1 are of the cases that the model decides. For recall and "
    "false alarms, a reviewed case counts as rightly handled."
)


def residuals(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    error = predicted - subject.label[:, None]
    return [error**2, np.abs(error), error, subject.ones]


def misses(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    if subject.forecast:
        return [*subject.forecast.expected(predicted), subject.ones]
    error = predicted - subject.label[:, None]
    return [np.maximum(error, 0), np.maximum(-error, 0), error >= 0, subject.ones]


def mistakes(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    wrong, reviewed = _not(subject.is_class(predicted)), predicted == REVIEW
    return [wrong * ~reviewed, subject.ones, reviewed] if reviewed.any() else [wrong, subject.ones]


def detections(subject: Subject, predicted: np.ndarray) -> list[np.ndarray]:
    flagged, truth = predicted == subject.positive_class, subject.is_positive[:, None]
    kinds = (
        (flagged, True, reviewed) if (reviewed := predicted == REVIEW).any() else (flagged, True)
    )
    return [kind * own for kind in kinds for own in (truth, _not(truth))]


def losses(subject: Subject, raw: np.ndarray) -> list[np.ndarray]:
    if subject.loss.side:
        excess, shortfall, _, ones = misses(subject, raw[:, 0])
        return [excess if subject.loss.side == "high" else shortfall, ones]
    label = subject.label[:, None]
    if subject.loss.link.classifies:
        label = per_output(1.0 * subject.is_class(np.arange(max(raw.shape[1], 2))[None]))
    return [subject.loss.value(label, raw), subject.ones]


def score_bins(score: np.ndarray) -> np.ndarray:
    """(n,) numbers from 0 of bins with equally many rows, as far as ties allow."""
    count = int(_bin_count(len(score)))
    edges = np.quantile(score, np.arange(1, count) / count) if len(score) else []
    return np.asarray(np.unique(np.searchsorted(edges, score), return_inverse=True)[1])


def _bin_count(rows: np.ndarray | int) -> np.ndarray:
    return np.asarray(np.clip(rows // ROWS_PER_BIN, 2, MOST_BINS))


def surprises(subject: Subject, raw: np.ndarray) -> list[np.ndarray]:
    """Truth less chance, with the sign of its bin's sum. Among more classes, the likeliest's."""
    chances = subject.loss.link.mean(raw)
    chance, named = chances.max(axis=1), chances.argmax(axis=1) + (raw.shape[1] == 1)
    surprise = subject.is_class(named) - chance
    for own, bins in zip(surprise.T, map(score_bins, chance.T), strict=True):
        own *= np.sign(np.bincount(bins, subject.cases.weight * own))[bins]
    return [surprise, subject.ones]


def _not(chance: np.ndarray) -> np.ndarray:
    return ~chance if chance.dtype == bool else 1 - chance


# The events of those functions, as vectors that combine by + and -.
SQUARED, ABSOLUTE, SIGNED, EACH = np.eye(4)
OVER, UNDER, COVERED, _ = np.eye(4)
HIT, ALARM, POSITIVE, NEGATIVE, REVIEWED_POSITIVE, REVIEWED_NEGATIVE = np.eye(6)
WRONG, ANY, REVIEWED = np.eye(3)
DECIDED = ANY - REVIEWED
LOSS, ROW = np.eye(2)
FLAGGED, MISSED, CASE = HIT + ALARM, POSITIVE - HIT - REVIEWED_POSITIVE, POSITIVE + NEGATIVE


@dataclass(frozen=True)
class Measure:
    """The sum of the events `above` over the sum of those `below`. {} in `meaning` is the class."""

    key: str
    label: str
    meaning: str
    events: Events
    above: np.ndarray = field(compare=False)
    below: np.ndarray = field(compare=False)
    _: KW_ONLY
    #: Its largest possible value.
    most: float = 1.0
    #: More is better. A `neutral` one is only called higher; a `signed` one is best at 0.
    higher: bool = False
    neutral: bool = False
    signed: bool = False
    #: It is the square root of that ratio.
    root: bool = False
    #: Each class counts the same.
    balanced: bool = False
    #: It does not look at labels, and so is taken on the whole pool.
    label_free: bool = False
    #: It judges raw predictions, whatever the policy.
    scored: bool = False
    #: Those are first made the logits of probabilities.
    calibrated: bool = False
    #: Compare, the audit and the card show it unasked.
    brief: bool = True
    #: How a teacher's own error joins an estimate, which is taken against that teacher.
    noise: np.ufunc | None = None
    #: A share varies at least this many times as much as the binomial one of the same rows.
    binomial: float = 1.0
    #: The events that costs are paid for.
    prices: np.ndarray | None = field(default=None, compare=False)

    @property
    def percent(self) -> bool:
        return self.most == 1 and self.prices is None

    @property
    def skewed(self) -> bool:
        """Whether it is a mean loss, which a few large errors can decide."""
        return self.most == np.inf and not self.signed

    @property
    def of_a_class(self) -> bool:
        return self.events is detections

    @property
    def across_classes(self) -> bool:
        """Whether it takes all classes of an objective's rows, though that is about only one."""
        return self.of_a_class or self.balanced or self.label_free or self.calibrated

    @property
    def picks_its_cases(self) -> bool:
        """Whether it is of the flagged rows, which differ between a fold's model and the last."""
        return self.of_a_class and bool(self.below @ FLAGGED)

    @property
    def unit(self) -> str:
        """Its name within a sentence."""
        if self.prices is not None:
            return f"cost per {MONEY_PER:,} cases"
        return self.label if self.label.isupper() else self.label.lower()

    def is_risk_under(self, loss: Divergence) -> bool:
        own = {"high": EXCESS, "low": SHORTFALL, None: RMSE if loss.quadratic else RISK}[loss.side]
        return self.key in (RISK.key, own.key)

    def needs(self, sought: np.ndarray) -> np.ndarray:
        """Which rows it rests on, of rows that are or are not of the class that is sought."""
        if self.scored or not self.of_a_class:
            return np.ones_like(sought)
        used = np.abs(self.above) + np.abs(self.below)
        return np.where(sought, used @ (HIT + POSITIVE), used @ (ALARM + NEGATIVE)) > 0

    def on(self, subject: Subject, predicted: np.ndarray) -> "Ratio | Area":
        return Ratio(self, self.events(subject, predicted), subject.cases)

    def moments(self, sums: EventSums) -> Moments:
        """Before the root, and as a share of `most` if there is a most."""
        with np.errstate(invalid="ignore", divide="ignore"):
            above, below = self.above[: len(sums.totals)], self.below[: len(sums.totals)]
            if self.most == np.inf:
                return sums.ratio(above, below)
            return sums.ratio(above / self.most, below, self.binomial)

    def value(self, mean: np.ndarray) -> np.ndarray:
        """From the moments' value."""
        if self.most < np.inf:
            return np.asarray(np.clip(mean, 0, 1) * self.most)
        return np.sqrt(np.maximum(mean, 0)) if self.root else mean

    def error(self, moments: Moments) -> np.ndarray:
        """The standard error."""
        slope = 0.5 / np.maximum(self.value(moments.value), 1e-150) if self.root else 1
        return np.asarray(np.sqrt(moments.variance) * (self.most if self.most < np.inf else slope))

    def ends(self, moments: Moments, level: float = END_OF_95, *, exact: bool = False) -> Interval:
        """`exact` ones keep their level at every value of a share, and are wider on average."""
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            interval = moments.signed if self.signed else moments.positive
            share = moments.exact_share if exact else moments.share
            ends = (share if self.most < np.inf else interval)(level)
            return Interval(*map(self.value, ends))


class Ranking(Measure):
    def on(self, subject: Subject, predicted: np.ndarray) -> Area:
        return Area(subject, subject.loss.link.scores(predicted)[:, subject.positive_class])


class Miscalibration(Measure):
    def ends(self, moments: Moments, level: float = END_OF_95, *, exact: bool = False) -> Interval:
        """Each bin's noise adds to the value, by at most a normal's mean size."""
        with np.errstate(invalid="ignore", divide="ignore"):
            value, low, high = moments.signed(level)
            noise = np.sqrt(2 / np.pi * _bin_count(moments.units) * moments.variance)
            # Rows that all came out as foretold show no spread, and the next one may not.
            ends = value, low - noise - 1 / moments.units, high + 1 / moments.units
            return Interval(*map(self.value, ends))


@dataclass(frozen=True, eq=False)
class Ratio:
    """A measure of some models on one subject, with its events kept by row.

    With a_u and b_u the sums within resampling unit u, the measure is r = sum a_u / sum b_u, and
    the unit's influence on it is (a_u - r b_u) / sum b_u. Two measures then have the covariance
    sum_u influence_u influence'_u, so no bootstrap has to be drawn.
    """

    measure: Measure
    events: list[np.ndarray]
    cases: Cases

    @cached_property
    def moments(self) -> Moments:
        found = self.measure.moments(EventSums.of(self.events, self.cases))
        if not self.measure.skewed:
            return found
        # Where a few large errors make up the variance, it is hardly known (Satterthwaite).
        squares = np.square(self.influence[: self.cases.by_unit.shape[0]])
        with np.errstate(invalid="ignore", divide="ignore"):
            freedom = 1 / np.square(squares / squares.sum(axis=0)).sum(axis=0)
        return found._replace(freedom=np.fmin(freedom, found.freedom))

    def _by_row(self, factors: np.ndarray) -> np.ndarray:
        shape = np.broadcast_shapes(*(event.shape for event in self.events))
        used = np.flatnonzero(factors[: len(self.events)])
        return sum((factors[at] * self.events[at] for at in used), np.zeros(shape))

    @property
    def counted(self) -> np.ndarray:
        """(M,) how many rows it rests on."""
        return np.count_nonzero(self._by_row(self.measure.below), axis=0)

    @cached_property
    def influence(self) -> np.ndarray:
        """(sources, M), in the order of `Cases.sources`. NaN where the measure is undefined."""
        above = self.cases.by_source @ self._by_row(self.measure.above)
        below = self.cases.by_source @ self._by_row(self.measure.below)
        units = slice(self.cases.by_unit.shape[0])
        total = np.where(below[units].any(axis=0), below[units].sum(axis=0), np.nan)
        value = above[units].sum(axis=0) / total
        slope = 2 * np.sqrt(np.where(value > 0, value, 1)) if self.measure.root else 1
        return np.asarray((above - value * below) / total / slope)


# fmt: off
RISK = Measure("risk", "Risk", "The mean loss",
    losses, LOSS, ROW, most=np.inf, scored=True, noise=np.add)
OF_CLASSES = (
    Measure("accuracy", "Accuracy", "The share of rows that are predicted rightly",
        mistakes, DECIDED - WRONG, DECIDED, higher=True, brief=False),
    Measure("balanced_accuracy", "Balanced accuracy", "The mean of the classes' recalls",
        mistakes, DECIDED - WRONG, DECIDED, higher=True, balanced=True, brief=False),
    Measure("error_rate", "Error rate", "The share of rows that are predicted wrongly",
        mistakes, WRONG, DECIDED),
    Measure("recall", "Recall", "Of the rows that truly are {}, the share that is found",
        detections, POSITIVE - MISSED, POSITIVE, higher=True),
    Measure("precision", "Precision", "Of the rows predicted as {}, the share that truly is",
        detections, HIT, FLAGGED, higher=True),
    Measure("f1", "F1", "The harmonic mean of recall and precision of {}",
        detections, 2 * HIT, FLAGGED + HIT + MISSED, higher=True, brief=False, binomial=0.5),
    Measure("false_alarm_rate", "False-alarm rate", "Of the rows not {}, the share predicted so",
        detections, ALARM, NEGATIVE),
    Measure("selection_rate", "Selection rate", "The share of all rows that are predicted as {}",
        detections, FLAGGED, CASE, neutral=True, label_free=True),
    Ranking("auc", "AUC", "How often a row that is {} scores above one that is not",
        detections, HIT, CASE, higher=True, scored=True),
    Miscalibration("calibration_error", "Calibration error",
        "How far the probabilities are from the shares that come true",
        surprises, LOSS, ROW, scored=True, calibrated=True, binomial=0),
    Measure("money", "Money", "What missed cases of {} and false alarms cost",
        detections, MISSED + ALARM, CASE, brief=False, binomial=0,
        prices=np.array([MISSED, ALARM, REVIEWED_POSITIVE + REVIEWED_NEGATIVE])),
    REVIEW_RATE := Measure("review_rate", "Review rate", "The share of rows that a person takes",
        mistakes, REVIEWED, ANY, label_free=True),
)
OF_NUMBERS = (
    Measure("coverage", "Coverage", "The share of rows whose prediction is at least the truth",
        misses, COVERED, EACH, higher=True, neutral=True),
    EXCESS := Measure("excess", "Mean excess", "How far too high a prediction is, over all rows",
        misses, OVER, EACH, most=np.inf),
    SHORTFALL := Measure("shortfall", "Mean shortfall", "How far too low it is, over all rows",
        misses, UNDER, EACH, most=np.inf),
    Measure("money", "Money", "What the units too low and too high cost",
        misses, UNDER + OVER, EACH, most=np.inf, brief=False, prices=np.array([UNDER, OVER])),
    RMSE := Measure("rmse", "RMSE", "The typical size of an error, with large ones counting more",
        residuals, SQUARED, EACH, most=np.inf, root=True, noise=np.add),
    Measure("mae", "MAE", "The average size of an error",
        residuals, ABSOLUTE, EACH, most=np.inf, noise=np.hypot),
    Measure("bias", "Bias", "The mean of prediction minus truth",
        residuals, SIGNED, EACH, most=np.inf, signed=True, brief=False),
)
# fmt: on
#: Money of classes stands for that of numbers too, where no study is at hand.
MEASURES = {measure.key: measure for measure in (*OF_CLASSES, *OF_NUMBERS, *OF_CLASSES, RISK)}


def measures_for(problem: Problem, *, brief: bool = False, reviews: bool = False) -> list[Measure]:
    """Those that suit a study and a policy. Of the `brief` ones, the most telling is first."""
    own = [
        m
        for m in (OF_CLASSES if problem.classes else OF_NUMBERS)
        if reviews or m is not REVIEW_RATE
    ]
    found = [measure for measure in own if measure.events is not misses or problem.sided.any()]
    # A loaded study does not hold the code of a user's own loss.
    if not any(isinstance(loss, Undefined) for loss in problem.loss_of):
        familiar = problem.classes or all(loss.quadratic for loss in problem.losses)
        found.insert(0 if brief and not familiar else len(found), measure_of(problem, RISK.key))
    return [measure for measure in found if measure.brief or not brief]


def measure_of(problem: Problem, key: str, costs: tuple[float, ...] | None = None) -> Measure:
    """With the study's name for its risk, and with money at these costs."""
    if key == RISK.key:
        title = problem.losses[0].title
        if {loss.side for loss in problem.losses} == {"high", "low"}:
            title = "excess and shortfall"
        elif len({loss.name for loss in problem.losses}) > 1:
            title = "risk"
        return replace(RISK, label=title[0].upper() + title[1:])
    own = {measure.key: measure for measure in (OF_CLASSES if problem.classes else OF_NUMBERS)}
    if key not in own:
        raise InputError(
            f"This study predicts {'classes' if problem.classes else 'a number'}, so it has no "
            f"{key}; use {', '.join(measure.key for measure in measures_for(problem))}."
        )
    if (measure := own[key]).prices is None:
        return measure
    amounts = MONEY_PER * np.array(costs or (1, 1))
    if len(amounts) > len(measure.prices):
        raise InputError("Only cases of classes can be reviewed; give money two costs.")
    return replace(
        measure,
        above=amounts @ measure.prices[: len(amounts)],
        most=measure.most * (amounts.max() or 1),
    )
