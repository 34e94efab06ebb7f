from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from mol_core.errors import InputError
from mol_core.tables import limits, open_like
from mol_core.tables.columns import ReadOptions

DATA = [["x", "y"], [1.125, 2], [3.375, 4]]
CELLS = {"x": [1.125, 3.375], "y": [2, 4]}


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "upload")
        return tmp_path / "upload"

    return workbook


@pytest.mark.parametrize("expect", [(), ("y",)])
def test_data_is_found_under_a_title_on_a_later_sheet(read, workbook, cells, expect):
    path = workbook(Cover=[["Read me"], ["y"]], Data=[["Report"], [], *DATA, [], ["Total", 6]])
    assert cells(read(path, expect)) == CELLS


def test_two_sheets_with_the_target_ask_for_the_option(read, workbook, cells):
    path = workbook(Train=DATA, Test=DATA[:2])
    with pytest.raises(InputError, match=r"'Train', 'Test'.*sheet="):
        read(path, ["y"])
    assert cells(read(path, ["y"], sheet="train")) == CELLS
    with pytest.raises(InputError, match="no sheet 'Other'"):
        read(path, sheet="Other")


def test_a_second_workbook_may_name_its_sheet_otherwise(read, workbook, cells):
    path = workbook(New=DATA)
    assert cells(open_like(path, read(path).columns, ReadOptions(sheet="Train"))) == CELLS


def test_stored_numbers_do_not_depend_on_the_decimal_option(read, workbook, cells):
    assert cells(read(workbook(Data=DATA), decimal="comma")) == CELLS


def test_cells_keep_their_types(read, workbook, cells):
    rows = [["day", "ok", "x"], [datetime(2024, 1, 2), True, "1,5"]]
    rows.append([datetime(2024, 1, 2, 8), False, 2])
    assert cells(read(workbook(Data=rows))) == {
        "day": [pd.Timestamp("2024-01-02"), pd.Timestamp("2024-01-02 08:00")],
        "ok": [1, 0],
        "x": [1.5, 2],
    }


def test_a_workbook_that_unpacks_too_far_is_refused(read, workbook, monkeypatch):
    path = workbook(Data=DATA)
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", path.stat().st_size + 1)
    with pytest.raises(InputError, match="unpacks to"):
        read(path)


def test_a_far_off_cell_is_refused_before_the_sheet_is_allocated(read, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["Z1000000"] = "y", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="row 1,000,000 and column 26"):
        read(tmp_path / "far.xlsx")


def test_cells_that_are_merged_down_a_column_are_filled(read, cells, tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["site", "x", "y"],
        ["north", 1, 5],
        [None, 2, None],
        ["south", 3, 6],
        [],
        ["west", 4, 7],
    ]
    for at, row in enumerate(rows):
        for place, cell in enumerate(row):
            book.active.cell(at + 3, place + 2, cell)
    for cells_range in ("B4:B5", "B6:B7", "C6:C7", "D6:D7"):
        book.active.merge_cells(cells_range)
    book.save(tmp_path / "merged.xlsx")
    assert cells(read(tmp_path / "merged.xlsx")) == {
        "site": ["north", "north", "south", "west"],
        "x": [1, 2, 3, 4],
        "y": [5, None, 6, 7],
    }
