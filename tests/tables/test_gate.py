from dataclasses import asdict
from datetime import date
from decimal import Decimal
from json import dumps, loads
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mol_core.errors import InputError
from mol_core.tables import open_like
from mol_core.tables.columns import Column, ReadOptions

PUBLISHED = Path(__file__).parents[3] / "shared" / "data" / "as_published"


def test_names_match_across_case_and_spaces(read):
    table = read("Quality,x\n1,2\n", [" quality "])
    assert table.resolve("QUALITY") == "Quality"


@pytest.mark.parametrize("role", ["expect", "ignore", "text"])
def test_an_unknown_name_is_refused_with_the_known_ones(read, role):
    with pytest.raises(InputError, match=r"no column 'z'.*'a', 'b'"):
        read("a,b\n1,2\n", **{role: ("z",)})


def test_a_data_cell_is_not_taken_for_the_header(read):
    with pytest.raises(InputError, match=r"no column 'red'.*'color', 'y'"):
        read("color,y\nwhite,1\nred,2\nwhite,3\n", ["red"])


@pytest.mark.parametrize(
    ("written", "kind", "values"),
    [
        (pd.Categorical(["a", None]), "text", ["a", None]),
        (pd.Categorical([1, 2]), "text", ["1", "2"]),
        (pd.array([1, None], "Int64"), "number", [1, None]),
        (pd.array([1.5, None], "float64[pyarrow]"), "number", [1.5, None]),
        (pd.array([True, None], "boolean"), "boolean", [1, None]),
        (pd.array([" a ", None], "string[python]"), "text", ["a", None]),
        (np.array([True, None], object), "boolean", [1, None]),
        (np.array([1, "2.5"], object), "number", [1, 2.5]),
        (np.array([Decimal("1.5"), pd.NA], object), "number", [1.5, None]),
        (np.array([date(2024, 1, 2), None]), "date", [pd.Timestamp("2024-01-02"), None]),
        (pd.to_datetime(["2024-01-02", None]), "date", [pd.Timestamp("2024-01-02"), None]),
        (pd.to_datetime(["2024-01-02 01:00+01:00"] * 2), "date", [pd.Timestamp("2024-01-02")] * 2),
    ],
)
def test_dataframes_and_parquet_go_through_the_same_gate(
    read, cells, tmp_path, written, kind, values
):
    frame = pd.DataFrame({"x": written}).set_axis([7, 7])
    table = read(frame)
    assert (table.columns[0].kind, cells(table)["x"]) == (kind, values)
    assert table.frame().index.equals(pd.RangeIndex(2))
    if frame["x"].dtype != object and values != ["1", "2"]:
        frame.to_parquet(tmp_path / "upload")
        pd.testing.assert_frame_equal(read(tmp_path / "upload").frame(), table.frame())


def test_a_dataframe_may_have_any_names_and_is_left_alone(read):
    frame = pd.DataFrame([[1.0, -200.0, 3.0]], columns=[0, "a", "a"])
    assert list(read(frame, ["0"], missing=("-200",)).frame()) == ["0", "a", "a.1"]
    assert list(frame) == [0, "a", "a"]
    assert frame.iloc[0, 1] == -200


def test_durations_are_refused_unless_ignored(read):
    frame = pd.DataFrame({"x": pd.to_timedelta([1, 2], "D"), "blob": [b"\xff", b"\xfe"]})
    with pytest.raises(InputError, match="plain numbers"):
        read(frame)
    assert read(frame, ignore=["x", "blob"]).frame().shape == (2, 2)


def test_columns_survive_json(read):
    columns = read("a;b;c\n1,5;31.01.2024;x\n").columns
    assert tuple(Column(**loads(dumps(asdict(column)))) for column in columns) == columns


def test_a_second_table_takes_the_known_names_order_and_kinds(read, write, cells):
    columns = read("x,color,y\n1.5,red,1\n").columns
    second = write("COLOR;extra;X\n7;e;2,5\n")
    table = open_like(second, columns, ReadOptions(), optional=["y"])
    assert list(cells(table).items()) == [("x", [2.5]), ("color", ["7"]), ("y", [None])]
    assert list(table.raw()) == ["COLOR", "extra", "X"]
    with pytest.raises(InputError, match="no column 'y'"):
        open_like(second, columns, ReadOptions())


@pytest.mark.parametrize("kind", ["number", "boolean", "text", "date"])
def test_an_empty_cell_in_a_single_row_has_the_known_kind(kind):
    dtypes = {"text": "str", "date": "datetime64[s]"}
    frame = open_like(pd.DataFrame({"x": [np.nan]}), [Column("x", kind)], ReadOptions()).frame()
    assert frame["x"].dtype == dtypes.get(kind, "float64")
    assert frame["x"].isna().all()


def test_a_single_row_follows_the_first_tables_conventions(read, write, cells):
    columns = read("x;day\n2,5;31/01/2024\n").columns
    table = open_like(write("x;day\n1,234;01/02/2024\n"), columns, ReadOptions())
    assert cells(table) == {"x": [1.234], "day": [pd.Timestamp("2024-02-01")]}


def test_the_first_tables_options_do_not_garble_a_clean_second_one(read, write, cells):
    options = {"decimal": "comma", "header": ("x", "z")}
    columns = read("1,234;2\n", **options).columns
    table = open_like(write("id,z,x\n9,2.5,1.234\n"), columns, ReadOptions(**options))
    assert cells(table) == {"x": [1.234], "z": [2.5]}


def test_codes_match_whether_or_not_they_became_floats(read, cells):
    columns = read("zone,y\n1,5\n2,6\n", text=("zone",)).columns
    table = open_like(pd.DataFrame({"zone": [1, None], "y": 5}), columns, ReadOptions())
    assert cells(table)["zone"] == ["1", None]


@pytest.mark.parametrize("kind", ["number", "boolean", "date"])
def test_a_second_table_of_another_kind_is_refused(write, kind):
    with pytest.raises(InputError, match="'soon'"):
        open_like(write("x\nsoon\n"), [Column("x", kind)], ReadOptions())


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="needs the published data files")
@pytest.mark.parametrize(
    ("name", "target", "shape"),
    [
        ("winequality-red.csv", "quality", (1599, 12)),
        ("student-mat.csv", "G3", (395, 33)),
        ("bank.csv", "y", (4521, 17)),
        ("ENB2012_data.xlsx", "Y1", (768, 10)),
        ("AirQualityUCI.csv", "CO(GT)", (1999, 15)),
        ("penguins-raw.csv", "Species", (344, 17)),
    ],
)
def test_published_files_open_as_they_are(read, name, target, shape):
    assert read(PUBLISHED / name, [target]).frame().shape == shape
