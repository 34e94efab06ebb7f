"""The measures that people use, for many models at once, each with a 95% interval.

Every measure but AUC is a ratio of weighted sums of a few events per row, such as "flagged and
positive". With x_u the events summed over resampling unit u, a `Tally` keeps T = sum_u x_u and
S = sum_u x_u x_u'. The ratio r = a.T / b.T then has the variance

    (a - r b)' S (a - r b) / (b.T)^2

for any a and b, so one pass over the predictions serves all measures and all costs. An interval
is for one model, chosen beforehand. Arrays of predictions are (rows, models).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

Z_95 = 1.959964

# The events of `detections`, as vectors that combine by + and -.
HIT, ALARM, POSITIVE, NEGATIVE = np.eye(4)
# The events of `residuals`.
SQUARED, ABSOLUTE, CASE = np.eye(3)


@dataclass(frozen=True, eq=False)
class Interval:
    """A measure and the ends of its interval; all (models,). NaN where it is undefined."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def times(self, factor: float) -> "Interval":
        return Interval(self.value * factor, self.low * factor, self.high * factor)

    def root(self) -> "Interval":
        return Interval(*(np.sqrt(np.maximum(it, 0)) for it in (self.value, self.low, self.high)))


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
class Tally:
    """`totals` is (events, models) and `products` is (events, events, models)."""

    totals: np.ndarray
    products: np.ndarray

    @classmethod
    def of(cls, events: Sequence[np.ndarray], cases: Cases) -> "Tally":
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

    def _ratio(self, above: np.ndarray, below: np.ndarray) -> tuple[np.ndarray, ...]:
        """The ratio, its variance, and the effective number of units behind it."""
        total = below @ self.totals
        # Rounding can leave a trace where nothing was counted.
        total = np.where(total > 1e-12 * self.totals.max(initial=0), total, np.nan)
        value = above @ self.totals / total
        slope = above[:, None] - value * below[:, None]
        spread = np.einsum("im,ijm,jm->m", slope, self.products, slope)
        units = total**2 / np.einsum("i,ijm,j->m", below, self.products, below)
        return value, np.maximum(spread, 0) / total**2, units

    def share(self, above: np.ndarray, below: np.ndarray) -> Interval:
        """A ratio from 0 to 1."""
        return _wilson(*self._ratio(above, below))

    def mean(self, above: np.ndarray, below: np.ndarray) -> Interval:
        """A ratio from 0 up. Losses are skewed, so the interval is even on the log scale."""
        value, variance, units = self._ratio(above, below)
        relative = np.sqrt(variance) / np.where(value > 0, value, 1)
        stretch = np.exp(special.stdtrit(np.maximum(units - 1, 1), 0.975) * relative)
        return Interval(value, value / stretch, value * stretch)


def _wilson(value: np.ndarray, variance: np.ndarray, units: np.ndarray) -> Interval:
    """Wilson's interval at the sample size that gives this variance. It has width at 0 and 1."""
    value = np.clip(value, 0, 1)
    inner = (variance > 0) & (value * (1 - value) > 1e-12)
    size = np.where(inner, value * (1 - value) / np.where(inner, variance, 1), units)
    pull = Z_95**2 / size
    half = np.sqrt(pull * value * (1 - value) + pull**2 / 4)
    low, high = ((value + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return Interval(value, np.clip(low, 0, value), np.clip(high, value, 1))


def residuals(label: np.ndarray, prediction: np.ndarray, cases: Cases) -> Tally:
    error = np.abs(prediction - label[:, None])
    return Tally.of([error**2, error, np.ones((len(label), 1))], cases)


def rmse(tally: Tally) -> Interval:
    return tally.mean(SQUARED, CASE).root()


def mae(tally: Tally) -> Interval:
    return tally.mean(ABSOLUTE, CASE)


def mistakes(wrong: np.ndarray, cases: Cases) -> Tally:
    return Tally.of([wrong, np.ones((len(wrong), 1))], cases)


def error_rate(tally: Tally) -> Interval:
    return tally.share(*np.eye(2))


def detections(positive: np.ndarray, flags: np.ndarray, cases: Cases) -> Tally:
    """`positive` (n,) says which rows are of the class, and `flags` which a model says are."""
    truth = positive[:, None]
    return Tally.of([flags & truth, flags & ~truth, truth, ~truth], cases)


def recall(tally: Tally) -> Interval:
    return tally.share(HIT, POSITIVE)


def precision(tally: Tally) -> Interval:
    return tally.share(HIT, HIT + ALARM)


def flagged(tally: Tally) -> Interval:
    return tally.share(HIT + ALARM, POSITIVE + NEGATIVE)


def money(tally: Tally, *, missed: float, alarm: float) -> Interval:
    """The mean cost per case, from the cost of a missed case and that of a false alarm."""
    dearest = max(missed, alarm) or 1.0
    cost = (missed * (POSITIVE - HIT) + alarm * ALARM) / dearest
    return tally.share(cost, POSITIVE + NEGATIVE).times(dearest)


def auc(positive: np.ndarray, score: np.ndarray, cases: Cases) -> Interval:
    """The area under the ROC curve. Its variance is DeLong's, summed within units."""
    weights = np.array([cases.weight * ~positive, cases.weight * positive])
    totals = weights.sum(axis=1)
    value, variance = np.full((2, score.shape[1]), np.nan)
    if not totals.all():
        return Interval(value, value, value)
    shares = weights / totals[:, None]
    for model, column in enumerate(np.ascontiguousarray(score.T)):
        levels, rank = np.unique(column, return_inverse=True)
        at = np.array([np.bincount(rank, share, len(levels)) for share in shares])
        # The share of each class that scores below each level; a tie counts half.
        below = np.cumsum(at, axis=1) - at / 2
        value[model] = at[1] @ below[0]
        wins = np.where(positive, below[0, rank], 1 - below[1, rank])
        influence = (wins - value[model]) / np.where(positive, totals[1], totals[0])
        variance[model] = np.square(cases.by_unit @ influence).sum()
    rarer = (1 / np.square(shares).sum(axis=1)).min()
    return _wilson(value, variance, np.full_like(value, rarer))


def confusion(truth: np.ndarray, said: np.ndarray, classes: int) -> np.ndarray:
    """(true class, predicted class, models) counts of rows, from class indices."""
    rows = [said[truth == true] for true in range(classes)]
    return np.array([[(of == guess).sum(axis=0) for guess in range(classes)] for of in rows])
