"""The formats in which dates are written."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from mol_core.tables.cells.periods import is_evident, period_formats, rewrites, unit_of
from mol_core.tables.columns import DateOrder

ISO = "ISO8601"
_TIME = (
    r"(?:(?:T|,? )\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|[+-][\d:]+))?)?"
)
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}"
_YEAR = r"(?:\d{4}|\d\d)"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])",
    rf"\d\d?[-/]\d\d?[-/]{_YEAR}",
    # Stricter with dots, or the version 1.2.10 would be a date.
    r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d",
    rf"\d\d?\.?[- /]?{_MONTH},?[- /]?{_YEAR}",
    rf"{_MONTH}\.? \d\d?,? \d{{4}}",
    rf"{_MONTH}[- ]\d{{4}}",
)
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[A-Za-z]{0,6},? )?"
ANY_DATE = rf"({_WEEKDAY})({'|'.join(_DAYS)})({_TIME})"
_ANY_DATE = re.compile(ANY_DATE, re.ASCII)


def is_date(cell: str) -> bool:
    return _ANY_DATE.fullmatch(cell) is not None


def possible_formats(cell: str) -> list[str]:
    """Every format that a cell of this shape may be in."""
    parts = _ANY_DATE.fullmatch(cell)
    if parts is None:
        return list(filter(is_evident, period_formats(cell)))
    weekday, day, time = parts.groups()
    iso = [ISO] if re.match(r"\d{4}-", cell) else []
    short = len(weekday.strip(", ")) == 3
    before = re.sub("[A-Za-z]+", "%a" if short else "%A", weekday)
    return iso + [before + form + _time_format(time) for form in _day_formats(day)]


def order_of(date_format: str) -> DateOrder | None:
    """Which of day and month comes first, for the formats in which that can be mistaken."""
    if "%m" not in date_format or "%d" not in date_format or re.search("%Y.%m", date_format):
        return None
    return "day-first" if date_format.index("%d") < date_format.index("%m") else "month-first"


def read_dates(text: pa.Array, date_format: str) -> np.ndarray:
    """datetime64[s] in UTC, with NaT for a cell that is not in this format."""
    encoded = text.dictionary_encode()
    cells, (rules, spelled) = encoded.dictionary.to_pylist(), rewrites(date_format)
    for old, new in rules.items():
        cells = [re.sub(old, new, cell) for cell in cells]
    dates = pd.to_datetime(cells, format=spelled, errors="coerce", utc=True)
    distinct = np.append(dates.tz_localize(None).as_unit("s").to_numpy(), np.datetime64("NaT"))
    return distinct[encoded.indices.fill_null(-1).to_numpy()]


def read_period(value: object, date_format: str | None) -> pd.Timestamp | None:
    """A value that the user has typed, if it is written as the column's periods are."""
    if date_format is None or unit_of(date_format) is None:
        return None
    day = read_dates(pa.array([str(value).strip()]), date_format)[0]
    return None if np.isnat(day) else pd.Timestamp(day)


def _day_formats(day: str) -> list[str]:
    fields = re.findall(r"\d+|[A-Za-z]+", day)
    layout = re.sub(r"\d+|[A-Za-z]+", "{}", day)
    year = "%Y" if len(fields[-1]) == 4 else "%y"
    orders: list[tuple[str, ...]]
    if fields[0].isalpha():
        orders = [(m, "%d", year) if len(fields) == 3 else (m, year) for m in ("%b", "%B")]
    elif fields[1].isalpha():
        orders = [("%d", month, year) for month in ("%b", "%B")]
    elif len(fields[0]) == 4:
        orders = [("%Y", "%m", "%d")]
    else:
        orders = [("%d", "%m", year), ("%m", "%d", year)]
    return [layout.format(*order) for order in orders]


def _time_format(time: str) -> str:
    parts = re.fullmatch(r"(\D+)\d+:\d+(:\d+)?(\.\d+)?( ?[AaPp][Mm])?( ?)(.*)", time)
    if parts is None:
        return ""
    gap, seconds, fraction, half, zone_gap, zone = parts.groups("")
    clock = ("%I:%M" if half else "%H:%M") + (seconds and ":%S") + (fraction and ".%f")
    zone_format = zone and ("%Z" if zone == "UTC" else "%z")
    return gap + clock + (half and half[:-2] + "%p") + zone_gap + zone_format
