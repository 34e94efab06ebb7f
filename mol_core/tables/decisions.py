"""Deciding how one column is read."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mol_core.errors import InputError, Option
from mol_core.tables.cells import placeholders
from mol_core.tables.cells.arrow_types import (
    as_written,
    example,
    filled,
    is_categorical,
    is_text,
    matches,
    typed_among_text,
    without,
)
from mol_core.tables.cells.conventions import Conventions
from mol_core.tables.cells.conversion import Reading, check_spellings
from mol_core.tables.cells.dates import ISO, order_of
from mol_core.tables.cells.kinds import decide_kind
from mol_core.tables.cells.numbers import bare_numbers
from mol_core.tables.cells.periods import needs_text, rewrites, unit_of
from mol_core.tables.cells.spellings import are_codes
from mol_core.tables.columns import Column, Kind, ReadOptions
from mol_core.tables.sample import Sample
from mol_core.tables.usability import (
    EMPTY,
    FREE_TEXT,
    VECTORS,
    why_numbers_are_unusable,
    why_text_is_unusable,
)

# An expected column with more distinct cells names rows, not groups or classes.
MOST_SPELLINGS = 1_000
# The usual ones among the cells that `pandas.read_csv` takes for missing.
BLANK_TO_PANDAS = ("", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null")


def decide(
    reading: Reading, sample: Sample, conventions: Conventions, *, expected: bool, numeric: bool
) -> Reading:
    """Replace the reading of a column as text with the one that its cells call for.

    A categorical column is taken at its word, unless it was asked for as `numeric`.
    """
    name, cells, dtype = reading.column.name, sample.cells, sample.written.dtype
    if not len(cells):
        empty = Column(name, "number") if expected else Column(name, "text", unusable=EMPTY)
        return replace(reading, column=empty)
    declared = is_categorical(dtype) and not (numeric or pa.types.is_boolean(cells.type))
    kind = "text" if declared else decide_kind(name, cells, sample.written)
    if kind == "text" or (kind == "time" and expected):
        return _as_categories(reading, sample, expected=expected)

    if kind == "time":
        _check_one_clock(name, cells)
    column = Column(name, "number", clock=True) if kind == "time" else Column(name, kind)
    reading = _spelled(replace(reading, column=column), sample, conventions)
    values = np.asarray(reading.convert(sample.written))
    column = replace(column, placeholders=reading.placeholders)
    if is_text(cells):
        column = replace(
            column,
            date_format=reading.date_format if kind == "date" else None,
            decimal="comma" if kind == "number" and reading.decimal == "comma" else None,
            untidy=column.clock or _is_untidy(column.kind, sample, conventions.raw.typed_by_hand),
        )
    if kind == "number" and not expected and (why := why_numbers_are_unusable(name, values)):
        # As text, so that no later id can be refused.
        column = Column(name, "text", unusable=why)
    return replace(reading, column=column)


def as_periods(reading: Reading, sample: Sample, conventions: Conventions, form: str) -> Reading:
    """Replace the reading of a column as text with that of periods in this format."""
    untidy = bool(rewrites(form)[0]) or _is_untidy("date", sample, conventions.raw.typed_by_hand)
    column = Column(sample.name, "date", date_format=form, untidy=untidy)
    reading = _spelled(replace(reading, column=column), sample, conventions)
    reading.convert(sample.written)
    return replace(reading, column=replace(column, placeholders=reading.placeholders))


def _as_categories(reading: Reading, sample: Sample, *, expected: bool) -> Reading:
    if not expected:
        unusable = why_text_is_unusable(sample.name, sample.text)
        return replace(reading, column=replace(reading.column, unusable=unusable))
    spellings = pc.unique(sample.text)
    if len(spellings) > MOST_SPELLINGS:
        return reading
    check_spellings(sample.name, spellings.to_pylist())
    return replace(reading, spellings=tuple(spellings.to_pylist()))


def _check_one_clock(name: str, cells: pa.Array) -> None:
    colons = pc.count_substring(cells, ":")
    short, long = pc.equal(colons, 1), pc.equal(colons, 2)
    if short.true_count and long.true_count:
        raise InputError(
            f"The column {name!r} has the times {example(cells, long)!r} and "
            f"{example(cells, short)!r}, which may be hours or minutes. Write them all one way, or "
            f"take the column as categories with {Option('text', name)}."
        )


def _is_untidy(kind: Kind, sample: Sample, from_file: bool) -> bool:
    if not from_file and pd.api.types.infer_dtype(sample.written.dropna()) != "string":
        return True
    # In Arrow, because pandas takes milliseconds a column, which a wide table cannot afford.
    written = as_written(sample.written.astype("str"))
    if from_file:
        written = without(written, BLANK_TO_PANDAS)
    bare = filled(sample.cells)
    if not written.drop_null().equals(bare):
        return True
    return bare_numbers(bare) is None if kind == "number" else kind == "boolean" and not from_file


def read_as(reading: Reading, sample: Sample, conventions: Conventions) -> Reading:
    """Find how a second table spells a known column, and check that it is of that kind."""
    reading = _spelled(replace(reading, settled=True), sample, conventions)
    reading.convert(sample.written)
    return reading


def note_case(reading: Reading, sample: Sample) -> Reading:
    """Record whether letter case counts. A column that is left out may yet be grouped by."""
    column = reading.column
    if not column.categorical or column.unusable in (FREE_TEXT, VECTORS):
        return reading
    # Spelling typed cells as text is slow, and they have one spelling.
    any_case = is_text(sample.cells) and not are_codes(sample.cells)
    return replace(reading, column=replace(column, any_case=any_case))


def note_codes(reading: Reading, sample: Sample) -> Reading:
    """Record whether text that has whole numbers spells them 1 or 1.0."""
    column = reading.column
    if column.unusable or not column.categorical:
        return reading
    distinct = pc.unique(sample.text)
    found = [end for end in ("", ".0") if matches(distinct, rf"-?\d+{re.escape(end)}").true_count]
    if len(found) != 1:
        return reading
    return replace(reading, column=replace(column, code_suffix=found[0]))


def _spelled(reading: Reading, sample: Sample, conventions: Conventions) -> Reading:
    name, column, cells = sample.name, reading.column, sample.strings
    if column.kind == "number" and is_text(cells):
        reading = replace(reading, decimal=conventions.decimal(name, cells, column.decimal))
    if column.kind == "date":
        date_format = column.date_format if unit_of(column.date_format) else None
        if is_text(cells):
            date_format = conventions.date_format(name, cells, column.date_format)
        if needs_text(date_format):
            _check_text(sample, conventions)
        reading = replace(reading, date_format=date_format or ISO)
    values = (*column.placeholders, *_placeholders(reading, sample, conventions.options))
    return replace(reading, placeholders=tuple(dict.fromkeys(values)))


def _check_text(sample: Sample, conventions: Conventions) -> None:
    stored = sample.name in conventions.raw.spelled_by_us or pa.types.is_floating(sample.cells.type)
    if stored or typed_among_text(sample.written) is not None:
        raise InputError(
            f"The column {sample.name!r} has periods that are stored as numbers, among which "
            "2015.1 and 2015.10 are the same. Store them as text."
        )


def _placeholders(reading: Reading, sample: Sample, options: ReadOptions) -> tuple[float, ...]:
    kind, declared, dtype = reading.column.kind, reading.declared, sample.written.dtype
    if kind == "text" or not declared:
        return ()
    if kind == "date":
        order = order_of(reading.date_format) or options.dates
        return placeholders.as_seconds(declared, order, dtype)
    if kind == "boolean":
        return placeholders.as_booleans(declared)
    if reading.column.clock:
        return placeholders.as_hours(declared)
    return placeholders.as_numbers(declared, options.decimal or reading.decimal, dtype)
