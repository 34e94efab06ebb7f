"""Files and folders are read as pyarrow and pandas read them."""

from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mol_core.errors import InputError
from mol_core.tables import open_like
from mol_core.tables.columns import ReadOptions


def save(path, *numbers):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"x": numbers}).to_parquet(path)


def test_a_folder_has_the_files_that_pandas_reads(read, cells, tmp_path):
    for at, name in enumerate(["000000_0", "a.parquet.gzip", "b.parquet", "_temporary/c.parquet"]):
        save(tmp_path / "table" / name, at)
    save(tmp_path / "elsewhere" / "d.parquet", 9)
    (tmp_path / "table" / "linked").symlink_to(tmp_path / "elsewhere")
    expected = pd.read_parquet(tmp_path / "table")["x"].tolist()
    assert cells(read(tmp_path / "table"))["x"] == expected == [0, 1, 2, 9]


def test_other_files_are_named_and_a_circle_of_links_is_read_once(read, cells, tmp_path):
    save(tmp_path / "a.parquet", 1)
    (tmp_path / "more.csv").write_text("x\n2\n")
    (tmp_path / "again").symlink_to(tmp_path)
    table = read(tmp_path)
    assert cells(table) == {"x": [1]}
    assert "'more.csv'" in table.notices[0]


@pytest.mark.parametrize("part", ["", "data", "data/site=north"])
@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/a", "Hudi"),
        ("metadata/1.metadata.json", "Iceberg"),
    ],
)
def test_a_folder_that_keeps_deleted_rows_is_refused(read, tmp_path, log, name, part):
    save(tmp_path / "data" / "site=north" / "a.parquet", 1)
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).touch()
    with pytest.raises(InputError, match=f"{name} table.*own library"):
        read(tmp_path / part)


def test_the_index_is_no_feature_unless_it_is_named(read, cells, tmp_path):
    frame = pd.DataFrame({"site": ["a", "b"], "x": [1, 2]})
    frame.set_index("site").to_parquet(path := tmp_path / "table")
    assert [column.name for column in read(path).columns if not column.unusable] == ["x"]
    assert "'site', which is the index" in read(path).notices[0]
    assert not any(column.unusable for column in read(path, ["site"]).columns)
    assert cells(open_like(path, read(frame).columns, ReadOptions())) == frame.to_dict("list")


def test_sparks_timestamps_do_not_wrap_around(read, cells, tmp_path):
    days = [datetime(9999, 12, 31), datetime(1500, 1, 1), datetime(2024, 1, 31, 12)]
    pq.write_table(pa.table({"a": days}), tmp_path / "table", use_deprecated_int96_timestamps=True)
    assert cells(read(tmp_path / "table"))["a"] == days
