"""Telling what kind of source a table comes from."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
import pyarrow as pa

from mol_core.errors import InputError, cause_of
from mol_core.tables.columns import ReadOptions
from mol_core.tables.limits import check_width
from mol_core.tables.names import unique_names
from mol_core.tables.reading.failures import reading
from mol_core.tables.reading.folders import PARQUET
from mol_core.tables.reading.parquet import from_arrow, open_parquet
from mol_core.tables.reading.raw import FramePiece, RawTable, Second
from mol_core.tables.reading.text_files import ADVICE, open_text
from mol_core.tables.reading.workbooks import open_workbook


@runtime_checkable
class ArrowStream(Protocol):
    """Such as a polars DataFrame or an Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = pd.DataFrame | np.ndarray | str | os.PathLike

# Uploads have arbitrary names, so a file's first bytes say what it is.
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
GZIP = b"\x1f\x8b"


def as_source(given: Source | ArrowStream) -> Source:
    """An array becomes a frame. So does a stream, which can be read only once."""
    if isinstance(given, np.ndarray):
        return _from_array(given)
    if isinstance(given, pd.DataFrame) or not isinstance(given, ArrowStream):
        return given
    try:
        table = pa.RecordBatchReader.from_stream(given).read_all()
        return from_arrow(table)
    except pa.ArrowException as error:
        raise InputError(
            f"This {type(given).__name__} cannot be read as an Arrow table ({cause_of(error)}). "
            "Pass a whole table, with columns of plain types."
        ) from error


def _from_array(array: np.ndarray) -> pd.DataFrame:
    """Its columns are named by their fields, or else by position."""
    if array.ndim != (1 if array.dtype.names else 2):
        raise InputError(
            f"An array of shape {array.shape} is no table; give it two axes, rows and columns, or "
            "one axis and named fields."
        )
    if not array.dtype.names:
        check_width(array.shape[1])
        return pd.DataFrame(array).infer_objects()
    # A field of several numbers is a column of vectors.
    fields = {name: array[name] for name in array.dtype.names}
    return pd.DataFrame({name: own if own.ndim == 1 else list(own) for name, own in fields.items()})


def open_source(
    source: Source, options: ReadOptions, expect: Sequence[str], second: Second | None = None
) -> RawTable:
    if isinstance(source := as_source(source), pd.DataFrame):
        check_width(source.shape[1])
        if source.columns.nlevels > 1:
            raise InputError(
                "The table's column names have several levels, which no exported model can take. "
                'Join them first, as in table.columns.map("_".join).'
            )
        written = tuple(str(name) for name in source.columns)
        names = unique_names(written)
        frame = source.copy(deep=False)
        if names != tuple(frame.columns):
            frame.columns = pd.Index(names)
        renamed = not all(isinstance(name, str) for name in source.columns)
        return RawTable(written, names, (FramePiece(frame),), renamed=renamed)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A table cannot be read from a {type(source).__name__}. "
            "Pass a path, a NumPy array, or a table of pandas, polars or Arrow; collect a lazy one "
            "first."
        )
    path = Path(source).absolute()
    with reading(path):
        if not path.exists():
            raise InputError(f"There is no file {os.fspath(source)!r}. Give a local file's path.")
        if path.is_dir():
            return open_parquet(path)
        if not path.is_file():
            raise InputError(f"{path.name!r} can be read only once. Save it to a file first.")
        with path.open("rb") as file:
            start = file.read(4)
        if start == PARQUET:
            return open_parquet(path)
        if start in WORKBOOKS:
            return open_workbook(path, options, expect, second)
    with reading(path, ADVICE):
        return open_text(path, start.startswith(GZIP), options, expect, second=second is not None)
