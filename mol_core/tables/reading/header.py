"""Finding the header among the first rows of a text file or a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mol_core.errors import InputError, Option, listed
from mol_core.tables.cells.arrow_types import MISSING_SPELLINGS, shortened
from mol_core.tables.cells.dates import is_date
from mol_core.tables.cells.numbers import is_number
from mol_core.tables.limits import check_width
from mol_core.tables.names import fold

# Room for any title, and enough rows below it to see what each column holds.
TOP_ROWS = 100

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The names as written, one for each column, and the number of rows before the data."""

    written: tuple[str, ...]
    skip: int
    notices: tuple[str, ...] = ()


def find_header(top: Sequence[Row], expect: Sequence[str], given: Sequence[str]) -> Header:
    """`expect` are names that the header should hold; `given` names a table without a header."""
    width = max(map(len, top), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in top]
    if not any(map(any, rows)):
        raise InputError("The table is empty. It needs a header and at least one row.")
    width = max(place + 1 for row in rows for place, cell in enumerate(row) if cell)
    check_width(width)
    wanted = {fold(name) for name in (*expect, *given)}
    at = _header_row(rows, wanted)
    # Cells beyond the header's own end are an error, not more columns.
    first = rows[at][: min(width, len(top[at]))]
    title = [shortened(next(filter(None, row))) for row in rows[:at] if any(row)]
    notices = (f"Skipped the text above the table: {listed(title)}.",) if title else ()

    if given and names_found(first, wanted) <= len(first) / 2:
        if len(given) < width or len(given) > max(map(len, top)):
            raise InputError(
                f"{Option('header')} has {len(given)} names, and the table has {width} columns. "
                "Give one name for each column."
            )
        return Header(tuple(name.strip() for name in given), at, notices)
    if not given and _is_data(first, rows[at + 1 :], wanted):
        raise InputError(
            f"The table seems to have no header: its first row starts with {listed(first[:4])}. "
            f"Name its {width} columns with {Option('header', ['a', 'b', 'c'])}."
        )
    return Header(tuple(first), at + 1, notices)


def names_found(row: Row, wanted: set[str]) -> int:
    return len(wanted.intersection(map(fold, row)))


def _header_row(rows: Sequence[Row], wanted: set[str]) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    most = max(filled)
    # A title fills a cell or two, and a header fills most.
    best = next(at for at, count in enumerate(filled) if count > most / 2)
    # But so may a line such as "Exported,2024-01-31". Look for a better row, down to the data.
    for at, row in enumerate(rows):
        below = rows[at + 1 :]
        gain = names_found(row, wanted) - names_found(rows[best], wanted)
        has_values = any(map(_is_value, row))
        if gain > 0:
            if (
                filled[at] >= min(most, 2)
                and not _recurs(row, below)
                and (_words_above_values(row, below) or not has_values)
            ):
                best = at
        elif gain == 0 and filled[at] > filled[best] and not has_values:
            best = at if _words_above_values(row, below) else best
        if has_values and at > best and filled[at] == most > 2:
            break
    return best


def _is_data(row: Row, below: Sequence[Row], wanted: set[str]) -> bool:
    values = [cell for cell in row if _is_value(cell)]
    if names_found([cell for cell in row if not _is_value(cell)], wanted):
        return False
    if names_found(values, wanted) > 1:
        return False
    if words := _words_above_values(row, below):
        # They may be stray words, such as "lost", in a row of data.
        return words < len(values) and not _is_run_of_names(row)
    return not _is_series(values) if values else _recurs(row, below)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _words_above_values(row: Row, below: Sequence[Row]) -> int:
    """How many of the row's words stand above a column of numbers or dates."""
    count = 0
    for place, cell in enumerate(row):
        if cell not in MISSING_SPELLINGS and not _is_value(cell):
            column = [other[place] for other in below if other[place] not in MISSING_SPELLINGS]
            count += cell not in column and sum(map(_is_value, column)) > len(column) / 2
    return count


def _is_run_of_names(row: Row) -> bool:
    """Days or wavelengths that name columns stand side by side, all differ, and are of one kind."""
    places = [place for place, cell in enumerate(row) if _is_value(cell)]
    run = row[places[0] : places[-1] + 1]
    return len(set(run)) == len(run) and (all(map(is_number, run)) or all(map(is_date, run)))


def _recurs(row: Row, below: Sequence[Row]) -> bool:
    return any(cell and cell == other[place] for other in below for place, cell in enumerate(row))


def _is_series(values: Sequence[str]) -> bool:
    """Names such as 0, 1, 2 or 2010, 2015, 2020."""
    if len(values) < 3 or not all(cell.isdecimal() for cell in values):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(values)}
    return len(steps) == 1 and min(steps) > 0
