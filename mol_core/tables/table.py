"""An opened table, and the parts in which it streams."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import pandas as pd

from mol_core.errors import InputError
from mol_core.tables import limits
from mol_core.tables.cells.conversion import Reading
from mol_core.tables.columns import Column
from mol_core.tables.names import resolve
from mol_core.tables.reading.failures import naming
from mol_core.tables.reading.raw import Piece


@dataclass(frozen=True)
class Partition:
    """Rows that one worker reads. For a text or Parquet file it holds a path, not the data."""

    piece: Piece
    readings: tuple[Reading, ...]
    title: str = ""

    def chunks(self) -> Iterator[pd.DataFrame]:
        """Clean frames, each with its own RangeIndex, in the order of the source."""
        names = [reading.name for reading in self.readings if reading.name is not None]
        with naming(self.title):
            yield from map(self.cleaned, self.piece.read(names))

    def cleaned(self, chunk: pd.DataFrame) -> pd.DataFrame:
        values = {reading.column.name: reading.take(chunk) for reading in self.readings}
        return pd.DataFrame(values, index=pd.RangeIndex(len(chunk)), copy=False)

    def only(self, names: Collection[str]) -> "Partition":
        """A few columns. The others are not converted, and in Parquet not read."""
        return replace(self, readings=tuple(it for it in self.readings if it.column.name in names))


@dataclass(frozen=True)
class Table:
    """`raw_names` are all the source's columns, as it names them. `typed` is true if the source
    has types of its own, unlike a text file or a `sheet`.
    """

    columns: tuple[Column, ...]
    notices: tuple[str, ...]
    partitions: tuple[Partition, ...]
    raw_names: tuple[str, ...]
    likely_rows: int = 0
    typed: bool = False
    sheet: str | None = None

    def resolve(self, name: str) -> str:
        """The actual name of the column that a user means."""
        return resolve(name, [column.name for column in self.columns])

    def chunks_of(self, names: Collection[str]) -> Iterator[pd.DataFrame]:
        """All rows of a few columns."""
        for partition in self.partitions:
            yield from partition.only(names).chunks()

    def frame(self) -> pd.DataFrame:
        """All rows, clean."""
        return _joined(chunk for partition in self.partitions for chunk in partition.chunks())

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
