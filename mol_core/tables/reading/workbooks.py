"""Excel workbooks: choosing the sheet, and reading it."""

import re
import zipfile
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mol_core.errors import InputError, Message, Option, listed
from mol_core.tables import limits
from mol_core.tables.columns import ReadOptions
from mol_core.tables.names import fold, unique_names
from mol_core.tables.reading.grid import data_rows
from mol_core.tables.reading.header import TOP_ROWS, find_header, names_found
from mol_core.tables.reading.raw import FramePiece, RawTable, Second


def open_workbook(
    path: Path, options: ReadOptions, expect: Sequence[str], second: Second | None
) -> RawTable:
    _check_size(path)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        asked = options.sheet
        if second == Second() and asked and fold(asked) not in map(fold, book.sheet_names):
            # The option was given for the first table.
            asked = None
        sheet, chosen = _choose_sheet(book, asked, expect, second or Second())
        cells = book.get_sheet_by_name(sheet)
        rows, merged = cells.to_python(), cells.merged_cell_ranges or ()
        top, left = cells.start or (0, 0)
    header = find_header(_spelled_rows(rows[:TOP_ROWS]), expect, options.header)
    names = unique_names(header.written)
    _fill_down(rows, [(a - top, b - top, at - left) for (a, at), (b, _) in merged], header.skip)
    body = rows[header.skip :]
    if stray := next((cell for row in body for cell in row[len(names) :] if str(cell).strip()), ""):
        raise InputError(
            f"The sheet {sheet!r} has the cell {stray!r} to the right of its table. Remove it."
        )
    columns = {name: [row[place] for row in body] for place, name in enumerate(names)}
    frame = pd.DataFrame(
        {name: pd.array(list(map(_spelled, cells)), "str") for name, cells in columns.items()}
    )
    fractions = frozenset(
        name
        for name, cells in columns.items()
        if any(isinstance(cell, float) and cell % 1 for cell in cells)
    )
    notices = [*chosen, *header.notices]
    pieces = [FramePiece(chunk) for chunk in data_rows([frame], notices)]
    return RawTable(
        header.written,
        names,
        pieces,
        notices,
        typed_by_hand=True,
        spelled_by_us=fractions,
        sheet=sheet,
    )


def _fill_down(rows: list[list[Any]], merged: Iterable[tuple[int, int, int]], skip: int) -> None:
    """A merged range, as its first row, last row and column, has its value in its first cell."""
    for first, last, column in merged:
        if skip <= first < len(rows) and 0 <= column < len(rows[first]):
            for row in rows[first + 1 : last + 1]:
                # A row that is merged away in every column is no row.
                if any(map(_spelled, row)):
                    row[column] = rows[first][column]


def _choose_sheet(
    book: CalamineWorkbook, asked: str | None, expect: Sequence[str], second: Second
) -> tuple[str, tuple[str, ...]]:
    option = Option(second.option)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if asked is not None:
        names = [sheet.name for sheet in sheets]
        for name in names:
            if fold(name) == fold(asked):
                return name, ()
        raise InputError(
            f"The workbook has no sheet {asked!r}. Give {option} one of {listed(names)}."
        )
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(shown) == 1:
        return shown[0], ()
    wanted = {fold(name) for name in expect}
    scores = {}
    for name in shown:
        top = _spelled_rows(book.get_sheet_by_name(name).to_python(nrows=TOP_ROWS))
        if filled := [sum(map(bool, row)) for row in top if any(row)]:
            found = max(names_found(row, wanted) for row in top)
            # The size counts only to tell a table from a cover sheet or a list of variables.
            scores[name] = (found, min(max(filled), 3), min(len(filled), 2))
    if not scores:
        raise InputError("The workbook is empty. It needs a header and at least one row.")
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if best == [second.taken]:
        raise InputError(
            f"Only the sheet {best[0]!r} has these columns, and it is the training sheet. Name "
            f"another with {option}."
        )
    best = [name for name in best if name != second.taken]
    best = [name for name in best if fold(name) == fold(second.likely or "")] or best
    if len(best) > 1 and scores[best[0]][0]:
        raise InputError(
            f"The sheets {listed(best)} all have these columns. Name one with {option}."
        )
    notice = Message(f"Read the sheet {best[0]!r} of {listed(scores)}. {option} chooses another.")
    return best[0], (notice,) if len(scores) > 1 else ()


def _spelled_rows(rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [[_spelled(cell) for cell in row] for row in rows]


def _spelled(cell: object) -> str:
    """A cell as a clean CSV file would hold it."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = archive.infolist()
            size = max(size, sum(part.file_size for part in parts))
            if size <= limits.MAX_WORKBOOK_BYTES:
                for part in parts:
                    if "worksheets/" in part.filename and part.filename.endswith(".xml"):
                        _check_extent(archive, part)
    if size > limits.MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{path.name!r} unpacks to {limits.size_in_words(size)}, and the limit is "
            f"{limits.size_in_words(limits.MAX_WORKBOOK_BYTES)}. Save it as CSV or Parquet."
        )


def _check_extent(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> None:
    """A sheet is held as a full rectangle, so one far-off cell can take all memory."""
    rows = columns = 0
    with archive.open(part) as sheet:
        while block := sheet.read(limits.MIB):
            cells = re.findall(rb'c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>', block)
            for letters in {letters for letters, _ in cells}:
                place = sum((code - 64) * 26**power for power, code in enumerate(letters[::-1]))
                columns = max(columns, place)
            rows = max(rows, int(cells[-1][1])) if cells else rows
            if rows * columns > limits.MAX_SHEET_CELLS:
                raise InputError(
                    f"A sheet reaches row {rows:,} and column {columns:,}, and the limit is "
                    f"{limits.MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )
