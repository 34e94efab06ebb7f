"""Whether a column's values are spread otherwise in new rows than in the study's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from mol_core.learning.features.part import Part
from mol_core.measures.intervals import Cases

BINS = 10
# Each bin should expect so many units of the smaller table.
UNITS_PER_BIN = 10
# With many rows any difference is significant. It counts from this share of the rows on.
MOVED = 0.1


@dataclass(frozen=True)
class Drift:
    """`moved` is the share of rows that would have to change bins. `chance` is a p-value."""

    moved: float
    chance: float

    def found(self, level: float) -> bool:
        return self.moved >= MOVED and self.chance < level


def drift(old: pd.Series, new: pd.Series, cases: tuple[Cases, Cases]) -> Drift:
    """A G-test on bins of both tables' cells together. Empty cells are a bin of their own."""
    sizes = np.array(list(map(_units, cases)))
    bins = int(np.clip(sizes.min() // UNITS_PER_BIN, 2, BINS))
    codes = np.split(_binned(pd.concat([old, new], ignore_index=True), bins), [len(old)])
    pairs = zip(codes, (table.weight for table in cases), strict=True)
    shares = np.array([np.bincount(code, mass, bins + 2) / mass.sum() for code, mass in pairs])
    shares = shares[:, shares.any(axis=0)]
    statistic = 2 * sizes @ special.rel_entr(shares, sizes @ shares / sizes.sum()).sum(axis=1)
    chance = special.chdtrc(max(shares.shape[1] - 1, 1), max(statistic, 0))
    return Drift(float(np.abs(shares[0] - shares[1]).sum() / 2), float(chance))


def feature_drift(part: Part, old: pd.Series, new: pd.Series, cases: tuple[Cases, Cases]) -> Drift:
    """The largest drift in any trait of the cells. `old` are those of the study's table."""
    pairs = zip(part.on_pool.traits(old), part.traits(new), strict=True)
    drifts = [drift(before, now, cases) for before, now in pairs]
    largest = max(drifts, key=lambda found: found.moved)
    return Drift(largest.moved, len(drifts) * largest.chance)


def _units(cases: Cases) -> float:
    """How many equal and independent rows these are worth."""
    weight = cases.by_unit.sum(axis=1)
    return float(weight.sum() ** 2 / (weight @ weight))


def _binned(cells: pd.Series, bins: int) -> np.ndarray:
    """(n,) 0 where empty, and else 1 to `bins` + 1."""
    if cells.dtype.kind == "f" and cells.nunique() > bins:
        code = np.ceil(cells.rank(pct=True).to_numpy() * bins)
    else:
        code = cells.value_counts().index[:bins].get_indexer(cells) + 2
    return np.where(cells.isna(), 0, code).astype(int)
