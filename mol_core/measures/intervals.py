"""The interval of a measure, for many models at once.

Every measure but AUC is a ratio of weighted sums of a few events per row, such as "flagged and
positive". With x_u the events summed over resampling unit u, `EventSums` keeps T = sum_u x_u and
S = sum_u x_u x_u'. The ratio r = a.T / b.T then has the variance

    (a - r b)' S (a - r b) / (b.T)^2

for any a and b, so one pass over the predictions serves all measures and all costs. Where the
weights are estimates, each way in which they may be off adds to S as one more unit would. An
interval is for one model, chosen beforehand. Arrays of predictions are (rows, models).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from mol_core.problem.holding_out.next_period import next_variance

# Each end of a 95% interval holds with this chance.
END_OF_95 = 0.975
# Weights and units that raise a variance by less than this factor are as good as none.
PLAIN_EFFECT = 1.1
# Shifts are numbered from here, beyond any unit.
FIRST_SHIFT = 2**40
# An interval of a loss whose ends are this many times apart is not shown. These words are.
VAGUE = 100.0
TOO_FEW = "too few labels to say"
# At this factor it has no end.
ENDLESS = 1e30


def is_vague(low: ArrayLike, high: ArrayLike, root: bool, time: str | None) -> np.ndarray:
    """Of a measure that is positive and has no upper bound. `root`: it is the root of a loss.

    In `time`, periods can differ by any factor, and only an interval without an end says nothing.
    """
    if time:
        return np.isinf(high)
    return np.asarray(high) > np.asarray(low) * (np.sqrt(VAGUE) if root else VAGUE)


class Interval(NamedTuple):
    """A measure and the ends of its interval: numbers, or arrays of one shape. NaN if undefined."""

    value: Any
    low: Any
    high: Any

    def at(self, *index: Any) -> "Interval":
        return Interval(self.value[index], self.low[index], self.high[index])


@dataclass(frozen=True, eq=False)
class Cases:
    """How much each labeled row counts, and the resampling unit that it belongs to; both (n,).

    shifts: (R, n) independent standard errors of estimated weights, as shares of them.
    """

    weight: np.ndarray
    unit: np.ndarray
    shifts: np.ndarray | None = None

    @cached_property
    def by_unit(self) -> sparse.csr_array:
        """(units, n): multiplying by it sums weighted rows within each unit."""
        units, index = np.unique(self.unit, return_inverse=True)
        shape = (len(units), len(index))
        return sparse.csr_array((self.weight, (index, np.arange(len(index)))), shape)

    @cached_property
    def by_shift(self) -> np.ndarray:
        """(R, n): multiplying by it gives what each shift adds to a weighted sum."""
        return np.empty((0, len(self.unit))) if self.shifts is None else self.shifts * self.weight

    @cached_property
    def by_source(self) -> sparse.csr_array:
        """Both of those: the independent sources of a measure's error."""
        return sparse.vstack([self.by_unit, sparse.csr_array(self.by_shift)], format="csr")

    @property
    def sources(self) -> np.ndarray:
        """A rising number for each of them, which is the same in every group."""
        return np.r_[np.unique(self.unit), FIRST_SHIFT + np.arange(len(self.by_shift))]

    @cached_property
    def rows_per_unit(self) -> float:
        """The effective number of rows, over that of units."""
        squares = float(self.weight @ self.weight)
        return float(np.square(self.by_unit.sum(axis=1)).sum()) / squares if squares else 1.0

    @cached_property
    def plain(self) -> bool:
        """Whether these are all but independent rows of equal weight."""
        units = self.by_unit.sum(axis=1)
        return bool(len(self.weight) * (units @ units) <= PLAIN_EFFECT * units.sum() ** 2)

    def among(self, kept: np.ndarray) -> "Cases":
        shifts = None if self.shifts is None else self.shifts[:, kept]
        return Cases(self.weight[kept], self.unit[kept], shifts)


@dataclass(frozen=True, eq=False)
class EventSums:
    """`totals` is (events, models), `products` (events, events, models), `shifted` (R, events,
    models). `rows_per_unit` is that of their `Cases`.
    """

    totals: np.ndarray
    products: np.ndarray
    shifted: np.ndarray
    rows_per_unit: float

    @classmethod
    def of(cls, events: Sequence[np.ndarray], cases: Cases) -> "EventSums":
        """Each event is (n, models), or (n, 1) if it is the same for all models."""
        sums = [cases.by_unit @ event for event in events]
        models = max(event.shape[1] for event in events)
        totals = np.empty((len(sums), models))
        products = np.empty((len(sums), len(sums), models))
        shifted = np.empty((len(cases.by_shift), len(sums), models))
        for i, first in enumerate(sums):
            totals[i] = first.sum(axis=0)
            if len(shifted):
                shifted[:, i] = cases.by_shift @ events[i]
            for j, second in enumerate(sums[: i + 1]):
                products[i, j] = products[j, i] = np.einsum("u...,u...->...", first, second)
        return cls(totals, products, shifted, cases.rows_per_unit)

    def ratio(self, above: np.ndarray, below: np.ndarray, binomial: float = 0.0) -> "Moments":
        """A share varies at least `binomial` times as much as one of independent rows.

        A few heavy rows that happen to agree would otherwise pass for certainty.
        """
        total = below @ self.totals
        # Rounding can leave a trace where nothing was counted.
        total = np.where(total > 1e-12 * np.abs(below) @ self.totals.clip(0), total, np.nan)
        value = above @ self.totals / total
        slope = above[:, None] - value * below[:, None]
        variance = np.einsum("im,ijm,jm->m", slope, self.products, slope).clip(0) / total**2
        units = total**2 / np.einsum("i,ijm,j->m", below, self.products, below)
        if binomial:
            least = binomial * value * (1 - value) / (units * self.rows_per_unit)
            variance = np.maximum(variance, least)
        variance += np.square(np.einsum("rim,im->rm", self.shifted, slope)).sum(axis=0) / total**2
        return Moments(value, variance, units, units - 1)


