"""Preparing reads each table's rows once, after the gate's sample of its head."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError
from mol_core.problem.preparing import pool
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.tables import limits
from mol_core.tables.reading import parquet, text_files

ROWS, CHUNK, WIDTH = 600, 20, 4


@pytest.fixture
def rows_read(monkeypatch):
    """By file, the rows that its parser has given."""
    counts = Counter()

    def count(reader, method):
        original = getattr(reader, method)

        def counted(self, *arguments):
            for chunk in original(self, *arguments):
                counts[self.path.name] += len(chunk)
                yield chunk

        monkeypatch.setattr(reader, method, counted)

    count(text_files.TextFile, "_chunks")
    count(parquet.RowGroups, "_batches")
    monkeypatch.setattr(limits, "CHUNK_ROWS", CHUNK)
    monkeypatch.setattr(text_files, "HEAD_BYTES", 1000)
    return counts


def saved(path, labeled=ROWS):
    """One class is in the last labeled rows only."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2))).add_prefix("x")
    labels = pd.Series(pd.Categorical([1, 2] * (labeled // 2 - 5) + [3] * 10))
    table = table.assign(group=["a", "a", "b", "b"] * (ROWS // 4), y=labels)
    if path.suffix == ".csv":
        table.to_csv(path, index=False)
    else:
        table.to_parquet(path, row_group_size=100)
    return path


def passes(rows_read):
    """The gate's sample is one chunk, and a text file is read one chunk ahead."""
    assert all(count % ROWS <= 2 * CHUNK for count in rows_read.values())
    return [count // ROWS for count in rows_read.values()]


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("per_class", [False, True])
def test_each_table_is_read_once(tmp_path, rows_read, form, per_class):
    tables = {role: saved(tmp_path / f"{role}.{form}") for role in ("table", "unlabeled", "test")}
    recipe = Recipe(**tables, target="y", per="group", per_class=per_class, loss="log")
    assert prepare(recipe).problem.classes == (1, 2, 3)
    assert passes(rows_read) == [1, 1, 1]


def test_a_long_table_with_few_labels_is_read_once(tmp_path, rows_read, monkeypatch):
    monkeypatch.setattr(pool, "MAX_LABELED_CELLS", 300 * WIDTH)
    monkeypatch.setattr(pool, "CELLS_BEFORE_COUNTING", 200 * WIDTH)
    monkeypatch.setattr(pool, "POOL_SAMPLE", 30)
    assert prepare(Recipe(saved(tmp_path / "a.csv", 40), "y", "group")).problem.pool_size == ROWS
    assert passes(rows_read) == [1]


@pytest.mark.parametrize(("name", "most_chunks"), [("a.csv", 3), ("a.parquet", 0)])
def test_too_many_labels_are_refused_before_they_are_held(
    tmp_path, rows_read, monkeypatch, name, most_chunks
):
    monkeypatch.setattr(parquet, "PARTITION_ROWS", 100)
    monkeypatch.setattr(pool, "MAX_LABELED_CELLS", 300 * WIDTH)
    monkeypatch.setattr(pool, "CELLS_BEFORE_COUNTING", 2 * CHUNK * WIDTH)
    held, scan = [], pool.Scan
    monkeypatch.setattr(pool, "Scan", lambda *fields: held.append(fields) or scan(*fields))
    with pytest.raises(InputError, match="over 300 labeled rows of 4 columns"):
        prepare(Recipe(saved(tmp_path / name), "y", "group"))
    assert len(held) == most_chunks
