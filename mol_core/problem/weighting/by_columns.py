"""Labels that were drawn by a few columns: the cuts that show it, and weights raked to them."""

from dataclasses import dataclass

import numpy as np

from mol_core.problem.weighting.comparison import FEWEST_ROWS, Cut, TwoSamples

# A column is taken up if luck would make any differ so much less often than this.
SIGNIFICANT = 0.01
# One that is known to matter is cut further at this G, so that a smooth rate is followed closely.
FINER = 2.7
# Labels that differ in more ways than this were drawn by something that the table does not have.
MOST_COLUMNS = 3
MOST_CUTS = 16
# Fewer labels than this cannot stand for the rows on their side of a cut.
FEWEST_LABELS = 3
RAKING_ROUNDS = 40

#: Two disjoint sets of rows, each (m,).
Sides = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class ByColumns:
    """`odds` are a `TwoSamples`'s. `enough`: under them, no column differs any more.

    names: of the columns that were cut. bare: of those with a side that has no labels.
    several: more than one column or word was cut.
    """

    odds: np.ndarray
    sets: list[np.ndarray]
    names: list[str]
    bare: list[str]
    several: bool
    enough: bool


def raked(comparison: TwoSamples, sets: list[np.ndarray], odds: np.ndarray) -> np.ndarray:
    """Scale the labels' odds until they sum to the unlabeled rows in each set and each stratum."""
    odds, labeled = odds.copy(), comparison.labeled
    margins = [
        (np.flatnonzero(rows & labeled), odds[rows & ~labeled].sum())
        for rows in [*sets, *comparison.strata]
    ]
    for _ in range(RAKING_ROUNDS if sets else 1):
        for rows, wanted in margins:
            odds[rows] *= wanted / (odds[rows].sum() or 1)
    return odds


def by_columns(comparison: TwoSamples, odds: np.ndarray) -> ByColumns:
    """Add the sharpest cut and rake, until the labels look like the unlabeled rows."""
    sets, used, bare = list[np.ndarray](), list[int](), list[int]()
    odds, enough = odds.copy(), False
    for _ in range(MOST_CUTS):
        cut = comparison.sharpest(odds, [*comparison.regions, *sets])
        enough = cut is None or cut.chance >= SIGNIFICANT
        if enough:
            cut = _finer(comparison, odds, sets, used)
        if cut is None or len({*used, cut.at}) > MOST_COLUMNS:
            break
        used.append(cut.at)
        for side in _sides(comparison, cut):
            sets.append(side)
            if (side & comparison.labeled & (odds > 0)).sum() < FEWEST_LABELS:
                odds[side & ~comparison.labeled] = 0
                bare.append(cut.at)
        odds = raked(comparison, sets, odds)
    names = [
        list(dict.fromkeys(comparison.binned.names[at] for at in each)) for each in (used, bare)
    ]
    return ByColumns(odds, sets, names[0], names[1], len(set(used)) > 1, enough)


def _sides(comparison: TwoSamples, cut: Cut) -> Sides:
    inside = cut.inside[comparison.binned.codes[cut.at]]
    return cut.region & inside, cut.region & ~inside


def _finer(
    comparison: TwoSamples, odds: np.ndarray, sets: list[np.ndarray], used: list[int]
) -> Cut | None:
    """Of the ordered columns that are in use, and with labels on both sides."""
    among, counted = (
        [at for at in set(used) if comparison.binned.ordered[at]],
        comparison.labeled & (odds > 0),
    )
    cuts = [
        cut
        for region in sets
        for cut in comparison.cuts(odds, region, among)
        if cut.statistic > FINER
        and all((side & counted).sum() >= 2 * FEWEST_ROWS for side in _sides(comparison, cut))
    ]
    return max(cuts, key=lambda cut: cut.statistic, default=None)
