"""Bringing the cells of any source to one of four plain Arrow types, with nulls for missing."""

from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# "None" is left out on purpose: it is a common name for a real category.
MISSING_SPELLINGS: tuple[str, ...] = (
    *("", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "#N/A", "#NA", "<NA>"),
    *("NaN", "nan", "NAN", "-nan", "-NaN", "NaT", "NULL", "null", "Null", "\\N"),
)
SHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
# These may be categories, so they are missing only among numbers, dates and booleans.
PLACEHOLDERS = ("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "na", "Na", *SHEET_ERRORS)
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
# An array of so many numbers is spelled as a list.
LONG_ARRAY = 32
# Enough of a cell to find it by.
CHARACTERS_SHOWN = 40
# What pandas finds in a column of objects, and NumPy's letter for the kind that it is read as.
OBJECTS = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "f"),
    **dict.fromkeys(("date", "datetime", "datetime64"), "M"),
    "boolean": "b",
}


def plain(cells: pd.Series, missing: Sequence[str]) -> pa.Array:
    """Numbers, booleans, timestamps or stripped text. Text spelled as in `missing` is null."""
    if is_categorical(cells.dtype):
        return _by_category(plain, cells, missing)
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    dtype = cells.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iub":
        return pa.array(cells.to_numpy())
    holds = dtype.kind
    if holds == "O" and not isinstance(dtype, pd.StringDtype):
        cells = cells.astype(object)
        holds = OBJECTS.get(pd.api.types.infer_dtype(cells.dropna()), holds)
    if holds in "iuf":
        return pa.array(cells.to_numpy(np.float64, na_value=np.nan), from_pandas=True)
    if holds == "b":
        return pa.array(cells.where(cells.notna()).astype("boolean"))
    if holds == "M":
        if not (isinstance(dtype, np.dtype) and dtype.kind == "M"):
            cells = pd.to_datetime(cells, utc=True).dt.tz_localize(None)
        return pa.array(cells.to_numpy(), from_pandas=True)
    return as_text(cells, missing)


def is_categorical(dtype: object) -> bool:
    arrow = isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype)
    return arrow or isinstance(dtype, pd.CategoricalDtype)


def _by_category(
    read: Callable[..., pa.Array], cells: pd.Series, missing: Sequence[str]
) -> pa.Array:
    """pandas would change the categories' type for the sake of one gap."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        cells = pa.array(cells.array).to_pandas()
    codes = cells.cat.codes.to_numpy()
    return read(pd.Series(cells.cat.categories), missing).take(pa.array(codes, mask=codes < 0))


def typed_among_text(cells: pd.Series) -> np.ndarray | None:
    """Which cells are numbers or dates, if a column of objects has strings too."""
    if cells.dtype != object or pd.api.types.infer_dtype(cells) not in ("mixed", "mixed-integer"):
        return None
    typed = np.array([isinstance(cell, Real | Decimal | date) for cell in cells]) & cells.notna()
    both = typed.any() and any(isinstance(cell, str) for cell in cells)
    return typed.to_numpy() if both else None


def as_text(cells: pd.Series, missing: Sequence[str] = ()) -> pa.Array:
    """Each cell as `str` spells it on its own, stripped."""
    if is_categorical(cells.dtype):
        return _by_category(as_text, cells, missing)
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iub":
        cells = cells.astype("str")
    elif not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(_spelled, na_action="ignore").astype("str")
    text = as_written(cells)
    if pc.string_is_ascii(text).false_count:
        # What looks the same is the same: an accent as one character or two, and either space.
        text = pc.replace_substring(pc.utf8_normalize(text, "NFC"), NO_BREAK_SPACE, " ")
    return without(pc.utf8_trim_whitespace(text), missing)


def _spelled(cell: object) -> str:
    if isinstance(cell, np.ndarray) and cell.dtype.kind == "f" and cell.size >= LONG_ARRAY:
        # NumPy spells a long array slowly, and leaves out its middle.
        return f"[{', '.join(map('{:.7g}'.format, cell.ravel().tolist()))}]"
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def as_written(strings: pd.Series) -> pa.Array:
    text = pa.array(strings.array, type=pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def without(text: pa.Array, spellings: Sequence[str]) -> pa.Array:
    found = pc.is_in(text, value_set=_value_set(tuple(spellings)))
    return pc.if_else(found, pa.scalar(None, text.type), text) if found.true_count else text


def filled(text: pa.Array) -> pa.Array:
    """The cells that are neither null nor one of the `PLACEHOLDERS`."""
    return without(text, PLACEHOLDERS).drop_null()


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
