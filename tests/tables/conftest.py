import pytest

from mol_core.tables import limits, open_table
from mol_core.tables.columns import ReadOptions


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Open a file's content, or any other source, with options as keywords."""

    def read(source, expect=(), ignore=(), **options):
        source = write(source) if isinstance(source, str | bytes) else source
        return open_table(source, ReadOptions(**options), expect=expect, ignore=ignore)

    return read


@pytest.fixture
def cells():
    """A table's clean columns as lists, with None for a missing cell."""

    def cells(table):
        frame = table.frame()
        return frame.astype(object).where(frame.notna(), None).to_dict("list")

    return cells


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_ROWS", 20)
