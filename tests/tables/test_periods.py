"""Months, quarters and weeks, as people write them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from mol_core.errors import InputError
from mol_core.tables import open_like, open_table
from mol_core.tables.cells.periods import spell_period
from mol_core.tables.columns import ReadOptions

# 2020 loses its zero as a number, and has a week 53.
MONTHS = [date(year, month, 1) for year in (2019, 2020, 2021) for month in range(1, 13)]
WEEKS = list(pd.date_range("2019-10-07", "2021-03-01", freq="7D").date)
DAYS = {"month": MONTHS, "quarter": MONTHS[::3], "week": WEEKS}
SPELLINGS = {
    "month": "{d:%b}-{yy}|{d:%b} '{yy}|{yy}-{d:%b}|{d:%b}{yy}|{d:%b} {y}|{d:%B} {y}|{d:%b}. {y}"
    "|{y} {d:%b}|{y}-{n:02}|{y}/{n}|{y}M{n:02}|{y}m{n}|{n}/{y}|{n:02}-{y}|{n}.{y}|{n:02}.{y}"
    "|{n},{y}|{y}.{n:02}|{y}.{n}|{n:02}{y}|{y}{n:02}|{y}{n}",
    "quarter": "{y}Q{n}|{y}-Q{n}|{y} q{n}|Q{n} {y}|Q{n}/{y}|{n}Q{yy}|Q{n}-{yy}|FY{yy} Q{n}"
    "|Qtr {n} {y}|{y}.{n}|{y}{n}",
    "week": "{y}-W{n:02}|{y}W{n}|W{n:02} {y}|Week {n}, {y}|KW {n}/{y}|{yy}W{n:02}|{y}{n:02}"
    "|{y}-{n:02}|{n}.{y}|{y}.{n:02}|{y}.{n}",
}
WAYS = [(unit, way) for unit, ways in SPELLINGS.items() for way in ways.split("|")]


def written(unit, way):
    def spell(day):
        places = {"month": day.month, "quarter": (day.month + 2) // 3}
        year, place = day.isocalendar()[:2] if unit == "week" else (day.year, places[unit])
        return way.format(d=day, y=year, yy=year % 100, n=place)

    return list(map(spell, DAYS[unit]))


def opened(cells, name="x", **keywords):
    return open_table(pd.DataFrame({name: cells}), ReadOptions(), **keywords)


def days_of(table):
    return table.frame().iloc[:, 0].dt.date.tolist()


def second(first, cells):
    return open_like(pd.DataFrame({"x": cells}), first.columns, ReadOptions())


@pytest.mark.parametrize(("unit", "way"), WAYS)
def test_a_period_is_its_first_day_alone_or_among_others(unit, way):
    cells = written(unit, way)
    table = opened(cells[::-1])
    assert days_of(table) == DAYS[unit][::-1]
    for at in (0, 9, -1):
        assert days_of(second(table, [cells[at]])) == [DAYS[unit][at]]
    shown = [spell_period(day, table.columns[0].date_format) for day in table.frame()["x"]]
    assert days_of(second(table, shown)) == DAYS[unit][::-1]


@pytest.mark.parametrize("way", ["{n}.{y}", "{y}.{n:02}", "{n:02}{y}", "{y}{n:02}", "{y}{n}"])
def test_months_that_have_become_numbers_are_read_with_a_notice(tmp_path, way):
    frame = pd.DataFrame({"x": list(map(float, written("month", way))), "y": 1})
    frame.to_excel(tmp_path / "table.xlsx", index=False)
    for source in (frame, tmp_path / "table.xlsx"):
        table = open_table(source, ReadOptions())
        assert days_of(table) == MONTHS
        assert "as months: 'January 2019'" in table.notices[0]


@pytest.mark.parametrize("freq", ["M", "Q", "W", "D"])
def test_the_periods_of_pandas_are_their_first_days(freq):
    periods = pd.period_range("2020-11-01", periods=9, freq=freq)
    assert days_of(opened(periods)) == list(periods.start_time.date)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("price", [1.2015, 1.2016, 1.2019, 1.202, 1.2021, 1.2018, 1.2017]),
        ("rate that month", [1.2015, 1.2016, 1.2019, 1.202]),
        ("price", np.arange(100, 1300) / 100),
        ("time", np.arange(100, 1300) / 100),
        ("months", np.arange(1, 13) + 0.2),
        ("rent per month", np.arange(1, 13) * 10_000 + 2_000),
        ("store", np.arange(201501, 201600)),
        ("store", [year * 100 + at for year in (2015, 2016, 2017) for at in range(1, 49)]),
        ("store_id", [year * 100 + at for year in (2015, 2016) for at in range(1, 13)] * 3),
        ("time", 2015 + np.arange(40) / 4),
        ("time", np.round(2015.1 + np.arange(40) / 10, 1)),
        ("date", np.arange(42005, 42099)),
    ],
)
def test_ordinary_numbers_stay_numbers(name, cells):
    assert opened(cells, name).frame()[name].tolist() == list(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["10W40", "15W40", "10W30", "20W50"],
        ["2009/10", "2010/11", "2011/12"],
        ["M12001", "M12002", "M12003"],
        ["Market 2015", "Junior 2016"],
        ["Q1_10", "Q2_11", "Q1_12"],
    ],
)
def test_codes_stay_categories(cells):
    table = opened(cells)
    assert table.frame()["x"].tolist() == cells


def test_a_season_is_no_week():
    assert opened(["2015/16", "2016/17", "2017/18"], "period").columns[0].kind == "text"


def test_a_few_numbers_are_months_by_the_name_or_as_the_time_and_else_get_a_notice():
    cells, days = [3.2015, 11.2015, 1.202], [date(2015, 3, 1), date(2015, 11, 1), date(2020, 1, 1)]
    assert days_of(opened(cells, "SalesMonth")) == days_of(opened(cells, time="x")) == days
    assert opened(cells).columns[0].kind == "number"
    assert "'3.2015', which may be a month with its year" in opened(cells).notices[0]


def test_the_name_tells_weeks_from_months():
    assert days_of(opened([201501, 201502], "week"))[1] == date(2015, 1, 5)
    assert days_of(opened([201501, 201502], "period"))[1] == date(2015, 2, 1)


def test_a_short_year_needs_the_name_or_the_time_without_a_letter():
    for way in ("{n:02}/{yy}", "{n}.{yy}", "{yy}{n:02}"):
        assert days_of(opened(written("month", way), time="x")) == MONTHS


@pytest.mark.parametrize("unit", ["month", "week"])
def test_a_lost_zero_is_named(unit):
    cells = written(unit, "{y}.{n}")
    numbers, cause = list(map(float, cells)), f"'2019.1', which may be {unit} 1 or 10"
    assert cause in opened(numbers).notices[0]
    with pytest.raises(InputError, match=cause):
        opened(numbers, time="x")
    with pytest.raises(InputError, match="stored as numbers"):
        second(opened(cells), [2021.1])


@pytest.mark.parametrize(
    "days",
    [
        pd.date_range("2015-01-01", "2015-12-31"),
        pd.bdate_range("2015-01-01", "2015-12-31"),
        pd.date_range("2015-01-04", periods=30, freq="7D"),
        pd.date_range("2015-01-15", periods=3),
    ],
)
def test_a_month_with_a_day_is_not_taken_for_one_with_a_year(days):
    cells = list(days.strftime("%b-%d")) * 3
    assert opened(cells).columns[0].kind == "text"
    assert "with a year or with a day" in opened(cells).notices[0]
    with pytest.raises(InputError, match=r"'x'.*'Jan-\d\d'.*write the year in full"):
        opened(cells, time="x")


def test_the_column_shows_that_it_has_years():
    long = pd.date_range("2001-01-01", "2024-12-01", freq="MS")
    for days in (long, long[:12], long[2::3], long[100:130].delete([3, 4, 9, 20])):
        assert days_of(opened(days.strftime("%b-%y"))) == list(days.date)
    assert days_of(opened(["Jan-99", "Sept-03"])) == [date(1999, 1, 1), date(2003, 9, 1)]


def test_a_week_53_that_iso_lacks_keeps_its_place():
    cells = [f"{year}-W{week:02}" for year in range(2014, 2030) for week in (1, 52, 53)]
    table = opened(cells)
    assert (np.diff(days_of(table)) > pd.Timedelta(0)).all()
    assert [spell_period(day, "%Y-W%V") for day in table.frame()["x"]] == cells


@pytest.mark.parametrize(("way", "stray"), [("{n}.{y}", "13.2020"), ("{y}M{n}", "unknown")])
def test_a_stray_cell_is_named(read, way, stray):
    text = "\n".join(["x", *written("month", way), stray])
    with pytest.raises(InputError, match=f"'x' holds months.*'{stray}'"):
        read(text)
    assert read(text, missing=(stray,)).frame()["x"].isna().tolist() == [False] * 36 + [True]


def test_a_second_table_may_spell_a_period_in_another_plain_way():
    first = opened(written("month", "{d:%b}-{yy}"))
    for cell in ("Sept-22", "2022-09", "2022M09", "2022-09-01", pd.Timestamp("2022-09-01")):
        assert days_of(second(first, [cell])) == [date(2022, 9, 1)]
    weeks = opened(written("week", "{y}-{n:02}"))
    assert days_of(second(weeks, ["2022-09"])) == [date(2022, 2, 28)]


def test_the_point_in_a_month_is_no_decimal_mark(read):
    text = "\n".join(["x;sales", *(f"{cell};1.234" for cell in written("month", "{n:02}.{y}"))])
    with pytest.raises(InputError, match=r"'sales'.*decimals or thousands"):
        read(text)
