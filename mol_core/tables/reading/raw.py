"""What every kind of source is opened into: named columns of cells as written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import pandas as pd

from mol_core.tables.limits import FRAME_CELLS, chunk_rows


class Piece(Protocol):
    """Some of a source's rows. It can be pickled, and read any number of times."""

    def read(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        """Chunks that are not empty and have at least these columns."""
        ...


@dataclass(frozen=True)
class RawTable:
    """`names` are the `written` names, made unique.

    `typed_by_hand` is true for text files and sheets, where a column without a name or a cell is
    no column. `semicolons` marks a file from a locale in which "1.234" may well be 1234.
    `spelled_by_us` are a sheet's columns of stored numbers, whose decimal mark is not in doubt.
    `likely_rows` is what a Parquet file states, what a text file's size suggests, and else 0.
    `index` are the stored columns that pandas takes for the index. `renamed` says that pandas has
    names for the columns that are not all strings. `sheet` is the one that was read.
    """

    written: tuple[str, ...]
    names: tuple[str, ...]
    pieces: Sequence[Piece]
    notices: Sequence[str] = ()
    typed_by_hand: bool = False
    semicolons: bool = False
    spelled_by_us: frozenset[str] = frozenset()
    likely_rows: int = 0
    index: frozenset[str] = frozenset()
    renamed: bool = False
    sheet: str | None = None


@dataclass(frozen=True)
class Second:
    """A table that is read like a first one, for which the options may have been meant.

    `title` names it in messages, and `option` is the one that names its sheet. Without that, it is
    never read from the sheet that is `taken`, and rather from the one that is `likely`.
    """

    title: str = ""
    option: str = "sheet"
    taken: str | None = None
    likely: str | None = None


@dataclass(frozen=True, eq=False)
class FramePiece:
    """Rows that are already in memory."""

    frame: pd.DataFrame

    def read(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        step = chunk_rows(self.frame.shape[1], FRAME_CELLS)
        for start in range(0, len(self.frame), step):
            yield self.frame if len(self.frame) <= step else self.frame.iloc[start : start + step]
