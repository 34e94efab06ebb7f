"""The interval of a measure, for many models at once.

Every measure but AUC is a ratio of weighted sums of a few events per row, such as "flagged and
positive". With x_u the events summed over resampling unit u, `EventSums` keeps T = sum_u x_u and
S = sum_u x_u x_u'. The ratio r = a.T / b.T then has the variance

    (a - r b)' S (a - r b) / (b.T)^2

for any a and b, so one pass over the predictions serves all measures and all costs. An interval
is for one model, chosen beforehand. Arrays of predictions are (rows, models).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

# Each end of a 95% interval holds with this chance.
END_OF_95 = 0.975
# An interval of a loss whose ends are this many times apart is not shown. These words are.
VAGUE = 100.0
TOO_FEW = "too few labels to say"


def is_vague(low: ArrayLike, high: ArrayLike, *, root: bool = False) -> np.ndarray:
    """Of a measure that is positive and has no upper bound. `root`: it is the root of a loss."""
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
    """How much each labeled row counts, and the resampling unit that it belongs to; both (n,)."""

    weight: np.ndarray
    unit: np.ndarray

    @cached_property
    def by_unit(self) -> sparse.csr_array:
        """(units, n): multiplying by it sums weighted rows within each unit."""
        units, index = np.unique(self.unit, return_inverse=True)
        shape = (len(units), len(index))
        return sparse.csr_array((self.weight, (index, np.arange(len(index)))), shape)


@dataclass(frozen=True, eq=False)
class EventSums:
    """`totals` is (events, models) and `products` is (events, events, models)."""

    totals: np.ndarray
    products: np.ndarray

    @classmethod
    def of(cls, events: Sequence[np.ndarray], cases: Cases) -> "EventSums":
        """Each event is (n, models), or (n, 1) if it is the same for all models."""
        sums = [cases.by_unit @ event for event in events]
        models = max(event.shape[1] for event in events)
        totals = np.empty((len(sums), models))
        products = np.empty((len(sums), len(sums), models))
        for i, first in enumerate(sums):
            totals[i] = first.sum(axis=0)
            for j, second in enumerate(sums[: i + 1]):
                products[i, j] = products[j, i] = np.einsum("u...,u...->...", first, second)
        return cls(totals, products)

    def ratio(self, above: np.ndarray, below: np.ndarray) -> "Moments":
        total = below @ self.totals
        # Rounding can leave a trace where nothing was counted.
        total = np.where(total > 1e-12 * np.abs(below) @ self.totals.clip(0), total, np.nan)
        value = above @ self.totals / total
        slope = above[:, None] - value * below[:, None]
        spread = np.einsum("im,ijm,jm->m", slope, self.products, slope)
        units = total**2 / np.einsum("i,ijm,j->m", below, self.products, below)
        return Moments(value, np.maximum(spread, 0) / total**2, units)


class Moments(NamedTuple):
    """A ratio, its variance, and the effective number of units behind it; all of one shape.

    Each end of an interval holds with the chance `level`.
    """

    value: np.ndarray
    variance: np.ndarray
    units: np.ndarray

    def at(self, *index: Any) -> "Moments":
        return Moments(self.value[index], self.variance[index], self.units[index])

    def share(self, level: float) -> Interval:
        """From 0 to 1: Wilson's at the sample size that gives this variance. It has width at 0."""
        value, variance = np.clip(self.value, 0, 1), self.variance
        inner = (variance > 0) & (value * (1 - value) > 1e-12)
        size = np.where(inner, value * (1 - value) / np.where(inner, variance, 1), self.units)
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
        high = np.where(np.isinf(stretch), np.inf, self.value * np.nan_to_num(stretch, posinf=1))
        return Interval(self.value, self.value / stretch, high)

    def _reach(self, level: float) -> np.ndarray:
        freedom, each = np.unique(np.maximum(self.units - 1, 1), return_inverse=True)
        reach = special.stdtrit(freedom, level)[each] * np.sqrt(self.variance)
        # One unit shows no spread at all, which is not the same as none.
        return np.where(self.units < 1 + 1e-9, np.inf, reach)
