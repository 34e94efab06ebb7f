"""Which rows of two tables are the same rows, going by their cells."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from mol_core.problem.holding_out.cases import row_hashes
from mol_core.tables.cells.conversion import WHOLE_CODE
from mol_core.tables.cells.spellings import keyed
from mol_core.tables.columns import Column

# Of a number's 53 bits. A spreadsheet keeps 15 digits, and changes the last few.
BITS = 40
# Equal rows are the same rows if look-alikes would be so many only this rarely.
RARELY = 0.001


def fingerprints(frame: pd.DataFrame, columns: Iterable[Column]) -> np.ndarray:
    """(n,) equal where rows of clean frames are, in these columns."""
    cells = {}
    for column in sorted(columns, key=lambda column: column.name):
        own = keyed(frame[column.name], column)
        if column.kind in ("number", "boolean"):
            mantissa, exponent = np.frexp(own.fillna(np.inf))
            own = np.ldexp(np.round(np.ldexp(mantissa, BITS)), exponent - BITS) + 0.0
        elif column.kind == "date":
            own = own.astype("datetime64[s]")
        elif column.unusable:
            own = own.str.replace(WHOLE_CODE, r"\1", regex=True)
        cells[column.name] = own
    return np.asarray(row_hashes(pd.DataFrame(cells)))


def numbered(prints: np.ndarray) -> np.ndarray:
    """(n,) all distinct: the second of equal rows differs from the first, and so on."""
    return _with_rank(prints, pd.Series(prints).groupby(prints).cumcount().to_numpy())


def paired(known: np.ndarray, given: np.ndarray, *, many: bool = False) -> np.ndarray:
    """For each `given` fingerprint, the position of an equal one, or -1. `many` may share it."""
    wanted = _with_rank(given, 0) if many else numbered(given)
    return np.asarray(pd.Index(numbered(known)).get_indexer(wanted))


def _with_rank(prints: np.ndarray, rank: np.ndarray | int) -> np.ndarray:
    return np.asarray(row_hashes(pd.DataFrame({"cells": prints, "rank": rank})))


def look_alikes(known: np.ndarray, among: np.ndarray | bool = True) -> float:
    """The chance that a fresh row equals one `among` the known, as each of them does another."""
    codes, among = pd.factorize(known)[0], np.broadcast_to(among, len(known))
    return float(np.mean(np.bincount(codes, among)[codes] - among > 0))


def beyond_chance(found: np.ndarray, chance: float) -> bool:
    """Whether more rows were (n,) `found` than look-alikes explain."""
    count = int(found.sum())
    return count > 0 and bool(special.bdtrc(count - 1, len(found), chance) < RARELY)
