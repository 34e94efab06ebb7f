"""Deciding from a sample whether a column holds numbers, booleans, dates or text."""

from typing import Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mol_core.errors import InputError, Option
from mol_core.tables.cells.arrow_types import example, filled, is_text, matches
from mol_core.tables.cells.clock import ANY_TIME
from mol_core.tables.cells.conversion import BOOLEAN_WORDS, stray_cell
from mol_core.tables.cells.dates import ANY_DATE, possible_formats, read_dates
from mol_core.tables.cells.numbers import ANY_NUMBER, CURRENCIES, bare_numbers
from mol_core.tables.columns import Kind

# More distinct cells than this are no longer a few stray words, or a few sizes such as "36 months".
FEW = 20
LETTER = r"[A-Za-z[:^ascii:]]"
CURRENCY_CODE = r"(?:USD|EUR|GBP|CHF|INR|Rs\.?|[A-Z]+\$)"
AMOUNT = r"[+-]?\d[\d.,]*"
# Other letters that follow a whole number closely, or in capitals, make a code such as 2013FAIL.
UNITS = (
    "[kmgt]b|[mckµ]?[glm]|lbs?|oz|ft|in|mi|mph|km/h|k?wh?|[kmg]?hz|m?s|mins?|h|hrs?|d|days?|weeks?"
    "|mos?|months?|y|yrs?|years?|bn?|k|°?[cf]|°|cc|hp|bpm|sqft|m²|px|usd|eur|gbp|chf|inr|kr"
)
MEASURE = rf"{AMOUNT} ?(?i:{UNITS})|.*\d[.,]\d.*|{AMOUNT} .*[^A-Z].*|{CURRENCY_CODE} ?{AMOUNT}"
WITH_UNIT = rf"{AMOUNT} ?{LETTER}(?:{LETTER}|/){{0,9}}|{CURRENCY_CODE} ?{AMOUNT}"


def decide_kind(name: str, cells: pa.Array, written: pd.Series) -> Kind | Literal["time"]:
    """`cells` are the `written` ones made plain, and none is null."""
    dtype = pd.api.types.infer_dtype(written) if written.dtype == object else written.dtype
    if getattr(dtype, "kind", "") in ("m", "c") or str(dtype) in ("timedelta", "complex"):
        raise InputError(
            f"The column {name!r} has cells of type {dtype}. Convert them to plain numbers, or "
            f"leave the column out with {Option('ignore', name)}."
        )
    if pa.types.is_boolean(cells.type):
        return "boolean"
    if pa.types.is_timestamp(cells.type):
        return "date"
    if not is_text(cells):
        return "number"
    cells = filled(cells)
    if not len(cells):
        return "text"
    if bare_numbers(cells) is not None:
        return "number"
    distinct = pc.unique(cells)
    if len(distinct) <= 6 and {word.lower() for word in distinct.to_pylist()} <= {*BOOLEAN_WORDS}:
        return "boolean"
    if not pc.match_substring_regex(distinct, r"\d").true_count:
        return "text"
    if _holds(name, "numbers", cells, ANY_NUMBER):
        _check_one_currency(name, distinct)
        return "number"
    if _holds(name, "dates", cells, ANY_DATE) and _any_real_date(distinct):
        return "date"
    # A few cells such as 1:10 and 1:80 are ratios, and not times with a stray word.
    maybe_times = len(distinct) > FEW or not matches(distinct, ANY_TIME).false_count
    if maybe_times and _holds(name, "times", cells, ANY_TIME):
        return "time"
    _check_no_unit(name, distinct)
    return "text"


def _holds(name: str, what: str, cells: pa.Array, pattern: str) -> bool:
    """Whether all cells fit. A column that only just fails to is refused, not made categories."""
    fits = matches(cells, pattern)
    if not fits.false_count:
        return True
    others = cells.filter(pc.invert(fits))
    values, words = len(pc.unique(cells.filter(fits))), len(pc.unique(others))
    share = fits.true_count / len(cells)
    if share >= 0.9 or (words <= FEW and (share >= 0.5 or values > 2 * words)):
        raise stray_cell(name, what, example(others))
    return False


def _any_real_date(distinct: pa.Array) -> bool:
    """Codes and times such as 18.00.00 can have the shape of a date."""
    formats = (form for cell in distinct[:3].to_pylist() for form in possible_formats(cell))
    return any(pd.notna(read_dates(distinct[:FEW], form)).mean() >= 0.5 for form in formats)


def _check_one_currency(name: str, distinct: pa.Array) -> None:
    found = [sign for sign in CURRENCIES if pc.match_substring(distinct, sign).true_count]
    if len(found) > 1:
        raise InputError(
            f"The column {name!r} has amounts in both {found[0]} and {found[1]}. Convert them to "
            f"one currency, or leave the column out with {Option('ignore', name)}."
        )


def _check_no_unit(name: str, distinct: pa.Array) -> None:
    with_unit = distinct.filter(matches(distinct, WITH_UNIT))
    units = pc.unique(pc.replace_substring_regex(with_unit, f" ?{AMOUNT} ?", ""))
    many = len(with_unit) > FEW and len(with_unit) >= len(distinct) / 2
    if many and len(units) <= 2 and matches(with_unit, MEASURE).true_count > 0.6 * len(with_unit):
        raise InputError(
            f"The column {name!r} holds numbers with a unit, such as {example(with_unit)!r}. "
            f"Remove the unit, or take the column as categories with {Option('text', name)}."
        )
