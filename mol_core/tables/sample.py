"""The cells from which each column's kind is decided."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mol_core.errors import InputError
from mol_core.tables.cells.arrow_types import as_text, is_text, plain, typed_among_text
from mol_core.tables.reading.raw import RawTable


@dataclass(frozen=True)
class Sample:
    """A column in the first chunk where it has a cell. `cells` are plain, and without nulls."""

    name: str
    written: pd.Series
    cells: pa.Array

    @property
    def text(self) -> pa.Array:
        """`cells` as they are spelled if the column is taken for categories."""
        return self.cells if is_text(self.cells) else as_text(self.written).drop_null()

    @cached_property
    def strings(self) -> pa.Array:
        """`cells` without the typed ones among text, which say nothing of how text is written."""
        typed = typed_among_text(self.written)
        if typed is None:
            return self.cells
        text = as_text(self.written[~typed])
        return text.filter(pc.is_in(text, self.cells))


def take_samples(
    raw: RawTable, missing: Mapping[str, tuple[str, ...]], *, search: bool
) -> dict[str, Sample]:
    """Sample the columns that `missing` has spellings for, in the first chunk.

    With `search`, read on for as long as one of them has been empty.
    """
    samples: dict[str, Sample] = {}
    waiting = list(missing)
    for piece in raw.pieces:
        for chunk in piece.read(waiting):
            for name in waiting:
                written = chunk[name]
                cells = plain(written, missing[name])
                cells = cells.drop_null() if cells.null_count else cells
                if len(cells) or name not in samples:
                    samples[name] = Sample(name, written, cells)
            waiting = [name for name in waiting if not len(samples[name].cells)]
            if not (search and waiting):
                return samples
    if not samples:
        raise InputError("The table has no rows. It needs at least one below its header.")
    return samples
