"""Which rows belong together, and which are held out when. No label's value is used."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

FOLDS = 5
FULL = "full"
# When the average row is repeated this often, or this few rows are distinct, the features are
# coarse: equal rows are then different cases and not copies, and new data will repeat them too.
COARSE_REPEATS = 10
COARSE_DISTINCT = 20


@dataclass(frozen=True, eq=False)
class Split:
    """(n,) masks of the rows that a fit learns from, and of those that it is scored on.

    Every other row is left out of the pool too. `name` is FULL for the fit that is shipped.
    """

    name: str
    training: np.ndarray
    held_out: np.ndarray


def find_units(features: pd.DataFrame, labeled: np.ndarray, key: pd.Series | None) -> np.ndarray:
    """(n,) numbers that are equal for rows with the same features or the same key."""
    count = len(features)
    copies = pd.factorize(pd.util.hash_pandas_object(features, index=False))[0]
    distinct = len(np.unique(copies[labeled]))
    if distinct < COARSE_DISTINCT and distinct * 2 < labeled.sum():
        copies = np.arange(count)
    if distinct * COARSE_REPEATS <= labeled.sum():
        copies = np.arange(count)
    if key is None:
        return np.asarray(copies)
    keys = pd.factorize(key)[0]
    keyed = keys >= 0
    edges = (np.ones(keyed.sum()), (copies[keyed], count + keys[keyed]))
    graph = sparse.coo_array(edges, shape=(2 * count, 2 * count))
    joined = connected_components(graph, directed=False)[1][copies]
    if len(np.unique(joined[labeled])) * 2 < len(np.unique(keys[labeled & keyed])):
        # Chance matches chain most keys into one unit. The user's key is the better evidence.
        joined = np.where(keyed, keys, count + copies)
    return np.asarray(pd.factorize(joined)[0])


def split_units(
    unit: np.ndarray, stratum: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """(n,) each row's fold. Units stay whole, and each stratum is spread evenly."""
    units, first, inverse = np.unique(unit, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(units)), stratum[first]))
    fold = np.empty(len(units), dtype=int)
    fold[order] = np.arange(len(units)) % folds
    return np.asarray(fold[inverse])


def assign_folds(
    unit: np.ndarray, stratum: np.ndarray, labeled: np.ndarray, seed: int
) -> np.ndarray:
    """An unlabeled row leaves with the labeled rows of its unit, and otherwise never."""
    of_unit = np.full(unit.max() + 1, -1)
    rng = np.random.default_rng(seed)
    of_unit[unit[labeled]] = split_units(unit[labeled], stratum[labeled], FOLDS, rng)
    return np.asarray(of_unit[unit])
