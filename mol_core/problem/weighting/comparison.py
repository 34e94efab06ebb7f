"""Whether a target's labeled rows, under some weights, look like its unlabeled ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from mol_core.problem.weighting.binning import BINS, Binned

# All cuts of an ordered column are about as likely to mislead as so many independent ones.
INDEPENDENT_CUTS = 40
# A side with fewer rows than this is not compared.
FEWEST_ROWS = 10


class Cut(NamedTuple):
    """The rows of a `region` whose bin in the column `at` is among the (BINS,) `inside`.

    chance: that any cut of the column differs as much by luck. statistic: this one's G.
    """

    chance: float
    statistic: float
    at: int
    inside: np.ndarray
    region: np.ndarray


@dataclass(frozen=True, eq=False)
class TwoSamples:
    """Of m rows. `stratum`, `labeled` and `unit` are (m,).

    `odds` (m,) always says how many unlabeled rows each labeled one stands for. On an unlabeled
    row it is 1, or 0 if no label can stand for it.
    """

    binned: Binned
    stratum: np.ndarray
    labeled: np.ndarray
    unit: np.ndarray

    @cached_property
    def strata(self) -> list[np.ndarray]:
        return [self.stratum == each for each in np.unique(self.stratum)]

    @cached_property
    def regions(self) -> list[np.ndarray]:
        """Where labels may have been drawn in one way: everywhere, or within a stratum."""
        return [np.ones(len(self.stratum), dtype=bool), *self.strata][: 2 * len(self.strata) - 1]

    @cached_property
    def design_effect(self) -> float:
        """By how much luck is larger, if whole units were labeled together."""
        rate = np.bincount(self.stratum, self.labeled) / np.maximum(np.bincount(self.stratum), 1)
        surprise = self.labeled - rate[self.stratum]
        by_unit = np.bincount(np.unique(self.unit, return_inverse=True)[1], surprise)
        return max(float(by_unit @ by_unit) / max(float(surprise @ surprise), 1e-9), 1.0)

    def sides(self, odds: np.ndarray, region: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """The labeled and the unlabeled rows, with weights that sum to their effective number."""
        found = []
        for side in (self.labeled, ~self.labeled):
            if len(rows := np.flatnonzero(region & side & (odds > 0))) < FEWEST_ROWS:
                return []
            own = odds[rows]
            found.append((rows, own * own.sum() / (own @ own) / self.design_effect))
        return found

    def cuts(self, odds: np.ndarray, region: np.ndarray, among: Sequence[int]) -> Iterator[Cut]:
        """The most telling cut of each of some columns, by a G-test."""
        if not (sides := self.sides(odds, region)):
            return
        for at in among:
            codes, ordered = self.binned.codes[at], self.binned.ordered[at]
            counts = np.array([np.bincount(codes[rows], each, BINS) for rows, each in sides])
            if len(bins := np.flatnonzero(counts.any(axis=0))) < 2:
                continue
            if not ordered:
                bins = bins[np.argsort(counts[0, bins] / counts[:, bins].sum(axis=0))]
            below = np.cumsum(counts[:, bins], axis=1)
            statistics = _g(below[:, :-1], below[:, -1:])
            size = np.arange(1, len(bins))
            # Categories were sorted after looking, so each set of that size could have been it.
            tries = min(len(size), INDEPENDENT_CUTS) if ordered else special.comb(len(bins), size)
            chances = special.chdtrc(1, statistics) * tries
            best = np.lexsort((-statistics, chances))[0]
            inside = np.isin(np.arange(BINS), bins[: best + 1])
            yield Cut(chances[best], statistics[best], at, inside, region)

    def sharpest(self, odds: np.ndarray, regions: Sequence[np.ndarray]) -> Cut | None:
        """Of all columns, with the chance that any cut in any region differs as much by luck."""
        columns = range(len(self.binned.names))
        cuts = [cut for region in regions for cut in self.cuts(odds, region, columns)]
        if not cuts:
            return None
        best = min(cuts, key=lambda cut: (cut.chance, -cut.statistic))
        return best._replace(chance=best.chance * len(cuts))

    def chance_of(self, scores: np.ndarray, odds: np.ndarray, known: list[np.ndarray]) -> float:
        """That the means of (m, S) scores differ as much by luck, within `known` sets of rows."""
        design = 1.0 * np.column_stack([*self.strata, *known])
        left, chances = scores - design @ np.linalg.lstsq(design, scores)[0], []
        for sides in filter(None, (self.sides(odds, region) for region in self.regions)):
            means = [np.average(left[rows], axis=0, weights=each) for rows, each in sides]
            both = np.concatenate([rows for rows, _ in sides])
            spread = np.atleast_2d(np.cov(left[both].T)) * sum(1 / each.sum() for _, each in sides)
            difference = means[0] - means[1]
            statistic = difference @ np.linalg.pinv(spread, 1e-9, hermitian=True) @ difference
            chances.append(special.chdtrc(scores.shape[1], statistic))
        # The first region has all rows, and so the most power. It counts as several.
        weights = np.array([4 * max(len(chances) - 1, 1)] + [1] * len(chances))[: len(chances)]
        return float(np.min(chances * (weights.sum() / weights), initial=1))


def _g(below: np.ndarray, total: np.ndarray) -> np.ndarray:
    """(cuts,) of the two-by-two tables that (2, cuts) counts and their (2, 1) totals make."""
    table = np.array([below, np.maximum(total - below, 0)])
    expected = table.sum(axis=1, keepdims=True) * total / total.sum()
    return np.asarray(2 * special.kl_div(table, np.maximum(expected, 1e-300)).sum(axis=(0, 1)))
