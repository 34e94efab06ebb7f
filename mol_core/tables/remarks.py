"""What the user is told about a column that was read in a way that they may not expect."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mol_core.errors import Message, Option, caution
from mol_core.tables.cells.arrow_types import (
    PLACEHOLDERS,
    as_text,
    example,
    filled,
    is_categorical,
    is_text,
    matches,
    shortened,
    without,
)
from mol_core.tables.cells.conversion import Reading, spelling_clash
from mol_core.tables.cells.kinds import WITH_UNIT
from mol_core.tables.cells.numbers import ANY_NUMBER
from mol_core.tables.cells.periods import like_a_number, spell_period, unit_of
from mol_core.tables.cells.spellings import variants
from mol_core.tables.names import UNNAMED
from mol_core.tables.sample import Sample
from mol_core.tables.usability import FREE_TEXT, VECTORS, why_text_is_unusable

DATE_WORD = re.compile(r"date|datum|fecha|day|time|(?:_at|_on)$", re.IGNORECASE)
# 1927 to 2064 under such a name, and 2009 to 2036 under any.
ANY_DAYS, RECENT_DAYS = (10e3, 60e3), (40e3, 50e3)
# 1973 to 2065, and 2001 to 2036.
ANY_SECONDS, RECENT_SECONDS = (1e8, 3e9), (1e9, 2.1e9)
# What people write for no value, and how many times the other cells' range it lies from them.
STAND_IN = re.compile(r"-?9{2,}(\.9+)?|-\d+00")
FAR = 2
IN_FULL = {"month": "%B %Y", "quarter": "Q%q %Y", "week": "%Y-W%V"}


def remark(reading: Reading, sample: Sample) -> str | None:
    column = reading.column
    if column.unusable == FREE_TEXT:
        return left_out_text(column.name)
    if column.unusable == VECTORS:
        way_out = f"Teachers can learn from it, with {Option('teacher_only', column.name)}."
        return Message(f"Left out the column {column.name!r}, which {VECTORS}. {way_out}")
    if column.unusable:
        return f"Left out the column {column.name!r}, which {column.unusable}."
    if column.name.startswith(UNNAMED):
        return f"A column has no name, and is called {column.name!r}."
    if column.clock:
        cell = example(filled(sample.cells))
        cause = f"Read times such as {cell!r} in the column {column.name!r} as hours."
        return Message(f"{cause} For categories, use {Option('text', column.name)}.")
    if column.kind == "number" and (said := _on_numbers(reading, sample)):
        return said
    form = reading.date_format
    if (unit := unit_of(form)) and (like_a_number(form) or "%y" in form):
        return _on_periods(reading, sample, unit)
    if not is_text(sample.cells) or not len(sample.cells):
        return None
    if column.kind != "text":
        return _on_values(column.name, sample.cells)
    return _on_text(sample) or _on_case(sample, merged=column.any_case)


def left_out_text(name: str) -> Message:
    way_out = f"To learn from its words, use {Option('free_text', name)}."
    return Message(f"Left out the column {name!r}, which {FREE_TEXT}. {way_out}")


def on_categories(sample: Sample) -> str | None:
    """Of a column that the user asked to have as categories."""
    name, cells = sample.name, sample.cells
    if not (len(cells) and is_text(cells) and why_text_is_unusable(name, cells) == FREE_TEXT):
        return None
    return caution(
        f"The column {name!r} holds sentences, and {Option('text', name)} makes each one a "
        f"category. To learn from their words, use {Option('free_text', name)} instead."
    )


def _on_periods(reading: Reading, sample: Sample, unit: str) -> Message:
    day = pd.Series(reading.convert(sample.written)).dropna().iloc[0]
    cell, meant = (spell_period(day, form) for form in (reading.date_format, IN_FULL[unit]))
    cause = f"Read cells such as {cell!r} in the column {sample.name!r} as {unit}s: {meant!r}."
    return Message(f"{cause} For categories, use {Option('text', sample.name)}.")


def _on_numbers(reading: Reading, sample: Sample) -> str | None:
    numbers = np.asarray(reading.convert(sample.written))
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return None
    low, high = numbers.min(), numbers.max()
    if low < high and (meaning := _as_a_date(numbers, bool(DATE_WORD.search(sample.name)))):
        return (
            f"Read {low:.15g} in the column {sample.name!r} as a number. If it is {meaning}, "
            "format the column as dates, so that weekdays and seasons count."
        )
    for end in (low, high):
        if STAND_IN.fullmatch(spelled := f"{end:.15g}") and _stands_apart(end, numbers):
            # Without the column's name, so that it is said once for the table.
            cause = f"Read {spelled} as a number, though it lies far from the others in its column."
            way_out = f"If it stands for an empty cell, use {Option('missing', spelled)}."
            return Message(f"{cause} {way_out}")
    return None


def _as_a_date(numbers: np.ndarray, named_so: bool) -> str | None:
    low, high = numbers.min(), numbers.max()
    first, last = ANY_DAYS if named_so else RECENT_DAYS
    if first <= low and high <= last:
        return "a spreadsheet's number for a date"
    first, last = ANY_SECONDS if named_so else RECENT_SECONDS
    if any(first <= low / unit and high / unit <= last for unit in (1, 1e3, 1e6, 1e9)):
        return "a Unix timestamp"
    if low >= 1900_01_01 and high <= 2100_12_31 and not (numbers % 1).any():
        month, day = np.divmod(numbers % 10_000, 100)
        if ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
            return "a year, a month and a day"
    return None


def _stands_apart(end: float, numbers: np.ndarray) -> bool:
    others = numbers[numbers != end]
    return len(others) > 1 and bool(np.abs(others - end).min() > FAR * np.ptp(others) > 0)


def _on_values(name: str, cells: pa.Array) -> str | None:
    blanked = without(cells, PLACEHOLDERS).is_null()
    if blanked.true_count:
        return f"Read {example(cells, blanked)!r} in the column {name!r} as empty."
    padded = matches(cells, r"0\d{2,}")
    if padded.true_count:
        cause = f"Read {example(cells, padded)!r} in the column {name!r} as a number."
        return Message(f"{cause} If it is a code, use {Option('text', name)}.")
    return None


def _on_case(sample: Sample, *, merged: bool) -> str | None:
    if not (found := variants(sample.cells)):
        return None
    (usual, _), (other, _) = max(found, key=Counter.total).most_common(2)
    both = f"{shortened(usual)!r} and {shortened(other)!r} in the column {sample.name!r}"
    if merged:
        return Message(
            f"Read {both} as one. To keep them apart, use {Option('text', sample.name)}."
        )
    return f"Read {both} as two codes. If they mean the same, spell them one way."


def _on_text(sample: Sample) -> str | None:
    name, distinct = sample.name, pc.unique(sample.cells)
    if clash := spelling_clash(distinct.to_pylist()):
        return f"{clash[0]!r} and {clash[1]!r} are two categories of the column {name!r}."
    if matches(distinct, r".*\d.*").true_count and not is_categorical(sample.written.dtype):
        numeric = matches(distinct, f"{ANY_NUMBER}|{WITH_UNIT}")
        if numeric.true_count > len(distinct) / 2:
            cell = example(distinct, numeric)
            return f"Read the column {name!r} as categories, though it has cells such as {cell!r}."
    # Among codes such as EU and APAC, NA may well be a place.
    if (
        len(sample.cells) < len(sample.written)
        and not matches(distinct, "[A-Z]{2,5}").false_count
        and pc.equal(as_text(sample.written), "NA").true_count
    ):
        cause = f"Read 'NA' in the column {name!r} as empty."
        return Message(f"{cause} To keep it, use {Option('text', name)}.")
    return None
