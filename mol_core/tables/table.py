"""An opened table, and the parts in which it streams."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.tables import limits
from mol_core.tables.cells.conversion import Reading
from mol_core.tables.cells.spellings import one_spelling
from mol_core.tables.columns import Column
from mol_core.tables.names import resolve
from mol_core.tables.reading.failures import naming
from mol_core.tables.reading.raw import Piece


@dataclass(frozen=True)
class Partition:
    """Rows that one worker reads. For a text or Parquet file it holds a path, not the data.

    `skipped` are the positions of rows that are left out.
    """

    piece: Piece
    readings: tuple[Reading, ...]
    title: str = ""
    skipped: tuple[int, ...] = ()

    def chunks(self) -> Iterator[pd.DataFrame]:
        """Clean frames, each with its own RangeIndex, in the order of the source.

        A category may still have several spellings: see `cells/spellings.py`.
        """
        return map(itemgetter(1), self.raw_and_clean())

    def raw_and_clean(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        names = [reading.name for reading in self.readings if reading.name is not None]
        with naming(self.title):
            chunks = (
                self._unskipped(self.piece.read(names)) if self.skipped else self.piece.read(names)
            )
            # Unlike a loop, `map` lets go of one chunk before it reads the next.
            yield from map(lambda raw: (raw, self.cleaned(raw)), chunks)  # noqa: C417

    def _unskipped(self, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        start = 0
        for raw in chunks:
            yield raw[~np.isin(start + np.arange(len(raw)), self.skipped)]
            start += len(raw)

    def cleaned(self, chunk: pd.DataFrame) -> pd.DataFrame:
        values = {reading.column.name: reading.take(chunk) for reading in self.readings}
        return pd.DataFrame(values, index=pd.RangeIndex(len(chunk)), copy=False)

    def only(self, names: Collection[str]) -> "Partition":
        """A few columns. The others are not converted, and in Parquet not read."""
        readings = (reading for reading in self.readings if reading.column.name in names)
        return replace(self, readings=tuple(readings))


@dataclass(frozen=True)
class Table:
    """`raw_names` are all the source's columns, as it names them. `typed` is true if the source
    has types of its own, unlike a text file or a `sheet`. A second table has a `title`.
    """

    columns: tuple[Column, ...]
    notices: tuple[str, ...]
    partitions: tuple[Partition, ...]
    raw_names: tuple[str, ...]
    likely_rows: int
    typed: bool
    sheet: str | None
    title: str

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def resolve(self, name: str) -> str:
        """The actual name of the column that a user means."""
        return resolve(name, list(self.by_name))

    def frame(self, known: pd.DataFrame | None = None) -> pd.DataFrame:
        """All rows, clean. A category is spelled as in the `known` rows, if they have it."""
        chunks = (chunk for partition in self.partitions for chunk in partition.chunks())
        return one_spelling(_joined(chunks), self.columns, known)

    def raw(self) -> pd.DataFrame:
        """The rows of `frame`, with all the source's columns and its cells as written."""
        names = list(self.raw_names)
        return _joined(chunk[names] for part in self.partitions for chunk in part.piece.read(names))


def _joined(chunks: Iterable[pd.DataFrame]) -> pd.DataFrame:
    held, cells = [], 0
    for chunk in chunks:
        held.append(chunk)
        cells += chunk.size
        if cells > limits.MAX_CELLS_IN_MEMORY:
            raise InputError(
                f"The table has more than {limits.MAX_CELLS_IN_MEMORY:,} cells, the limit for one "
                "that is held in memory. Split it into several files."
            )
    return held[0].reset_index(drop=True) if len(held) == 1 else pd.concat(held, ignore_index=True)
