import numpy as np
import pandas as pd
import pytest

from mol_core.errors import InputError


def column_of(*written, name="x"):
    return f"{name}\tone\n" + "".join(f"{cell}\t1\n" for cell in written)


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["1.234", "5"], [1.234, 5]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2,345.5"], [1234, 2345.5]),
        (["1.234", "2.345,5"], [1234, 2345.5]),
        (["1\N{NO-BREAK SPACE}234,5", "1'000"], [1234.5, 1000]),
        (["\N{MINUS SIGN}1.5", "(2)", "3-", "+4", "1E-2"], [-1.5, -2, -3, 4, 0.01]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["50%", "12.5 %"], [0.5, 0.125]),
        (["1", "#DIV/0!"], [1, None]),
    ],
)
def test_numbers_are_read_as_people_write_them(read, cells, written, numbers):
    assert cells(read(column_of(*written)))["x"] == numbers


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [('x,y\n"1,234",0.5\n', 1234, 1.234), ("x;y\n1.234;2\n", 1.234, 1234)],
)
def test_an_ambiguous_mark_asks_for_the_option(read, cells, text, point, comma):
    with pytest.raises(InputError, match=r"'x' has '1.234'.*decimal="):
        read(text)
    assert cells(read(text, decimal="point"))["x"] == [point]
    assert cells(read(text, decimal="comma"))["x"] == [comma]


def test_other_columns_prove_a_decimal_comma(read, cells):
    assert cells(read("x;y\n1,234;2,5\n"))["x"] == [1.234]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["1", "2", "many"], r"'x' holds numbers, but also 'many'.*missing='many'.*text='x'"),
        (["1", "2", "3", *["unknown"] * 9], "'unknown'"),
        (["1.5", "2,5"], "decimal="),
        (["$1", "€2"], "one currency"),
        ([f"{size} kg" for size in range(30)], "unit"),
        (["2024-01-31", "2024-02-01", "soon"], "'soon'"),
        (["2024-01-31", "2024-02-01", "31/01/2024"], "'31/01/2024'"),
    ],
)
def test_a_nearly_clean_column_is_refused_unless_it_is_text_or_ignored(
    read, cells, written, message
):
    text = column_of(*written)
    with pytest.raises(InputError, match=message):
        read(text)
    assert cells(read(text, text=("x",)))["x"] == written
    assert read(text, ignore=["x"]).columns[0].unusable


def test_placeholders_match_words_and_numbers(read, cells):
    table = read(column_of("-200,0", "1,5", "many"), missing=("-200", "many"))
    assert cells(table)["x"] == [None, 1.5, None]


@pytest.mark.parametrize(
    "source", [column_of("1", "inf", "-Infinity"), pd.DataFrame({"x": [1, np.inf, -np.inf]})]
)
def test_infinite_cells_are_refused_until_declared_missing(read, cells, source):
    with pytest.raises(InputError, match=r"'x'.*missing='inf'"):
        read(source)
    assert cells(read(source, missing=("inf",)))["x"] == [1, None, None]


@pytest.mark.parametrize(
    ("written", "kind", "values"),
    [
        (["TRUE", "false", ""], "boolean", [1, 0, None]),
        (["yes", "no"], "text", ["yes", "no"]),
        (["0", "1"], "number", [0, 1]),
        (["None", "some", "?", "-"], "text", ["None", "some", None, "-"]),
        (["1.2.10", "1.3.11"], "text", ["1.2.10", "1.3.11"]),
        (["18.00.00", "19.00.00"], "text", ["18.00.00", "19.00.00"]),
    ],
)
def test_words_keep_their_kind(read, cells, written, kind, values):
    table = read(column_of(*written))
    assert (table.columns[0].kind, cells(table)["x"]) == (kind, values)


@pytest.mark.parametrize(
    "written",
    [
        *("2024-01-31", "2024/01/31", "31/01/2024", "1/31/2024", "31.01.2024", "31/01/24"),
        *("31 Jan 2024", "31-Jan-24", "January 31, 2024", "Wed, 31 Jan 2024", "31JAN2024"),
        *("2024-01-31 00:00:00", "1/31/2024 12:00 AM", "2024-01-31T01:00:00+01:00"),
    ],
)
def test_dates_are_read_with_a_format_that_pandas_takes(read, written):
    table = read(column_of(written))
    assert table.frame()["x"].dtype == "datetime64[s]"
    assert table.frame()["x"][0] == pd.Timestamp("2024-01-31")
    again = pd.to_datetime(written, format=table.columns[0].date_format, utc=True)
    assert again == pd.Timestamp("2024-01-31", tz="UTC")


def test_an_ambiguous_date_asks_for_the_option(read):
    text = column_of("01/01/2024", "01/02/2024")
    with pytest.raises(InputError, match=r"'x'.*'01/02/2024'.*dates="):
        read(text)
    assert read(text, dates="day-first").frame()["x"][1].month == 2
    assert read(text, dates="month-first").frame()["x"][1].month == 1


@pytest.mark.parametrize("other", ["Red.", "red."])
def test_groups_that_are_spelled_two_ways_are_refused(read, cells, other):
    text = column_of("red", other)
    with pytest.raises(InputError, match=f"'red' and '{other}'.*text="):
        read(text, ["x"])
    assert cells(read(text, ["x"], text=("x",)))["x"] == ["red", other]
    assert "two categories" in read(text).notices[0]


def test_na_among_codes_gets_a_notice_and_can_be_kept(read, cells):
    text = column_of("EU", "NA", "APAC")
    assert "text='x'" in read(text).notices[0]
    assert cells(read(text, text=("x",)))["x"] == ["EU", "NA", "APAC"]


@pytest.mark.parametrize(
    ("name", "written", "why"),
    [
        ("PatientID", range(900, 0, -30), "id"),
        ("Sample Number", [*range(15), *range(15)], "id"),
        ("code", [f"A{row}" for row in range(30)], "id"),
        ("comment", [f"it was fine on day {row}" for row in range(30)], "free text"),
        ("spare", [""] * 30, "empty"),
    ],
)
def test_useless_columns_are_left_out_unless_expected(read, name, written, why):
    text = column_of(*written, name=name)
    table = read(text)
    assert why in table.columns[0].unusable
    assert name in table.notices[0]
    assert read(text, [name]).columns[0].unusable is None


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("x", range(30)),
        ("year", range(1990, 2020)),
        ("week number", range(1, 31)),
        ("acid", range(30)),
        ("index", [row / 7 for row in range(30)]),
        ("store_id", [1, 2, 3] * 10),
        ("day", [f"2024-01-{day:02}" for day in range(1, 31)]),
    ],
)
def test_sorted_or_distinct_features_are_not_ids(read, name, written):
    assert read(column_of(*written, name=name)).columns[0].unusable is None


def test_a_decimal_option_that_the_table_contradicts_is_refused(read):
    with pytest.raises(InputError, match="other columns have a decimal point"):
        read("x,y\n1.234,0.5\n", decimal="comma")


def test_a_late_id_may_have_letters(read, small_chunks):
    assert len(read(column_of(*range(60), "A7", name="id")).frame()) == 61
