"""Converting a column's cells to its decided kind."""

import re
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mol_core.errors import InputError, Option
from mol_core.tables.cells.arrow_types import (
    as_text,
    example,
    filled,
    is_text,
    plain,
    typed_among_text,
)
from mol_core.tables.cells.clock import read_hours
from mol_core.tables.cells.dates import ISO, read_dates
from mol_core.tables.cells.numbers import is_number, read_numbers
from mol_core.tables.cells.periods import like_a_number, unit_of
from mol_core.tables.cells.spellings import key_of
from mol_core.tables.columns import Column, Decimal
from mol_core.tables.names import fold

BOOLEAN_WORDS = ("false", "true")
WHOLE_CODE = r"^(-?\d+)(?:\.0)?$"
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)

Values: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray


@dataclass(frozen=True)
class Reading:
    """How one source spells `column`. A second table may spell it differently from the first.

    `name` is the source's name for it, or None if the source lacks it. `spellings` are the groups
    or classes seen so far, with which a later cell must not clash. `missing` are
    all the spellings of an empty cell. Those that the user `declared` stand for the values in
    `placeholders` too.
    """

    column: Column
    name: str | None
    missing: tuple[str, ...]
    declared: tuple[str, ...] = ()
    decimal: Decimal = "point"
    date_format: str = ISO
    spellings: tuple[str, ...] = ()
    placeholders: tuple[float, ...] = ()
    #: Whether an earlier table has settled the column's kind, and how its codes are spelled.
    settled: bool = False

    def take(self, chunk: pd.DataFrame) -> Values:
        if self.name is None:
            return self.convert(pd.Series(np.full(len(chunk), np.nan)))
        return self.convert(chunk[self.name])

    def convert(self, written: pd.Series) -> Values:
        if self.column.kind == "text":
            return self._text(as_text(written, self.missing))
        values = self._values(written)
        if self.column.kind == "date":
            blank = np.array(self.placeholders, dtype=np.int64).astype(values.dtype)
            return np.where(np.isin(values, blank), np.datetime64("NaT"), values)
        for placeholder in self.placeholders:
            values[values == placeholder] = np.nan
        if np.isinf(values).any():
            raise InputError(
                f"The column {self.name!r} has infinite cells. Correct them, or treat them as "
                f"empty with {Option('missing', 'inf')}."
            )
        return values

    def _values(self, written: pd.Series) -> np.ndarray:
        kind, dtype = self.column.kind, written.dtype
        numeric = isinstance(dtype, np.dtype) and dtype.kind in "iuf"
        if numeric and kind == "number" and not self.column.clock:
            return np.asarray(written.to_numpy(np.float64, copy=True))
        cells = plain(written, self.missing)
        if cells.null_count == len(cells):
            return np.full(len(cells), np.datetime64("NaT", "s") if kind == "date" else np.nan)
        if (typed := typed_among_text(written)) is not None:
            blank = cells.is_null().to_numpy(zero_copy_only=False)
            own, text = written.where(typed & ~blank), written.mask(typed)
            return np.where(typed, self._values(own), self._values(text))
        if kind == "date":
            return self._dates(cells, written)
        return self._numbers(cells) if kind == "number" else self._booleans(cells)

    def _text(self, cells: pa.Array) -> Values:
        if self.settled and self.column.code_suffix is not None:
            cells = pc.replace_substring_regex(cells, WHOLE_CODE, rf"\1{self.column.code_suffix}")
        if self.spellings:
            seen = pc.unique(cells).drop_null().to_pylist()
            check_spellings(self.column.name, [*self.spellings, *seen])
        return pd.array(cells, dtype=TEXT)

    def _numbers(self, cells: pa.Array) -> np.ndarray:
        holds = "times" if self.column.clock else "numbers"
        if is_text(cells):
            text = cells
            cells = read_hours(text) if self.column.clock else read_numbers(text, self.decimal)
            if cells.null_count > text.null_count:
                self._check_all_read(holds, text, cells.is_null())
        elif pa.types.is_timestamp(cells.type) or self.column.clock:
            raise self._contradiction(holds, cells)
        if pa.types.is_boolean(cells.type):
            cells = cells.cast(pa.float64())
        return np.array(cells.to_numpy(zero_copy_only=False), dtype=np.float64)

    def _booleans(self, cells: pa.Array) -> np.ndarray:
        if is_text(cells):
            words = pa.array([*BOOLEAN_WORDS, "0", "1", "0.0", "1.0"], cells.type)
            places = pc.index_in(pc.utf8_lower(cells), value_set=words)
            self._check_all_read("true and false", cells, places.is_null())
            cells = pc.bit_wise_and(places, 1)
        numbers = self._numbers(cells)
        if (other := ~np.isin(numbers, (0, 1, *self.placeholders)) & ~np.isnan(numbers)).any():
            raise self._contradiction("true and false", cells.filter(other))
        return numbers

    def _dates(self, cells: pa.Array, written: pd.Series) -> np.ndarray:
        if pa.types.is_timestamp(cells.type):
            return cells.to_numpy(zero_copy_only=False).astype("datetime64[s]")
        if not is_text(cells):
            if not like_a_number(self.date_format):
                raise self._contradiction("dates", cells)
            cells = as_text(written, self.missing)
        dates = read_dates(cells, self.date_format)
        holds = f"{unit_of(self.date_format) or 'date'}s ({self.date_format})"
        self._check_all_read(holds, cells, pa.array(np.isnat(dates)))
        return dates

    def _check_all_read(self, holds: str, text: pa.Array, unread: pa.Array) -> None:
        if len(left := filled(text.filter(unread))):
            raise self._contradiction(holds, left)

    def _contradiction(self, holds: str, cells: pa.Array) -> InputError:
        if holds == "numbers" and is_number(str(cells.drop_null()[0].as_py())):
            return InputError(
                f"The column {self.name!r} has numbers with a decimal {self.decimal}, but also "
                f"{example(cells)!r}. Write them all one way, and name it with {Option('decimal')}."
            )
        dated = self.column.kind == "date" and not like_a_number(self.date_format)
        if dated and re.fullmatch(r"\d{5}(\.\d+)?", example(cells)):
            return InputError(
                f"The column {self.name!r} holds dates, but also {example(cells)!r}, which may be "
                "a spreadsheet's number for a day. Format the column as dates, and save it again."
            )
        return stray_cell(str(self.name), holds, example(cells), settled=self.settled)


def stray_cell(name: str, holds: str, cell: str, *, settled: bool = False) -> InputError:
    empty = f"treat it as empty with {Option('missing', cell)}"
    categories = f"take the column as categories with {Option('text', name)}"
    others = f"or {empty}" if settled else f"{empty}, or {categories}"
    return InputError(
        f"The column {name!r} holds {holds}, but also {cell!r}. Correct that cell, {others}."
    )


def spelling_clash(spellings: list[str]) -> tuple[str, str] | None:
    """Two that look alike, and differ in more than letter case and spaces."""
    seen: dict[str, str] = {}
    for spelling in spellings:
        key = fold(spelling).removesuffix(".")
        if key_of(seen.setdefault(key, spelling)) != key_of(spelling):
            return seen[key], spelling
    return None


def check_spellings(name: str, spellings: list[str]) -> None:
    if clash := spelling_clash(spellings):
        raise InputError(
            f"The column {name!r} has {clash[0]!r} and {clash[1]!r}, which differ only in a period "
            f"or the like. Spell them one way, or keep them apart with {Option('text', name)}."
        )
