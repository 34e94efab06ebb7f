"""What a placeholder for an empty cell, which is given as text, stands for in each kind."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mol_core.errors import InputError, Option
from mol_core.tables.cells.clock import read_hours
from mol_core.tables.cells.dates import order_of, possible_formats, read_dates
from mol_core.tables.cells.numbers import TWO_WAY
from mol_core.tables.columns import DateOrder, Decimal

MIDNIGHT = " 00:00:00"


def declared_missing(recipe: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in recipe.get("missing", ()))


def as_categories(spellings: Sequence[str]) -> tuple[str, ...]:
    """With the spellings that typed cells of the same value have: -1.0 for -1."""
    endings = {r"-?\d+": ".0", r"\d{4}-\d\d-\d\d": MIDNIGHT}.items()
    longer = [cell + end for cell in spellings for form, end in endings if re.fullmatch(form, cell)]
    shorter = [cell.removesuffix(".0") for cell in spellings if re.fullmatch(r"-?\d+\.0", cell)]
    return (*spellings, *longer, *shorter)


def as_numbers(
    spellings: Sequence[str], decimal: Decimal = "comma", dtype: object = None
) -> tuple[float, ...]:
    """-200 covers -200.0, inf covers -inf, and 99.9 its nearest value in a short float `dtype`."""
    values = []
    for cell in spellings:
        thousands = decimal == "point" and re.fullmatch(TWO_WAY, cell)
        with suppress(ValueError):
            values.append(float(cell.replace(",", "" if thousands else ".")))
    values += [-value for value in values if math.isinf(value)]
    if (stored := getattr(dtype, "numpy_dtype", dtype)) in (np.float16, np.float32):
        with np.errstate(over="ignore"):
            values += np.array(values).astype(stored).tolist()
    return tuple(value for value in values if not math.isnan(value))


def as_booleans(spellings: Sequence[str]) -> tuple[float, ...]:
    """A placeholder of 0 is meant for numbers, and does not blank every False."""
    words = {cell.lower() for cell in spellings}
    own = (value for word, value in (("false", 0.0), ("true", 1.0)) if word in words)
    return (*own, *(value for value in as_numbers(spellings) if value not in (0, 1)))


def as_hours(spellings: Sequence[str]) -> tuple[float, ...]:
    return tuple(read_hours(pa.array(spellings, pa.large_string())).drop_null().to_pylist())


def as_seconds(
    spellings: Sequence[str], order: DateOrder | None, dtype: object
) -> tuple[float, ...]:
    """Dates since 1970: in UTC, and in the zone of `dtype` if it has one."""
    zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
    dates = [pd.Timestamp(date) for cell in spellings for date in _date(cell, order)]
    local = [day.tz_localize(zone, ambiguous=True, nonexistent="shift_forward") for day in dates]
    return tuple(date.timestamp() for date in (*dates, *local))


def _date(cell: str, order: DateOrder | None) -> list[np.datetime64]:
    read = {form: read_dates(pa.array([cell]), form)[0] for form in possible_formats(cell)}
    read = {form: date for form, date in read.items() if not np.isnat(date)}
    dates = {date for form, date in read.items() if order_of(form) == order} or {*read.values()}
    if len(dates) > 1:
        raise InputError(
            f"In {Option('missing', cell)}, the day or the month may come first. Write it with "
            "the year first, as in 1900-01-31."
        )
    return list(dates)
