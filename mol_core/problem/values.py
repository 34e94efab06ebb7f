"""Between the cells of a clean frame and the values that users type and read."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError, listed
from mol_core.problem.objectives import Value
from mol_core.tables.cells.clock import spell_hours
from mol_core.tables.cells.conversion import WHOLE_CODE
from mol_core.tables.cells.dates import read_period
from mol_core.tables.cells.periods import spell_period
from mol_core.tables.cells.spellings import key_of, keyed
from mol_core.tables.columns import Column


def value_of(cell: Any, column: Column) -> Value:
    """A cell as its owner thinks of it: 1 and not 1.0, True and not 1."""
    if column.kind == "boolean":
        return bool(cell)
    if column.clock:
        return spell_hours(cell)
    if column.kind == "number":
        return int(cell) if float(cell).is_integer() else float(cell)
    if column.kind == "date":
        return spell_period(cell, column.date_format) or str(cell).removesuffix(" 00:00:00")
    return str(cell)


def cell_of(value: Any, column: Column) -> Any:
    """A typed value as it stands in a clean frame, but for its letter case and inner spaces."""
    if column.kind == "text":
        cell = unicodedata.normalize("NFC", str(value)).replace("\N{NO-BREAK SPACE}", " ").strip()
        suffix = column.code_suffix
        return cell if suffix is None else re.sub(WHOLE_CODE, rf"\g<1>{suffix}", cell)
    try:
        if column.kind == "date":
            return read_period(value, column.date_format) or pd.Timestamp(value)
        return float({"true": 1, "false": 0}.get(str(value).lower(), value))
    except (TypeError, ValueError):
        raise InputError(
            f"The column {column.name!r} holds {column.kind}s, so it cannot equal {value!r}; give "
            "one of its values."
        ) from None


def _key(value: Any, column: Column) -> Any:
    cell = cell_of(value, column)
    return key_of(cell) if column.any_case else cell


def cell_among(value: Any, cells: Collection[Any], column: Column) -> Any:
    """`cell_of`, spelled as the one of these clean cells that it means, if any."""
    cell = cell_of(value, column)
    if not column.any_case or cell in cells:
        return cell
    return next((known for known in cells if key_of(known) == key_of(cell)), cell)


def distinct(cells: pd.Series, column: Column) -> list[Value]:
    return [value_of(cell, column) for cell in sorted(cells.dropna().unique())]


def one_or_many(values: Any) -> list[Any]:
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return [_plain(value) for value in (values if many else [values])]


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def matching(
    frame: pd.DataFrame, rows: Mapping[str, Any] | None, columns: Mapping[str, Column]
) -> np.ndarray:
    """(n,) true on the rows that an objective's `rows` selects."""
    match = np.ones(len(frame), dtype=bool)
    for name, values in (rows or {}).items():
        keys = [_key(value, columns[name]) for value in one_or_many(values)]
        match &= keyed(frame[name], columns[name]).isin(keys).to_numpy()
    return match


def class_index(value: Any, classes: Sequence[Value], column: Column) -> int:
    cells = [_key(known, column) for known in classes]
    if (cell := _key(value, column)) not in cells:
        raise InputError(
            f"{value!r} is not a class of {column.name!r}; use one of {listed(classes)}."
        )
    return cells.index(cell)


def numbers_of(cells: pd.Series, column: Column) -> np.ndarray:
    """(n,) with dates as seconds since 1970, and NaN for an empty cell."""
    if column.kind == "date":
        since_1970 = cells.to_numpy("datetime64[s]") - np.datetime64(0, "s")
        return np.asarray(since_1970 / np.timedelta64(1, "s"))
    return np.asarray(cells.to_numpy(dtype=float))


def cells_of(numbers: np.ndarray, column: Column) -> pd.Series:
    """The inverse of `numbers_of`."""
    return pd.Series(numbers.round().astype("datetime64[s]") if column.kind == "date" else numbers)
