"""A distribution of the label on each row, and what a prediction g is expected to cost under it.

A distribution is Q quantiles at fixed levels, with its chance spread evenly between them. Its CDF F
is then piecewise linear, and the expected excess E(g - Y)+ is the integral of F: convex, with the
slope F(g). The expected shortfall is the excess less (g - mean).
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mol_core.learning.features.design import row_slices
from mol_core.problem.support import Support

# A single value, such as a count's 0, would put a kink into the loss. So no chance is denser than
# if all of it lay within this share of the row's mean deviation.
NARROWEST = 0.1
# No row's deviation counts as less than the first share of the rows' mean deviation, nor that as
# less than the second share of their means' spread: float32 must tell the quantiles apart.
LEAST_DEVIATION = 0.05
LEAST_NOISE = 0.03
# A teacher's outermost quantiles are taken this far inside 0 and 1.
EDGE = 5e-4
# Predictions that are worked on at once, which stay in the cache.
CELLS = 50_000


def levels(count: int) -> np.ndarray:
    """From 0 to 1, and finer toward both ends, where quantiles lie further apart."""
    return np.sin(np.linspace(0, np.pi / 2, count)) ** 2


def mean_of(quantiles: np.ndarray) -> np.ndarray:
    return np.asarray(np.trapezoid(quantiles, levels(quantiles.shape[1])))


def _accumulated(widths: np.ndarray) -> np.ndarray:
    return np.pad(np.cumsum(widths, axis=1), ((0, 0), (1, 0)))


@dataclass(frozen=True, eq=False)
class Distributions:
    """The quantiles are `mean` (n,) plus `offsets` (n, Q), which are float32 and ascend."""

    mean: np.ndarray
    offsets: np.ndarray
    _tables: dict[type, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def smoothed(cls, quantiles: np.ndarray, support: Support) -> "Distributions":
        """With single values widened.

        Those on an end widen outward, so that a model that is clipped there lands right on it.
        """
        mean, chances = mean_of(quantiles), np.diff(levels(quantiles.shape[1]))
        deviation = mean_of(np.abs(quantiles - mean[:, None]))
        typical = max(deviation.mean(), LEAST_NOISE * mean.std(), 1e-9 * np.abs(mean).max()) or 1.0
        deviation = np.maximum(deviation, LEAST_DEVIATION * typical)
        added = np.maximum(NARROWEST * np.outer(deviation, chances) - np.diff(quantiles), 0)
        below = quantiles[:, 1:] <= support[0]
        inside = added * ~below * (quantiles[:, :-1] < support[1])
        anchor = (added * below).sum(axis=1) + mean_of(_accumulated(inside))
        offsets = quantiles - mean[:, None] + _accumulated(added) - anchor[:, None]
        moved = mean_of(offsets)
        return cls(mean + moved, (offsets - moved[:, None]).astype(np.float32))

    @classmethod
    def around(cls, mean: np.ndarray, reach: np.ndarray | float) -> "Distributions":
        """Uniform, from `reach` below each mean to as far above."""
        return cls(mean, np.outer(np.broadcast_to(reach, len(mean)), [-1, 1]).astype(np.float32))

    @classmethod
    def joined(cls, parts: "list[Distributions]") -> "Distributions":
        means, offsets = [part.mean for part in parts], [part.offsets for part in parts]
        return cls(np.concatenate(means), np.concatenate(offsets))

    def __len__(self) -> int:
        return len(self.mean)

    def take(self, rows: np.ndarray) -> "Distributions":
        return Distributions(self.mean[rows], self.offsets[rows])

    def between(self, low: float, high: float) -> np.ndarray:
        """(n,) the mean of the quantiles from one level to another, or the quantile at one."""
        known = levels(self.offsets.shape[1])
        shares = [np.interp(np.linspace(low, high, 50), known, unit) for unit in np.eye(len(known))]
        return np.asarray(self.mean + self.offsets @ np.mean(shares, axis=1))

    @cached_property
    def center(self) -> float:
        return float(self.mean.mean())

    @cached_property
    def deviation(self) -> float:
        """A typical row's standard deviation."""
        return float(np.sqrt(self.variance).mean())

    @cached_property
    def variance(self) -> np.ndarray:
        a, b = self.offsets[:, :-1].astype(float), self.offsets[:, 1:]
        return np.asarray((a * a + a * b + b * b) / 3 @ np.diff(levels(self.offsets.shape[1])))

    def _table(self, dtype: type) -> np.ndarray:
        """(n * (Q + 1), 4) per row and piece: its start, and there the excess, F and density / 2.

        The first piece lies below all quantiles, and the last above.
        """
        if dtype not in self._tables:
            knots, known = self.offsets.astype(float), levels(self.offsets.shape[1])
            widths = np.diff(knots)
            table: np.ndarray = np.zeros((len(self), len(known) + 1, 4), dtype=dtype)
            table[:, 0, 0], table[:, 1:, 0], table[:, 1:, 2] = knots[:, 0], knots, known
            table[:, 2:, 1] = np.cumsum(widths * (known[1:] + known[:-1]) / 2, axis=1)
            np.divide(np.diff(known) / 2, widths, out=table[:, 1:-1, 3], where=widths > 0)
            self._tables[dtype] = table.reshape(-1, 4)
        return self._tables[dtype]

    def expected(self, rows: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected excess and F, at predictions that are (n, M) `error` above the means."""
        table, count = self._table(error.dtype.type), self.offsets.shape[1]
        excess, chance = np.empty_like(error), np.empty_like(error)
        for part in row_slices(len(rows), max(CELLS // error.shape[1], 1)):
            at, own = rows[part], error[part]
            # Along the rows, each comparison is one long loop, however few the models.
            knots, across = np.ascontiguousarray(self.offsets[at].T), np.ascontiguousarray(own.T)
            piece = np.add.reduce((knots[:, None] <= across).view(np.uint8), dtype=np.uint8)
            start, area, below, half = np.moveaxis(
                table.take(piece.T + (count + 1) * at[:, None], axis=0), 2, 0
            )
            step = own - start
            rise = half * step
            middle = below + rise
            np.add(middle, rise, out=chance[part])
            np.add(area, np.multiply(middle, step, out=step), out=excess[part])
        return excess, chance

    def density(self, rows: np.ndarray, error: np.ndarray) -> np.ndarray:
        """(n,) at (n,) errors, averaged over a stretch: a step crosses many pieces."""
        reach = np.sqrt(self.variance[rows] / 4 + error**2 / 2)
        chance = self.expected(rows, error[:, None] + np.outer(reach, [-1, 1]))[1]
        far = 0.05 / (np.sqrt(self.variance[rows]) + 4 * np.abs(error))
        return np.asarray(np.maximum(np.diff(chance)[:, 0] / (2 * reach), far))
