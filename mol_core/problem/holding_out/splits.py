"""Which rows are held out when. No label's value is used."""

from dataclasses import dataclass

import numpy as np

FOLDS = 5
FULL = "full"
# The share of the labels that comes before the first period, and is only learned from.
LEAD = 0.5
# In time order, a fit tunes itself on this share of its rows, the last. With fewer rows than that,
# those are too few to tell, and each stretch of time is held out in turn.
LATEST = 0.2
ROWS_TO_TUNE_FORWARD = 300


@dataclass(frozen=True, eq=False)
class Split:
    """(n,) masks of the rows that a fit learns from, and of those that it is scored on.

    Every other row is left out of the pool too. `name` is FULL for the fit that is shipped.
    """

    name: str
    training: np.ndarray
    held_out: np.ndarray


def split_units(
    unit: np.ndarray, stratum: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """(n,) each row's fold. Units stay whole, and each stratum is spread evenly."""
    units, first, inverse = np.unique(unit, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(units)), stratum[first]))
    fold = np.empty(len(units), dtype=int)
    fold[order] = np.arange(len(units)) % folds
    return np.asarray(fold[inverse])


def latest_units(unit: np.ndarray, stratum: np.ndarray, share: float) -> np.ndarray:
    """(n,) true on about this share of the rows, the last of units that are numbered by time.

    A stratum that starts late keeps the first half of its units.
    """
    latest = unit >= np.quantile(unit, 1 - share, method="higher")
    for own in (stratum == each for each in np.unique(stratum)):
        latest[own] &= unit[own] > np.quantile(np.unique(unit[own]), 0.5, method="lower")
    return np.asarray(latest)


def assign_folds(
    unit: np.ndarray, stratum: np.ndarray, labeled: np.ndarray, seed: int
) -> np.ndarray:
    """An unlabeled row leaves with the labeled rows of its unit, and otherwise never."""
    of_unit = np.full(unit.max() + 1, -1)
    rng = np.random.default_rng(seed)
    of_unit[unit[labeled]] = split_units(unit[labeled], stratum[labeled], FOLDS, rng)
    return np.asarray(of_unit[unit])
