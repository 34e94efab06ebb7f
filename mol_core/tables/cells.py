"""Bringing the cells of any source to one of four plain Arrow types, with nulls for missing."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# "None" is left out on purpose: it is a common name for a real category.
MISSING_SPELLINGS: tuple[str, ...] = (
    *("", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "#N/A", "#NA", "<NA>"),
    *("NaN", "nan", "NAN", "-nan", "-NaN", "NaT", "NULL", "null", "Null", "\\N"),
)
# These may be categories, so they are missing only among numbers, dates and booleans.
PLACEHOLDERS = (
    *("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "na", "Na"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
# Enough of a cell to find it by.
CHARACTERS_SHOWN = 40


def plain(cells: pd.Series, missing: Sequence[str]) -> pa.Array:
    """Numbers, booleans, timestamps or stripped text. Text spelled as in `missing` is null."""
    dtype = cells.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iub":
        return pa.array(cells.to_numpy())
    if dtype.kind in "iuf":
        return pa.array(cells.to_numpy(np.float64, na_value=np.nan), from_pandas=True)
    if dtype.kind == "b":
        return pa.array(cells.astype("boolean"))
    if isinstance(dtype, np.dtype) and dtype.kind == "M":
        return pa.array(cells.to_numpy(), from_pandas=True)
    if dtype.kind == "M":
        return pa.array(pd.to_datetime(cells, utc=True).dt.tz_localize(None))
    if dtype.kind == "O" and isinstance(dtype, np.dtype):
        inferred = cells.infer_objects()
        if inferred.dtype.kind in "iufbM":
            return plain(inferred, missing)
    return as_text(cells, missing)


def as_text(cells: pd.Series, missing: Sequence[str]) -> pa.Array:
    """Cells as `str` spells them, stripped."""
    if cells.dtype == object:
        # Unlike a cast, this does not try to decode bytes.
        cells = cells.map(str, na_action="ignore").astype("str")
    elif not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype("str")
    text = as_written(cells)
    if pc.string_is_ascii(text).false_count:
        # What looks the same is the same: an accent as one character or two, and either space.
        text = pc.replace_substring(pc.utf8_normalize(text, "NFC"), NO_BREAK_SPACE, " ")
    return without(pc.utf8_trim_whitespace(text), missing)


def as_written(strings: pd.Series) -> pa.Array:
    text = pa.array(strings.array, type=pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def without(text: pa.Array, spellings: Sequence[str]) -> pa.Array:
    found = pc.is_in(text, value_set=_value_set(tuple(spellings)))
    return pc.if_else(found, pa.scalar(None, text.type), text) if found.true_count else text


def is_text(cells: pa.Array) -> bool:
    return bool(pa.types.is_large_string(cells.type))


def matches(text: pa.Array, pattern: str) -> pa.Array:
    """Which cells are, as a whole, of this pattern. Null for a null cell."""
    return pc.match_substring_regex(text, f"^(?:{pattern})$")


def example(cells: pa.Array, where: pa.Array | None = None) -> str:
    """The first such cell, cut short for a one-line message."""
    return shortened(str((cells if where is None else cells.filter(where)).drop_null()[0].as_py()))


def shortened(cell: str) -> str:
    return cell if len(cell) <= CHARACTERS_SHOWN else cell[:CHARACTERS_SHOWN] + "..."


@lru_cache(maxsize=32)
def _value_set(spellings: tuple[str, ...]) -> pa.Array:
    return pa.array(spellings, pa.large_string())
