import gzip
import pickle

import pandas as pd
import pytest

from mol_core.errors import InputError
from mol_core.tables import limits
from mol_core.tables.reading import parquet, text_files

pytestmark = pytest.mark.usefixtures("small_chunks")

LATE_LABELS = pd.DataFrame({"x": [row / 2 for row in range(90)], "y": [None] * 80 + ["a", "b"] * 5})


@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_partitions_stream_every_row_in_order(read, tmp_path, monkeypatch, form):
    monkeypatch.setattr(parquet, "PARTITION_ROWS", 50)
    LATE_LABELS.to_csv(tmp_path / "csv", index=False)
    LATE_LABELS.to_parquet(tmp_path / "parquet", row_group_size=30)
    table = read(LATE_LABELS if form == "frame" else tmp_path / form, ["y"])
    chunks = [c for part in table.partitions for c in pickle.loads(pickle.dumps(part)).chunks()]
    assert len(table.partitions) == (2 if form == "parquet" else 1)
    assert max(map(len, chunks)) < len(LATE_LABELS) / 2
    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), LATE_LABELS)
    assert len(table.raw()) == len(LATE_LABELS)


def test_a_partition_of_a_file_does_not_hold_its_rows(read):
    assert len(pickle.dumps(read("x,y\n" + "1.5,2.5\n" * 2000).partitions)) < 2000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_short_rows_keep_their_place_across_blocks(read, cells, monkeypatch, encoding):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 128)
    monkeypatch.setattr(text_files, "HEAD_BYTES", 301)
    short = [row % 7 == 3 or 100 < row < 190 or row > 295 for row in range(300)]
    rows = [f"{row}" if cut else f'{row},"é\né"' for row, cut in enumerate(short)]
    table = read(("Title\n\nx,y\n" + "\n".join(rows)).encode(encoding))
    assert cells(table) == {"x": list(range(300)), "y": [None if cut else "é\né" for cut in short]}


def test_a_late_fraction_is_not_rounded(read, cells):
    assert cells(read("x\n" + "1\n" * 60 + "1.6\n"))["x"][-1] == 1.6


@pytest.mark.parametrize(
    ("usual", "late"),
    [
        *(("1", "many"), ("1", "inf"), ("1.5", "1,5"), ("true", "maybe"), ("true", "2")),
        *(("31/01/2024", "01/31/2024"), ("red", "red.")),
    ],
)
def test_a_late_contradiction_is_refused_unless_ignored(read, usual, late):
    text = "x\ty\n" + f"{usual}\t1\n" * 60 + f"{late}\t1\n"
    table = read(text, ["x"])
    with pytest.raises(InputError, match=late):
        table.frame()
    assert len(read(text, ignore=["x"]).frame()) == 61


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("before", range(60, 66))
def test_a_late_first_accent_decides_the_encoding(read, cells, monkeypatch, before, encoding, pack):
    """At some of these places, a block ends within the accent."""
    monkeypatch.setattr(text_files, "HEAD_BYTES", 50)
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 71)
    table = read(pack(("x,y\n" + "r,1\n" * before + "rosé,1\n" + "r,1\n" * 30).encode(encoding)))
    assert cells(table)["x"][before] == "rosé"
    assert any("'rosé'" in notice for notice in table.notices) == (encoding == "cp1252")


def test_a_late_change_of_encoding_is_refused(read, monkeypatch):
    monkeypatch.setattr(text_files, "HEAD_BYTES", 50)
    with pytest.raises(InputError, match=r"cannot be read.*encoding="):
        read("x,y\nrosé,1\n".encode() + b"red,1\n" * 60 + b"ros\xe9,1\n").frame()


def test_a_folder_is_one_table_with_the_columns_in_its_names(read, cells, tmp_path):
    frame = pd.DataFrame({"site": ["a b", "c", "a b"], "y": [1, 2, 3]})
    frame.to_parquet(tmp_path / "pool[1]", partition_cols=["site"])
    (tmp_path / "pool[1]" / "_SUCCESS").touch()
    assert cells(read(tmp_path / "pool[1]")) == {"y": [1, 3, 2], "site": ["a b", "a b", "c"]}


def test_a_folder_of_different_tables_is_refused(read, tmp_path):
    with pytest.raises(InputError, match=r"no \.parquet files"):
        read(tmp_path)
    LATE_LABELS.to_parquet(tmp_path / "a.parquet")
    LATE_LABELS[["x"]].to_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match="differ in the columns 'y'"):
        read(tmp_path)


def test_parquet_codes_are_spelled_alike_in_every_chunk(read, tmp_path):
    pd.DataFrame({"zone": pd.array([1] * 30 + [None], "Int64")}).to_parquet(tmp_path / "zones")
    assert set(read(tmp_path / "zones", text=("zone",)).frame()["zone"].dropna()) == {"1"}


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MAX_COLUMNS", "2 columns"),
        ("MAX_TEXT_BYTES", "limit for a text file"),
        ("MAX_CELLS_IN_MEMORY", "held in memory"),
    ],
)
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=message):
        read("x,y\n1,2\n").frame()


def test_a_gzip_file_that_unpacks_too_far_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(gzip.compress(b"x,y\n" + b"1,2\n" * 100_000))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_total_below_a_large_file_gets_its_notice(read, monkeypatch, encoding, pack):
    monkeypatch.setattr(text_files, "HEAD_BYTES", 100)
    monkeypatch.setattr(text_files, "TAIL_BYTES", 200)
    text = "\ufeffa,x,y\n" + "é,1,2\n" * 90 + "Total,90,180\n\nSource: simulated\n"
    table = read(pack(text.encode(encoding)))
    assert len(table.frame()) == 90
    assert "'Total', 'Source: simulated'" in table.notices[0]


@pytest.mark.parametrize("packed", [True, False])
def test_a_parquet_column_that_unpacks_too_far_is_refused(read, tmp_path, monkeypatch, packed):
    monkeypatch.setattr(limits, "MAX_CHUNK_BYTES", 10_000)
    notes = pd.DataFrame({"y": range(30), "note": "a" * 1000})
    notes.to_parquet(tmp_path / "notes", use_dictionary=packed)
    with pytest.raises(InputError, match=r"'note' of 'notes' unpacks to more than"):
        read(tmp_path / "notes")
