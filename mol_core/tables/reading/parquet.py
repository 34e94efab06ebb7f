"""Parquet files, and folders of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mol_core.errors import InputError, listed
from mol_core.tables import limits
from mol_core.tables.reading.failures import reading
from mol_core.tables.reading.folders import parquet_files
from mol_core.tables.reading.raw import RawTable

# Large enough to outweigh the cost of a task, small enough to share among workers.
PARTITION_ROWS = 250_000
PANDAS_INDEX = "__index_level_"
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


@dataclass(frozen=True)
class RowGroups:
    """`keys` are the columns that folder names such as `year=2024` hold.

    Arrow restores only those of the `categorical` columns that hold text.
    """

    path: Path
    groups: tuple[int, ...]
    keys: Mapping[str, str]
    categorical: frozenset[str]

    def read(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        stored = [name for name in names if name not in self.keys]
        # This teaches Arrow the periods and intervals of pandas.
        pd.io.parquet.get_engine("pyarrow")
        with reading(self.path), pa.OSFile(str(self.path)) as stream:
            for batch in self._batches(stream, stored):
                frame = from_arrow(batch)
                for name, value in self.keys.items():
                    frame[name] = "" if value == HIVE_NULL else value
                for name in self.categorical.intersection(frame.columns):
                    frame[name] = frame[name].astype("category")
                yield frame

    def _batches(self, stream: pa.NativeFile, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Text comes as a dictionary first, which tells its size before it is spelled out."""
        whole = pq.ParquetFile(stream)
        text = {field.name: field.type for field in whole.schema_arrow if field.type in TEXT_TYPES}
        step = limits.chunk_rows(len(whole.schema_arrow))
        for group in map(whole.metadata.row_group, self.groups):
            for column in map(group.column, range(group.num_columns)):
                size = column.total_uncompressed_size * step / max(group.num_rows, step)
                self._check_size(column.path_in_schema, size, step)
        file = pq.ParquetFile(
            stream,
            metadata=whole.metadata,
            read_dictionary=list(text),
            buffer_size=limits.MIB // 8,
            pre_buffer=False,
            # In nanoseconds, Spark's dates before 1677 or after 2262 would wrap around.
            coerce_int96_timestamp_unit="us",
        )
        for batch in file.iter_batches(step, self.groups, names, use_threads=False):
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            for name, cells in columns.items():
                if pa.types.is_dictionary(cells.type) and cells.type.value_type in TEXT_TYPES:
                    lengths = pc.binary_length(cells.dictionary).take(cells.indices)
                    self._check_size(name, pc.sum(lengths, min_count=0).as_py(), step)
                    columns[name] = cells.cast(text.get(name, cells.type))
            yield pa.record_batch(columns) if columns else batch

    def _check_size(self, column: str, size: float, rows: int) -> None:
        if size > limits.MAX_CHUNK_BYTES:
            raise InputError(
                f"The column {column!r} of {self.path.name!r} unpacks to more than "
                f"{limits.size_in_words(limits.MAX_CHUNK_BYTES)} in {rows:,} rows, which is the "
                "limit. Save the file without it."
            )


def open_parquet(path: Path) -> RawTable:
    files, others = parquet_files(path) if path.is_dir() else ([path], [])
    names: tuple[str, ...] = ()
    pieces: list[RowGroups] = []
    rows, index, renamed = 0, frozenset[str](), False
    for file in files:
        with reading(file), pa.OSFile(str(file)) as stream:
            parquet = pq.ParquetFile(stream)
        stored = [name for name in parquet.schema_arrow.names if not name.startswith(PANDAS_INDEX)]
        limits.check_width(len(stored))
        if len(set(stored)) < len(stored):
            raise InputError(f"{file.name!r} has two columns of the same name. Rename one.")
        folders = (part.partition("=") for part in file.relative_to(path).parts[:-1])
        keys = {unquote(key): unquote(value) for key, sign, value in folders if sign}
        keys = {key: value for key, value in keys.items() if key not in stored}
        names = names or (*stored, *keys)
        if odd := sorted(set(names) ^ {*stored, *keys}):
            raise InputError(
                f"{files[0].name!r} and {file.name!r} differ in the columns {listed(odd)}. "
                "Keep one table in a folder."
            )
        own_index, categorical, own_renamed = _pandas_notes(file, parquet.schema_arrow)
        index, renamed = index | own_index, renamed or own_renamed
        runs = _runs(parquet.metadata)
        pieces += [RowGroups(file, run, keys, categorical) for run in runs]
        rows += parquet.metadata.num_rows
    skipped = f"Skipped the files that are not Parquet: {listed(file.name for file in others)}."
    notices = (skipped,) if others else ()
    return RawTable(names, names, pieces, notices, likely_rows=rows, index=index, renamed=renamed)


def _pandas_notes(file: Path, schema: pa.Schema) -> tuple[frozenset[str], frozenset[str], bool]:
    """The saved frame's index columns and categoricals, and whether a name was no string."""
    try:
        notes = schema.pandas_metadata or {}
        columns, levels = notes.get("columns", ()), notes.get("column_indexes", ())
        return (
            frozenset(name for name in notes.get("index_columns", ()) if isinstance(name, str)),
            frozenset(each["name"] for each in columns if each["pandas_type"] == "categorical"),
            any(level["pandas_type"] not in ("unicode", "string", "object") for level in levels),
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{file.name!r} has damaged pandas metadata. Save it again.") from None


def from_arrow(table: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    """Without the row labels that pandas may have stored."""
    kept = [at for at, name in enumerate(table.schema.names) if not name.startswith(PANDAS_INDEX)]
    plain = table.select(kept).replace_schema_metadata()
    return plain.to_pandas(use_threads=False, date_as_object=False, types_mapper=_nullable)


def _nullable(stored: pa.DataType) -> pd.ArrowDtype | None:
    """Or the code 1 would be spelled 1.0 in just those chunks that have a missing cell."""
    return pd.ArrowDtype(stored) if pa.types.is_integer(stored) else None


def _runs(metadata: pq.FileMetaData) -> Iterator[tuple[int, ...]]:
    run: list[int] = []
    rows = 0
    for group in range(metadata.num_row_groups):
        run.append(group)
        rows += metadata.row_group(group).num_rows
        if rows >= PARTITION_ROWS:
            yield tuple(run)
            run, rows = [], 0
    if rows:
        yield tuple(run)
