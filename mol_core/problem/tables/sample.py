"""The cells from which each column's kind is decided."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from mol_core.problem.errors import InputError
from mol_core.problem.tables.cells import plain
from mol_core.problem.tables.raw import RawTable


@dataclass(frozen=True)
class Sample:
    """The first chunk in which a column has a cell, and those cells: plain, and without nulls."""

    chunk: pd.DataFrame
    cells: pa.Array
    dtype: object


def take_samples(raw: RawTable, missing: Mapping[str, tuple[str, ...]]) -> dict[str, Sample]:
    """Sample the columns that `missing` has spellings for, reading no further than it takes."""
    samples: dict[str, Sample] = {}
    waiting = list(missing)
    has_rows = False
    for piece in raw.pieces:
        for chunk in piece.read(waiting):
            has_rows = True
            for name in waiting:
                written = chunk[name]
                cells = plain(written, missing[name])
                cells = cells.drop_null() if cells.null_count else cells
                if len(cells) or name not in samples:
                    samples[name] = Sample(chunk, cells, written.dtype)
            waiting = [name for name in waiting if not len(samples[name].cells)]
            if not waiting:
                return samples
    if not has_rows:
        raise InputError("The table has no rows. It needs at least one below its header.")
    return samples
