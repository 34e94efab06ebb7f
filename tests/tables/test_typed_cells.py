"""Cells that come with a type, and text that stands for one."""

from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from mol_core.errors import InputError

DAYS = ["2024-01-31", "1900-01-01", "2024-03-01"]


@pytest.fixture(params=["frame", "parquet"])
def source(request, tmp_path):
    def source(cells):
        frame = pd.DataFrame({"a": cells})
        frame.to_parquet(tmp_path / "table")
        return frame if request.param == "frame" else tmp_path / "table"

    return source


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["02134", "10001", None], ["02134", "10001", None]),
        (["2024-01-31", "2024-02-01", None], ["2024-01-31", "2024-02-01", None]),
        ([1, 2, None], ["1", "2", None]),
        (["12 kg", "true", "1,5"], ["12 kg", "true", "1,5"]),
    ],
)
def test_a_categorical_holds_categories(read, cells, source, given, expected):
    table = read(source(pd.Categorical(given)))
    assert (cells(table)["a"], table.notices) == (expected, ())


def test_a_gap_does_not_respell_the_other_categories(read, cells):
    ages = pd.DataFrame({"a": pd.cut([20, 40, np.nan], [0, 30, 50])})
    assert cells(read(ages))["a"] == ["(0, 30]", "(30, 50]", None]


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        (pd.to_datetime(DAYS), "1900-01-01"),
        (pd.to_datetime(DAYS), "01/01/1900"),
        (pd.to_datetime(DAYS).tz_localize("America/New_York"), "1900-01-01"),
        (pd.Categorical(pd.to_datetime(DAYS).astype(str)), "1900-01-01"),
        ([date.fromisoformat(day) for day in DAYS], "1900-01-01"),
        ([f"{day} 00:00:00" for day in DAYS], "1900-01-01"),
        ([date(2024, 1, 1), date(9999, 12, 31), date(2024, 1, 2)], "9999-12-31"),
        (np.float32([1, -999.9, 2]), "-999.9"),
        ([Decimal(1), Decimal("-1.00"), Decimal(2)], "-1"),
        (pd.Categorical([1.0, -1.0, 2.0]), "-1"),
        ([True, False, True], "false"),
        (["9:30", "0:00", "10:15"], "00:00"),
        ([1, 1000, 2], "1,000"),
    ],
)
def test_a_placeholder_blanks_cells_of_every_type(read, source, given, missing):
    frame = read(source(given), missing=(missing,)).frame()
    assert frame["a"].isna().tolist() == [False, True, False]


def test_a_placeholder_for_numbers_leaves_false_alone(read, cells, source):
    assert cells(read(source([True, False]), missing=("0",)))["a"] == [1, 0]


def test_a_placeholder_that_may_be_two_days_is_refused(read, source):
    with pytest.raises(InputError, match="year first"):
        read(source(pd.to_datetime(DAYS)), missing=("01/02/1900",))


def test_the_decimal_mark_is_for_text_alone(read, cells, source):
    assert cells(read(source([Decimal("1.500"), Decimal("2.250")]), decimal="comma"))["a"] == [
        1.5,
        2.25,
    ]
    mixed = pd.DataFrame({"a": [1.234, "1.234", "2,5", "?"]})
    assert cells(read(mixed, decimal="comma"))["a"] == [1.234, 1234, 2.5, None]


def test_the_date_order_is_for_text_alone(read, cells):
    mixed = pd.DataFrame({"a": [datetime(2024, 1, 2), "01/02/2024"]})
    assert cells(read(mixed, dates="day-first"))["a"] == [
        datetime(2024, 1, 2),
        datetime(2024, 2, 1),
    ]


def test_bytes_are_the_text_that_they_hold(read, cells, source):
    given = pd.array(["grün".encode(), b"?"], pd.ArrowDtype(pa.binary()))
    assert cells(read(source(given)))["a"] == ["grün", None]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["$(1,200.00)", " $-   ", "$   5.50", "$ (3.00)"], [-1200, 0, 5.5, -3]),
        (["(1.200,00) €", "-   €", "5,50 €"], [-1200, 0, 5.5]),
        (["14:30", "0:15", "36:00", "-"], [14.5, 0.25, 36, None]),
        (["12:30 AM", "12:30 PM", "2:15pm", "11:00 a.m."], [0.5, 12.5, 14.25, 11]),
        (["01:00:36", "00:00:03.6"], [1.01, 0.001]),
    ],
)
def test_accounting_amounts_and_times_are_numbers(read, cells, written, expected):
    table = read("a\tb\n" + "".join(f"{cell}\t1\n" for cell in written), ["b"])
    assert cells(table)["a"] == expected
    assert any("as hours" in notice for notice in table.notices) == (":" in written[0])


def test_times_stay_text_as_groups_and_among_ratios(read, cells):
    frame = pd.DataFrame({"shift": ["8:00", "16:00"], "dilution": ["1:40", "1:80"]})
    assert cells(read(frame, ["shift"])) == frame.to_dict("list")


def test_times_that_may_be_hours_or_minutes_are_refused(read):
    with pytest.raises(InputError, match=r"'1:02:33' and '59:10'"):
        read(pd.DataFrame({"a": ["59:10", "1:02:33"]}))


@pytest.mark.parametrize(
    ("first", "step", "said"),
    [
        *((1_700_000_000 * unit, 977 * unit, "Unix timestamp") for unit in (1, 1000, 10**9)),
        (20240101, 1, "a year, a month and a day"),
        (20240101, 7, None),
        (5_000_000_000, 977, None),
    ],
)
def test_dates_as_numbers_get_a_notice(read, first, step, said):
    notices = read(pd.DataFrame({"a": first + step * np.arange(25)})).notices
    assert [said in notice for notice in notices] == ([True] if said else [])


@pytest.mark.parametrize(
    ("endings", "is_code"),
    [
        *((("FAIL", "PASS"), True), ((" FAIL", " PASS"), True), (("A", "B"), True)),
        *((("kg", "KG"), False), (("GB", "MB"), False), ((" parsecs", ".5 parsecs"), False)),
    ],
)
def test_a_code_is_no_number_with_a_unit(read, endings, is_code):
    frame = pd.DataFrame(
        {"a": [f"{year}{end}" for year in range(2000, 2020) for end in endings] * 3}
    )
    if is_code:
        assert read(frame).frame()["a"].nunique() == 40
    else:
        with pytest.raises(InputError, match="with a unit"):
            read(frame)


def test_names_in_several_levels_are_refused(read):
    with pytest.raises(InputError, match="several levels"):
        read(pd.DataFrame({("a", "mean"): [1], ("a", "max"): [2]}))
