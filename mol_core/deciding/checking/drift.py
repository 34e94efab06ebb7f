"""Whether a column's values are spread otherwise in new rows than in the study's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from mol_core.learning.features.encoding import Encoder
from mol_core.learning.features.words import Words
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
    sizes = np.array([_units(it) for it in cases])
    bins = int(np.clip(sizes.min() // UNITS_PER_BIN, 2, BINS))
    code = np.split(_binned(pd.concat([old, new], ignore_index=True), bins), [len(old)])
    pairs = zip(code, cases, strict=True)
    shares = np.array(
        [np.bincount(own, it.weight, bins + 2) / it.weight.sum() for own, it in pairs]
    )
    shares = shares[:, shares.any(axis=0)]
    statistic = 2 * sizes @ special.rel_entr(shares, sizes @ shares / sizes.sum()).sum(axis=1)
    chance = special.chdtrc(max(shares.shape[1] - 1, 1), max(statistic, 0))
    return Drift(float(np.abs(shares[0] - shares[1]).sum() / 2), float(chance))


def text_drift(part: Words, old: pd.Series, new: pd.Series, cases: tuple[Cases, Cases]) -> Drift:
    """The larger of two drifts: in how many of the words are known, and in what they point to.

    `old` are cells of the study's table.
    """
    seen = []
    for encoder, cells in ((Encoder((part,)).on_pool, old), (Encoder((part,)), new)):
        raw = encoder.transform(cells.to_frame()) @ part.start
        said = raw[:, 0] if raw.shape[1] == 1 else raw.argmax(axis=1)
        known = part.vocabulary.known_words(cells.fillna(""))
        seen.append(
            pd.DataFrame({"known": known, "said": said}, cells.index).mask(cells.isna(), axis=0)
        )
    found = max((drift(seen[0][it], seen[1][it], cases) for it in seen[0]), key=lambda it: it.moved)
    return Drift(found.moved, 2 * found.chance)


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
