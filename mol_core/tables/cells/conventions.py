"""Settling a column's decimal mark and date format, or asking for the option that does."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mol_core.errors import InputError, Option
from mol_core.tables.cells.arrow_types import example, filled, is_text, matches
from mol_core.tables.cells.dates import ISO, is_date, order_of, possible_formats, read_dates
from mol_core.tables.cells.numbers import FIRST_CELLS, TWO_WAY, is_number, proven_marks
from mol_core.tables.cells.period_columns import find_periods
from mol_core.tables.cells.periods import unit_of
from mol_core.tables.columns import DateOrder, Decimal, ReadOptions
from mol_core.tables.reading.raw import RawTable
from mol_core.tables.sample import Sample

# Cells per column that are asked what the table's habits are.
WITNESSES = 2_000


@dataclass(frozen=True)
class Conventions:
    """A column's own cells count first, then the options, then the table's other columns.

    For a `second` table, the options may have been meant for the first.
    """

    options: ReadOptions
    raw: RawTable
    samples: Mapping[str, Sample]
    second: bool = False

    def decimal(self, name: str, cells: pa.Array, known: Decimal | None = None) -> Decimal:
        if name in self.raw.spelled_by_us:
            return "point"
        asked = self.options.decimal
        has_comma = pc.match_substring(cells, ",").true_count > 0
        if not has_comma and not pc.match_substring(cells, ".").true_count:
            return asked or self._table_mark or known or "point"
        proven = proven_marks(cells)
        if len(proven) == 1:
            return proven.pop()
        two_way = matches(cells, TWO_WAY)
        if proven or not two_way.true_count:
            return asked or "point"
        written: Decimal = "comma" if has_comma else "point"
        if asked and (asked == written or written != self._table_mark):
            return asked
        if asked and not self.second:
            raise InputError(
                f"{Option('decimal', asked)} would read {example(cells, two_way)!r} in the column "
                f"{name!r} as thousands, but other columns have a decimal {written}. Write them "
                "all one way."
            )
        # A mark is taken for a decimal mark on evidence, but never for a thousands separator.
        if written == (self._table_mark or known or (None if self.raw.semicolons else "point")):
            return written
        raise InputError(
            f"The column {name!r} has {example(cells, two_way)!r}, which may hold decimals or "
            f"thousands. Name the decimal mark with {Option('decimal', 'point')} or "
            f"{Option('decimal', 'comma')}."
        )

    def date_format(self, name: str, cells: pa.Array, known: str | None = None) -> str:
        distinct = filled(pc.unique(cells))
        # A period keeps the meaning that it has in the first table, whatever stands beside it.
        own = (known, re.sub("%[bB]", "%h", known)) if known and unit_of(known) else ()
        formats = _best_formats(distinct, own)
        if not formats:
            return known or ISO
        if len(formats) == 1 or order_of(formats[0]) is None:
            return formats[0]
        order = self.options.dates or self._table_order or (known and order_of(known))
        for date_format in formats:
            if order_of(date_format) == order:
                return date_format
        differ = read_dates(distinct, formats[0]) != read_dates(distinct, formats[1])
        cell = example(distinct, pa.array(differ) if differ.any() else None)
        raise InputError(
            f"The column {name!r} has dates such as {cell!r}, in which the day or the month may "
            f"come first. Say which with {Option('dates', 'day-first')} or "
            f"{Option('dates', 'month-first')}."
        )

    @cached_property
    def _table_mark(self) -> Decimal | None:
        marks = {mark for cells in self._columns_of(is_number) for mark in proven_marks(cells)}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _table_order(self) -> DateOrder | None:
        found = [_best_formats(cells) for cells in self._columns_of(is_date)]
        orders = {order_of(formats[0]) for formats in found if len(formats) == 1} - {None}
        return orders.pop() if len(orders) == 1 else None

    def _columns_of(self, is_kind: Callable[[str], bool]) -> list[pa.Array]:
        samples = (sample for sample in self.samples.values() if is_text(sample.strings))
        # The point in 01.2015 is no decimal mark.
        texts = (sample.strings for sample in samples if not find_periods(sample).date_format)
        columns = [filled(pc.unique(cells[:WITNESSES])) for cells in texts]
        return [cells for cells in columns if all(map(is_kind, cells[:FIRST_CELLS].to_pylist()))]


def _best_formats(distinct: pa.Array, first: tuple[str, ...] = ()) -> list[str]:
    """The formats that read the most cells."""
    possible = (form for cell in distinct[:5].to_pylist() for form in possible_formats(cell))
    candidates = dict.fromkeys([*first, *possible])
    read = {}
    for date_format in candidates:
        read[date_format] = int((~np.isnat(read_dates(distinct, date_format))).sum())
        if read[date_format] == len(distinct) and order_of(date_format) is None:
            return [date_format]
    return [form for form, count in read.items() if count and count == max(read.values())]
