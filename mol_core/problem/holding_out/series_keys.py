"""Which columns name the series of a table in time."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from mol_core.problem.holding_out.cases import equal_rows
from mol_core.tables.columns import Column

# A series has a row at this share of the times or more, and this share of the rows is alone there.
FILLED = 0.5
ALONE = 0.98
# So many columns are tried, and so many together, as a store and a product.
TRIED, TOGETHER = 8, 3
FEWEST_TIMES = 8


def series_key(
    table: pd.DataFrame, times: np.ndarray, rows: float, columns: Sequence[Column]
) -> tuple[str, ...] | None:
    """The fewest `columns` that leave one row per time. The table stands for so many `rows`."""
    if (count := len(np.unique(times))) < FEWEST_TIMES:
        return None
    names = list(_codes(table, columns, rows / (FILLED * count)))[:TRIED]
    for key in (key for size in range(TOGETHER + 1) for key in combinations(names, size)):
        series = series_numbers(table, key)
        alone = len(np.unique(series * (times.max() + 1) + times)) >= ALONE * len(table)
        if alone and rows >= FILLED * count * (series.max() + 1):
            return key
    return None


def series_numbers(table: pd.DataFrame, key: Sequence[str]) -> np.ndarray:
    """(n,) from 0 on. Without a key, the table is one series."""
    return equal_rows(table[list(key)]) if key else np.zeros(len(table), dtype=int)


def _codes(table: pd.DataFrame, columns: Sequence[Column], most: float) -> Iterator[str]:
    """Those of at most so many names or whole numbers."""
    for column in columns:
        cells = table[column.name]
        whole = column.kind in ("number", "boolean") and not (cells % 1 > 0).any()
        if (column.categorical or whole) and cells.notna().all() and 1 < cells.nunique() <= most:
            yield column.name