class Moments(NamedTuple):
    """A ratio, its variance, the effective number of units behind it, and the variance's degrees
    of freedom; all of one shape.

    Each end of an interval holds with the chance `level`.
    """

    value: np.ndarray
    variance: np.ndarray
    units: np.ndarray
    freedom: np.ndarray

    def at(self, *index: Any) -> "Moments":
        return Moments(*(each[index] for each in self))

    def ahead(self, by_period: "Moments", labeled: float) -> "Moments":
        """For the next period, from these moments of rows and those of the measured periods."""
        periods = by_period.units
        variance = next_variance(by_period.variance, self.variance, periods, labeled)
        return Moments(self.value, variance, self.units / (1 + periods * labeled), periods - 1)

    @property
    def _unsure(self) -> np.ndarray:
        """Whether the variance rests on fewer cases than the value. Korn and Graubard allow so."""
        return np.asarray(self.freedom < self.units - 1 - 1e-6)

    def _as_binomial(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """A share, and the number of independent rows that would leave it as unsure."""
        value, variance = np.clip(self.value, 0, 1), self.variance
        inner = (variance > 0) & (value * (1 - value) > 1e-12)
        size = np.where(inner, value * (1 - value) / np.where(inner, variance, 1), self.units)
        if (few := self._unsure).any():
            usual, own = (_student(each, level) for each in (self.units - 1, self.freedom))
            size = np.where(few, size * (usual / own) ** 2, size)
        return value, np.maximum(np.where(self.freedom < 1e-9, np.minimum(size, 1), size), 1e-3)

    def exact_share(self, level: float) -> Interval:
        """Clopper and Pearson's at that size (Korn and Graubard). Wilson's is too bold near 1."""
        value, size = self._as_binomial(level)
        # The one more miss that makes it exact is a row's, and not a whole period's.
        more = np.where(self._unsure, np.minimum(size / self.units, 1), 1)
        low, high = (
            _least_share(each * size, (1 - each) * size, more, level) for each in (value, 1 - value)
        )
        return Interval(value, np.minimum(low, value), np.maximum(1 - high, value))

    def share(self, level: float) -> Interval:
        """From 0 to 1: Wilson's at that size. It has width at 0."""
        value, size = self._as_binomial(level)
        shrink = special.ndtri(level) ** 2 / size
        half = np.sqrt(shrink * value * (1 - value) + shrink**2 / 4)
        low, high = ((value + shrink / 2 + side * half) / (1 + shrink) for side in (-1, 1))
        return Interval(value, np.clip(low, 0, value), np.clip(high, value, 1))

    def signed(self, level: float) -> Interval:
        """Of either sign: Student's."""
        reach = self._reach(level)
        return Interval(self.value, self.value - reach, self.value + reach)

    def positive(self, level: float) -> Interval:
        """From 0 up. Losses are skewed, so the interval is even on the log scale."""
        stretch = np.exp(self._reach(level) / np.where(self.value > 0, self.value, 1))
        stretch = np.where(stretch > ENDLESS, np.inf, stretch)
        high = np.where(np.isinf(stretch), np.inf, self.value * np.nan_to_num(stretch, posinf=1))
        return Interval(self.value, self.value / stretch, high)

    def _reach(self, level: float) -> np.ndarray:
        reach = _student(self.freedom, level) * np.sqrt(self.variance)
        # One unit shows no spread at all, which is not the same as none.
        return np.where(self.units < 1 + 1e-9, np.inf, reach)


def _student(freedom: np.ndarray, level: float) -> np.ndarray:
    distinct, each = np.unique(np.maximum(freedom, 1), return_inverse=True)
    return np.asarray(special.stdtrit(distinct, level)[each])


def _least_share(
    hits: np.ndarray, misses: np.ndarray, more: np.ndarray, level: float
) -> np.ndarray:
    """The low quantile of Beta(hits, misses + more).

    Its odds are a ratio of two gamma variables, whose cube roots are all but normal (Paulson).
    That gives the chance of a false pass to two digits, a hundred times faster than the inverse.
    """
    shapes = np.maximum(hits, 1e-9), misses + more
    squared, (first, second) = special.ndtri(level) ** 2, (1 / (9 * shape) for shape in shapes)
    ahead, middle = np.maximum(1 - first, 0) ** 2 - squared * first, (1 - first) * (1 - second)
    room = middle**2 - ahead * ((1 - second) ** 2 - squared * second)
    root = np.where(ahead > 0, ahead, 0) / np.maximum(middle + np.sqrt(np.maximum(room, 0)), 1e-9)
    odds = root * root * root * shapes[0] / shapes[1]
    least = np.where(misses < 1e-9, np.exp(np.log(1 - level) / shapes[0]), odds / (1 + odds))
    # With under one miss, the cube root is far from normal.
    few = shapes[1] < 1
    least[few] = special.betaincinv(shapes[0][few], shapes[1][few], 1 - level)
    return least
