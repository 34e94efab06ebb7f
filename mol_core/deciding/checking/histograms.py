"""One column of a study as counts in bins, and the least change that makes new cells fit them.

The counts are by stretch of the study's rows. A column that differed between the stretches, as a
temperature does, may look like any of them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from mol_core.record.outline import rounded_out

# The codes of a cell that is empty, of one that the model does not know, and of the first bin.
EMPTY, UNKNOWN, FIRST = 0, 1, 2
# A number is cut at these shares of the rows, which lie closer in the tails.
LEVELS = np.sin(np.linspace(0, np.pi / 2, 129)) ** 2
# Stretches differ if luck would make them so unlike less often than this.
LUCK = 1e-3
# A stretch with under this share of the usual rows tells nothing.
THIN = 0.25
# The next stretch may lie beyond the others by up to this share of their spread.
ONWARD = 0.5
# Any cell may lie this share of the range beyond it.
BEYOND = 0.25


class Batch(NamedTuple):
    """Some new rows, by (n,) `weight`, and what they are held against.

    mix: (tasks,) how much each task's rows of the study count.
    noise: how far chance can move a share, as the arcsine of its root.
    leeway: the same, and more if the rows are too few days to be like a stretch.
    """

    weight: np.ndarray
    mix: np.ndarray
    noise: float
    leeway: float


@dataclass(frozen=True, eq=False)
class Histogram:
    """`counts` is (tasks, stretches, codes), and `rows` the effective number behind them.

    Of a number, `lows` and `highs` are the ends of each bin from `FIRST` on.
    """

    counts: np.ndarray
    rows: float
    lows: np.ndarray | None = None
    highs: np.ndarray | None = None
    #: It counts time, as a week's number does, and so may have any whole number next.
    clock: bool = False

    @cached_property
    def wandering(self) -> float:
        """The share of the column's variation that lies between stretches, beyond luck."""
        counts = self.counts if self.lows is None else self.counts[..., FIRST:]
        between = total = freedom = 0.0
        for own in (own[own.any(axis=1)] for own in counts if own.any()):
            sizes, shares = own.sum(axis=1), own.sum(axis=0) / own.sum()
            apart = own / sizes[:, None] - shares
            if self.lows is None:
                between += sizes @ np.square(apart).sum(axis=1)
                total += own.sum() * (1 - shares @ shares)
            else:
                rank = np.cumsum(shares) - shares / 2 - 0.5
                between += sizes @ (apart @ rank) ** 2
                total += own.sum() * (shares @ rank**2)
            freedom += len(own) - 1
        if total < 1e-9 or not freedom:
            return 0.0
        share = float(between / total)
        return share if special.chdtrc(freedom, share * self.rows) < LUCK else 0.0

    def _stretches(self, mix: np.ndarray) -> np.ndarray:
        """(stretches, codes) counts; one stretch if they are all alike."""
        counts = np.tensordot(mix, self.counts, 1)
        if not self.wandering:
            return counts.sum(axis=0, keepdims=True)
        sizes = counts.sum(axis=1)
        return np.asarray(counts[sizes >= THIN * np.median(sizes[sizes > 0])])

    def redrawn(self, codes: np.ndarray, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        """(n,) `codes`, with the surplus of each replaced by those that are lacking."""
        counts = self._stretches(batch.mix)
        usual, size = counts.sum(axis=0) / counts.sum(), counts.shape[1]
        noise = np.where(np.arange(size) < FIRST, batch.noise, batch.leeway)
        most = _moved((counts / counts.sum(axis=1, keepdims=True)).max(axis=0), noise)
        if self.lows is not None:
            most[FIRST:] = 1
        now = np.bincount(codes, batch.weight, size) / batch.weight.sum()
        surplus = rng.random(len(codes)) * now[codes] > most[codes]
        lacking = np.maximum(usual - now, 0)
        if not (surplus.any() and lacking.any()):
            return codes
        return np.where(surplus, rng.choice(size, len(codes), p=lacking / lacking.sum()), codes)

    def clipped(self, numbers: np.ndarray, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        """(n,) each number within what the study had at its rank. Empty ones stay so."""
        counts = self._stretches(batch.mix)[:, FIRST:]
        counts, filled = counts[counts.any(axis=1)], np.flatnonzero(~np.isnan(numbers))
        if self.lows is None or self.highs is None or not (len(counts) and len(filled)):
            return numbers
        # Ties are broken at random, so that a column that is stuck has to spread out.
        order = filled[np.lexsort((rng.random(len(filled)), numbers[filled]))]
        weight = batch.weight[order]
        rank = (np.cumsum(weight) - weight / 2) / weight.sum()
        leeway = batch.leeway * np.sqrt(len(numbers) / len(filled))
        below, above = _moved(rank, -leeway), _moved(rank, leeway)
        shares = np.cumsum(counts, axis=1) / counts.sum(axis=1, keepdims=True)
        low = np.array([self.lows[np.searchsorted(own, below + 1e-9)] for own in shares])
        high = np.array([self.highs[np.searchsorted(own, above - 1e-9)] for own in shares])
        onward, beyond = ONWARD * self.wandering, BEYOND * (self.highs[-1] - self.lows[0])
        least = low.min(axis=0) - onward * np.ptp(low, axis=0) - beyond * (below == 0)
        most = high.max(axis=0) + onward * np.ptp(high, axis=0) + beyond * (above == 1)
        fitted = numbers.copy()
        fitted[order] = np.clip(numbers[order], least, most)
        return np.where(self.clock & (numbers % 1 == 0), numbers, fitted)

    def fitted(self, numbers: np.ndarray, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        """(n,) `clipped`, and with no more empty cells than the study had."""
        assert self.highs is not None
        codes = codes_of(numbers, self.highs)
        new = self.redrawn(codes, batch, rng)
        drawn = np.r_[[np.nan] * FIRST, self.highs][new]
        return np.where(new == codes, self.clipped(numbers, batch, rng), drawn)

    def outside(self, numbers: np.ndarray) -> np.ndarray:
        """(n,) which are empty, or beyond the study's range."""
        assert self.lows is not None and self.highs is not None
        return np.asarray(~((numbers >= self.lows[0]) & (numbers <= self.highs[-1])))


def bins_of(numbers: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `lows` and the `highs`. They go into bundles, so none gives a case's cell away."""
    known = np.sort(numbers[~np.isnan(numbers)])
    if not len(known):
        return np.zeros(1), np.zeros(1)
    cuts = np.unique(np.quantile(known, LEVELS, method="lower"))
    edges = np.unique(rounded_out(cuts, cuts, numbers, cases)[1])
    # Rounding can leave a bin without a cell.
    bins, firsts = np.unique(np.searchsorted(edges, known), return_index=True)
    lows, highs = rounded_out(known[firsts], cuts, numbers, cases)[0], edges[bins]
    return np.maximum(lows, np.r_[-np.inf, highs[:-1]]), highs


def codes_of(numbers: np.ndarray, highs: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(numbers), EMPTY, FIRST + np.searchsorted(highs[:-1], numbers))


def _moved(share: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    angle = np.arcsin(np.sqrt(np.clip(share, 0, 1))) + noise
    return np.asarray(np.sin(np.clip(angle, 0, np.pi / 2)) ** 2)
