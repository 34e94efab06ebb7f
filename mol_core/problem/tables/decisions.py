"""Deciding how one column is read, and what the user should be told about it."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mol_core.problem.columns import Column
from mol_core.problem.tables.cells import PLACEHOLDERS, example, is_text, without
from mol_core.problem.tables.conventions import Conventions
from mol_core.problem.tables.conversion import Reading, case_clash, check_letter_case
from mol_core.problem.tables.kinds import decide_kind
from mol_core.problem.tables.sample import Sample
from mol_core.problem.tables.usability import EMPTY, why_numbers_are_unusable, why_text_is_unusable

# An expected column with more distinct cells names rows, not groups or classes.
MOST_SPELLINGS = 1_000


def decide(
    reading: Reading, sample: Sample, conventions: Conventions, *, expected: bool
) -> Reading:
    """Replace the reading of a column as text with the one that its cells call for."""
    name, cells = reading.column.name, sample.cells
    if not len(cells):
        empty = Column(name, "number") if expected else Column(name, "text", unusable=EMPTY)
        return replace(reading, column=empty)
    kind = decide_kind(name, cells, sample.dtype)
    if kind == "text" and not expected:
        return replace(reading, column=Column(name, kind, None, why_text_is_unusable(name, cells)))
    if kind == "text":
        spellings = pc.unique(cells)
        if len(spellings) > MOST_SPELLINGS:
            return reading
        check_letter_case(name, spellings.to_pylist())
        return replace(reading, spellings=tuple(spellings.to_pylist()))

    reading = _spelled(replace(reading, column=Column(name, kind)), sample, conventions)
    values: np.ndarray = np.asarray(reading.convert(sample.chunk))
    column = reading.column
    if kind == "date" and is_text(cells):
        column = replace(column, date_format=reading.date_format)
    if kind == "number" and reading.decimal == "comma" and is_text(cells):
        column = replace(column, decimal="comma")
    if kind == "number" and not expected:
        column = replace(column, unusable=why_numbers_are_unusable(name, values))
    return replace(reading, column=column)


def read_as(reading: Reading, sample: Sample, conventions: Conventions) -> Reading:
    """Find how a second table spells a known column, and check that it is of that kind."""
    reading = _spelled(reading, sample, conventions)
    reading.convert(sample.chunk)
    return reading


def remarks(reading: Reading, sample: Sample) -> list[str]:
    column, cells = reading.column, sample.cells
    if column.unusable:
        return [f"Left out the column {column.name!r}, which {column.unusable}."]
    if not is_text(cells):
        return []
    if column.kind != "text":
        blanked = without(cells, PLACEHOLDERS).is_null()
        if blanked.true_count:
            return [f"Read {example(cells, blanked)} in the column {column.name!r} as empty."]
    elif clash := case_clash(pc.unique(cells).to_pylist()):
        return [f"{clash[0]!r} and {clash[1]!r} are two categories of the column {column.name!r}."]
    return []


def _spelled(reading: Reading, sample: Sample, conventions: Conventions) -> Reading:
    column, cells = reading.column, sample.cells
    if column.kind == "number" and is_text(cells):
        return replace(reading, decimal=conventions.decimal(column.name, cells, column.decimal))
    if column.kind == "date" and is_text(cells):
        date_format = conventions.date_format(column.name, cells, column.date_format)
        return replace(reading, date_format=date_format)
    return reading
