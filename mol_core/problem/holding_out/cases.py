"""Whose rows are whose. Text that few cases share could name them, and so stays in the study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mol_core.tables.columns import Column

# Neither a model nor a file for sharing holds text that fewer cases have.
FEWEST_CASES = 5
# Copies count as one more case for each so many: only what is common has that many.
COPIES = 10
# What stands for such text.
RARE = "(rare)"
# So many columns tell the rows of most wide tables apart.
FIRST_COLUMNS = 8


def row_hashes(frame: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(frame, index=False)


def equal_rows(frame: pd.DataFrame) -> np.ndarray:
    """(n,) numbers from 0 that are equal where the rows are."""
    codes = pd.factorize(row_hashes(frame.iloc[:, :FIRST_COLUMNS]))[0]
    if frame.shape[1] > FIRST_COLUMNS and codes.max() + 1 < len(codes):
        codes = pd.factorize(row_hashes(frame))[0]
    return np.asarray(codes)


def telling_cells(
    frame: pd.DataFrame, features: Sequence[Column], time: str | None
) -> pd.DataFrame:
    """Those that a row's copy repeats. Rows of different times are never copies."""
    names = [column.name for column in features]
    return frame[[*names, time] if time and time not in names else names]


def find_cases(
    features: pd.DataFrame, labels: pd.DataFrame, unit: np.ndarray | None, key: pd.Series | None
) -> np.ndarray:
    """(n,) equal within a case: the rows of one `key`, or else of one `unit`, or else copies.

    In a table of few categories, a unit can hold many people who look alike. Their number or
    their labels tell those from copies.
    """
    copy = equal_rows(features)
    label = pd.Series(equal_rows(labels)).where(labels.notna().any(axis=1).to_numpy())
    variant = label.groupby(copy).rank(method="dense").fillna(1)
    ten = variant.groupby([copy, variant]).cumcount() // COPIES
    case = equal_rows(pd.DataFrame({"of": copy if unit is None else unit, "as": variant, "n": ten}))
    if key is None:
        return case
    keys = pd.factorize(key)[0]
    return np.where(keys < 0, case, len(case) + keys)


def shared_cells(cells: pd.Series, cases: np.ndarray) -> pd.Index:
    """The distinct cells that enough cases share."""
    codes, values = cells.factorize()
    once = pd.DataFrame({"cell": codes, "case": cases})[codes >= 0].drop_duplicates()
    return values[np.bincount(once["cell"], minlength=len(values)) >= FEWEST_CASES]
