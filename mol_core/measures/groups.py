"""Any column as a few groups of rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from mol_core.problem.values import value_of
from mol_core.tables.columns import Column

MOST_GROUPS = 12
RANGES = 4
EMPTY = "(empty)"
OTHERS = "(all others)"


@dataclass(frozen=True, eq=False)
class Groups:
    """`of` (n,) is each row's index in `names`. No group is empty."""

    names: list[str]
    of: np.ndarray


def groups_of(cells: pd.Series, column: Column, most: int = MOST_GROUPS) -> Groups:
    """A group per value if they are few. Otherwise quarters, or the most common categories."""
    counts = cells.value_counts()
    if column.kind != "text" and len(counts) > most:
        names, of = _quarters(cells, column)
    else:
        common = counts.index[: most - (len(counts) > most)].sort_values()
        names = [*(spelled(cell, column) for cell in common), OTHERS]
        of = common.get_indexer(cells) % len(names)
    used, of = np.unique(np.where(cells.isna(), len(names), of), return_inverse=True)
    return Groups([[*names, EMPTY][at] for at in used], of)


def _quarters(cells: pd.Series, column: Column) -> tuple[list[str], np.ndarray]:
    ordered = np.sort(cells.dropna().to_numpy())
    edges = ordered[(len(ordered) - 1) * np.arange(1, RANGES) // RANGES]
    # A column that is nearly all its highest value still splits in two.
    edges = np.unique(np.minimum(edges, ordered[ordered < ordered[-1]][-1]))
    starts = [0, *np.searchsorted(ordered, edges, side="right"), len(ordered)]
    names = [
        " to ".join(dict.fromkeys(spelled(ordered[at], column) for at in (start, end - 1)))
        for start, end in pairwise(starts)
    ]
    return names, np.searchsorted(edges, cells.to_numpy())


def spelled(cell: object, column: Column) -> str:
    value = value_of(pd.Timestamp(cell) if column.kind == "date" else cell, column)
    return f"{value:.6g}" if isinstance(value, float) else str(value)
