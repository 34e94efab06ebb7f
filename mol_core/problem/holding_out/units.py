"""Which rows are one case, and so must be held out together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, spatial
from scipy.sparse.csgraph import connected_components

from mol_core.errors import Option, caution, grave
from mol_core.problem.holding_out.cases import equal_rows, telling_cells
from mol_core.tables.columns import Column

# Equal rows can be different cases that look alike, if the average row is repeated this often or
# this few rows are distinct.
COARSE_REPEATS = 10
COARSE_DISTINCT = 20
# A column of numbers can name the case from this many values on.
NAMING_VALUES = 8
# Copies disagree on their label less than this share as often as rows that are paired at random.
AGREEING = 0.1
# A row has near copies if, among this many neighbors, the next is this many times farther away,
NEIGHBORS = 32
JUMP = 3.0
# and they are within this many standard deviations in a typical column.
NEAR = 0.2
# The share of rows that must have near copies, beyond twice what chance gives.
COPIED = 0.1
# A text in a larger share of the rows is a stock phrase, and no sign that they are one case.
STOCK = 0.1
# The search looks at so many rows and columns, in so many dimensions.
PROBES, COLUMNS, DIMENSIONS = 300, 32, 8


@dataclass(frozen=True, eq=False)
class Units:
    """`of` (n,) is equal within a unit. `near` (n,) is true on the rows that have a near copy."""

    of: np.ndarray
    near: np.ndarray


def units_of(
    frame: pd.DataFrame,
    features: Sequence[Column],
    time: str | None,
    labels: pd.DataFrame,
    key: pd.Series | None,
) -> Units:
    """As `find_units`, and rows that repeat a free text. Rows of different times are never one."""
    units = find_units(telling_cells(frame, features, time), labels, key)
    unit, count = units.of, len(frame)
    for cells in (frame[column.name] for column in features if column.free_text and not time):
        text = pd.factorize(cells.str.lower().str.replace(r"\s+", " ", regex=True))[0]
        own = (text >= 0) & (np.bincount(text + 1)[text + 1] <= STOCK * count)
        joined = pd.factorize(_components(unit[own], count + text[own], 2 * count)[unit])[0]
        # Short replies can chain most keys into one unit, which no folds could share.
        if np.bincount(joined).max() <= max(2 * STOCK * count, 2 * np.bincount(unit).max()):
            unit = joined
    return Units(unit, units.near)


def find_units(features: pd.DataFrame, labels: pd.DataFrame, key: pd.Series | None) -> Units:
    """Rows with the same features, nearly the same, or the same key. Unlabeled `labels` are NaN."""
    count, labeled = len(features), labels.notna().any(axis=1).to_numpy()
    copies = equal_rows(features)
    near = np.zeros(count, dtype=bool)
    if _are_coarse(features, labels, copies, labeled):
        copies = np.arange(count)
    elif key is None:
        joined = _near_copies(features, copies, labeled)
        variants = pd.Series(copies).groupby(joined).transform("nunique").to_numpy()
        copies, near = joined, variants > 1
    if key is None:
        return Units(copies, near)
    keys = pd.factorize(key)[0]
    keyed = keys >= 0
    joined = _components(copies[keyed], count + keys[keyed], 2 * count)[copies]
    if len(np.unique(joined[labeled])) * 2 < len(np.unique(keys[labeled & keyed])):
        # Chance matches chain most keys into one unit. The user's key is the better evidence.
        joined = np.where(keyed, keys, count + copies)
    return Units(pd.factorize(joined)[0], near)


def on_near_copies(units: Units, labeled: np.ndarray, test: np.ndarray) -> Iterator[str]:
    if count := int((units.near & test & np.isin(units.of, units.of[labeled & ~test])).sum()):
        yield grave(
            f"{count:,} test rows are nearly copies of labeled training rows, which flatters the "
            "measured risks. Keep each case's rows in one of the tables."
        )
    elif count := int((units.near & labeled).sum()):
        yield caution(
            f"{count:,} labeled rows are nearly copies of others, and were held out together with "
            f"them. If a column names the case, give it to {Option('keep_together')}."
        )


def _components(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    graph = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def _are_coarse(
    features: pd.DataFrame, labels: pd.DataFrame, copies: np.ndarray, labeled: np.ndarray
) -> bool:
    """Whether equal rows are different cases, which new rows will repeat too, and not copies."""
    copies, rng = copies[labeled], np.random.default_rng(0)
    distinct = len(np.unique(copies))
    few = distinct < COARSE_DISTINCT and distinct * 2 < len(copies)
    if not few and distinct * COARSE_REPEATS > len(copies):
        return False
    features, label = features[labeled], equal_rows(labels[labeled])
    values = features.select_dtypes(["number", "datetime"]).nunique()
    naming = int(((values * 2 > distinct) & (values >= NAMING_VALUES)).sum())
    if naming > 1:
        return False

    def disagreeing(label: np.ndarray) -> int:
        return len(np.unique(copies * len(label) + label)) - distinct

    if few or disagreeing(label) > AGREEING * disagreeing(rng.permutation(label)):
        return True
    shuffled = features.apply(lambda cells: rng.permutation(pd.factorize(cells)[0]))
    return not naming and equal_rows(shuffled).max() < 2 * distinct


def _near_copies(features: pd.DataFrame, copies: np.ndarray, labeled: np.ndarray) -> np.ndarray:
    """(n,) `copies`, with those joined that lie far closer to each other than to any others."""
    first, known = np.unique(copies, return_index=True)[1], np.unique(copies[labeled])
    features = features.iloc[:, :: -(-features.shape[1] // COLUMNS)]
    # Ranking a large pool takes a while, so the labeled rows get a first look alone.
    if len(known) <= 2 * COARSE_DISTINCT or not _closeness(
        rank_points(features.iloc[first[known]])
    ):
        return copies
    points = rank_points(features.iloc[first])
    if not (closeness := _closeness(points[known])):
        return copies
    points, radius = points @ closeness[0], closeness[1]
    found = spatial.KDTree(points).query(points, NEIGHBORS, distance_upper_bound=radius)[1]
    row, place = np.nonzero(found < len(points))
    return np.asarray(_components(row, found[row, place], len(points))[copies])


def _closeness(points: np.ndarray) -> tuple[np.ndarray, float] | None:
    """A projection and a radius that finds near copies in it, if more have some than by chance."""
    if not points.size:
        return None
    rng = np.random.default_rng(0)
    mixing = np.linalg.qr(rng.normal(size=(points.shape[1], DIMENSIONS)))[0]
    mixing /= np.sqrt(mixing.shape[1])
    inner, chance = _tight(points @ mixing, rng)
    if np.isfinite(inner).mean() < COPIED + 2 * chance:
        return None
    # Whole numbers put rows on a grid, where a close neighbor is nothing special.
    shuffled = _tight(rng.permuted(points, axis=0) @ mixing, rng)[0]
    if np.isfinite(inner).mean() < COPIED + 2 * np.isfinite(shuffled).mean():
        return None
    return mixing, float(np.nanmedian(inner))


def rank_points(features: pd.DataFrame) -> np.ndarray:
    """(n, d) standardized ranks, which no long tail distorts. A category gets a random number."""
    columns, rng = [], np.random.default_rng(0)
    for _, cells in features.items():
        values = cells.to_numpy()
        if cells.dtype.kind not in "fM":
            codes, kinds = pd.factorize(cells, sort=True)
            values = rng.permutation(len(kinds) + 1)[codes]
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(counts) > 1:
            ranks = (np.cumsum(counts) - counts / 2)[codes]
            columns.append((ranks - ranks.mean()) / ranks.std())
    return np.array(columns).T


def _tight(points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """For some rows, a radius around just their near copies, or NaN; and the share by chance."""
    probes = points[rng.permutation(len(points))[:PROBES]]
    tree = spatial.KDTree(points, balanced_tree=False, compact_nodes=False)
    distances = np.maximum(tree.query(probes, NEIGHBORS + 1)[0][:, 1:], 1e-9)
    jumps = np.where(distances[:, :-1] < NEAR, distances[:, 1:] / distances[:, :-1], 0)
    inner = distances[np.arange(len(probes)), jumps.argmax(axis=1)]
    inner *= np.sqrt(np.minimum(jumps.max(axis=1), JUMP**3))
    # Among rows that are spread evenly in m dimensions, a jump of r has the chance r^-m.
    # The step out of a row's copies can spoil only one of two doublings of its neighbors.
    doublings = np.diff(np.log2(distances[:, [NEIGHBORS // part - 1 for part in (4, 2, 1)]]))
    growth = np.median(doublings, axis=0).min()
    return np.where(jumps.max(axis=1) >= JUMP, inner, np.nan), JUMP ** (-1 / max(growth, 1e-3))
