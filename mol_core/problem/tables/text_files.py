"""Delimited text files, gzipped or not."""

import csv
import gzip
import io
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from mol_core.problem.columns import ReadOptions
from mol_core.problem.errors import InputError
from mol_core.problem.tables import limits
from mol_core.problem.tables.delimiter import sniff_delimiter
from mol_core.problem.tables.failures import reading
from mol_core.problem.tables.grid import data_rows
from mol_core.problem.tables.header import TOP_ROWS, find_header
from mol_core.problem.tables.names import unique_names
from mol_core.problem.tables.raw import RawTable

# Unrestricted, charset_normalizer garbles many Windows files.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEAD_BYTES = 16 * limits.MIB
# Also the longest row that is sure to be read.
BLOCK_BYTES = limits.MIB


@dataclass(frozen=True)
class TextFile:
    """`width` is the usual number of cells in a row, with any empty ones after the last name."""

    path: Path
    gzipped: bool
    encoding: str
    delimiter: str
    names: tuple[str, ...]
    width: int
    skip: int

    def read(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        with reading(self.path):
            yield from data_rows(self._chunks())

    def _chunks(self) -> Iterator[pd.DataFrame]:
        step = limits.chunk_rows(self.width)
        held = None
        skip = self.skip
        for block in self._blocks():
            block, skip = block.slice(min(skip, len(block))), max(skip - len(block), 0)
            held = block if held is None else pa.concat_tables([held, block])
            while len(held) >= step:
                yield self._frame(held.slice(0, step))
                held = held.slice(step)
        if held is not None:
            yield self._frame(held)

    def _frame(self, rows: pa.Table) -> pd.DataFrame:
        count = len(self.names)
        frame = rows.to_pandas(use_threads=False)
        for _, cells in frame.iloc[:, count:].items():
            if len(extra := cells[cells.str.strip() != ""]):
                raise self._too_many_cells(f"The row that ends in {extra.iloc[0]!r}")
        return frame.iloc[:, :count].set_axis(self.names, axis=1)

    def _blocks(self) -> Iterator[pa.Table]:
        """Every row of the file, in order, at the full width."""
        schema = pa.schema([(str(place), pa.large_string()) for place in range(self.width)])
        uneven: deque[tuple[int, str]] = deque()

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            uneven.append((row.number, row.text))
            return "skip"

        def put_back(block: pa.Table, done: int) -> pa.Table:
            # Arrow reads only rows of the full width, and titles and trimmed rows are shorter.
            places: list[int] = []
            rows: list[list[str]] = []
            while uneven and uneven[0][0] <= done + len(block) + len(rows) + 1:
                number, text = uneven.popleft()
                places.append(number - done - 1 - len(rows))
                rows.append(self._evened(number, text))
            if not rows:
                return block
            order = np.insert(np.arange(len(block)), places, len(block) + np.arange(len(rows)))
            evened = pa.table(list(map(list, zip(*rows, strict=True))), schema=schema)
            return pa.concat_tables([block, evened]).take(order)

        done = unpacked = 0
        most = _most_unpacked(self.path)
        with pa.input_stream(pa.OSFile(str(self.path)), "gzip" if self.gzipped else None) as stream:
            for batch in arrow_csv.open_csv(
                stream,
                arrow_csv.ReadOptions(
                    column_names=schema.names,
                    encoding=self.encoding,
                    block_size=BLOCK_BYTES,
                    use_threads=False,
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                arrow_csv.ConvertOptions(column_types=schema),
            ):
                unpacked += BLOCK_BYTES
                if self.gzipped and unpacked > most:
                    raise _unpacks_too_far(self.path)
                block = put_back(pa.Table.from_batches([batch]), done)
                done += len(block)
                yield block
        yield put_back(schema.empty_table(), done)

    def _evened(self, number: int, text: str) -> list[str]:
        cells = next(_split(text, self.delimiter), [])
        if number > self.skip and any(cell.strip() for cell in cells[len(self.names) :]):
            raise self._too_many_cells(f"Row {number:,}")
        return cells[: self.width] + [""] * (self.width - len(cells))

    def _too_many_cells(self, row: str) -> InputError:
        return InputError(
            f"{row} of {self.path.name!r} has more cells than the header's {len(self.names)}. "
            f"Put quotes around any cell that holds {self.delimiter!r}."
        )


def open_text(path: Path, gzipped: bool, options: ReadOptions, expect: Sequence[str]) -> RawTable:
    _check_size(path, gzipped)
    with gzip.open(path) if gzipped else path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        if rest_of_line := file.readline(BLOCK_BYTES):
            # End on a whole character, in UTF-16 too.
            head += rest_of_line + b" " * (len(rest_of_line) % 2)
    decoded = charset_normalizer.from_bytes(head, cp_isolation=ENCODINGS).best()
    text = "\0" if decoded is None else str(decoded)[: 4 * BLOCK_BYTES]
    if decoded is None or "\0" in text:
        raise InputError(
            f"{path.name!r} is not a table in a known format or encoding. "
            "Save it as CSV in UTF-8, as Parquet or as an Excel workbook."
        )
    delimiter = sniff_delimiter(text)
    top = list(islice(_split(text, delimiter), TOP_ROWS))
    header = find_header(top, expect, options.header)
    names = unique_names(header.written)
    lengths = [len(row) for row in top[header.skip :]] or [0]
    width = max(len(names), max(lengths, key=lengths.count))
    limits.check_width(width)
    piece = TextFile(path, gzipped, decoded.encoding, delimiter, names, width, header.skip)
    return RawTable(
        header.written,
        names,
        (piece,),
        header.notices,
        typed_by_hand=True,
        semicolons=delimiter == ";",
    )


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _check_size(path: Path, gzipped: bool) -> None:
    size = path.stat().st_size
    if size > limits.MAX_TEXT_BYTES:
        raise InputError(
            f"{path.name!r} has {limits.size_in_words(size)}, and the limit for a text file is "
            f"{limits.size_in_words(limits.MAX_TEXT_BYTES)}. Convert it to Parquet."
        )


def _most_unpacked(path: Path) -> int:
    allowed = max(limits.ALWAYS_UNPACKED_BYTES, limits.MAX_PACKING_RATIO * path.stat().st_size)
    return min(allowed, limits.MAX_TEXT_BYTES)


def _unpacks_too_far(path: Path) -> InputError:
    return InputError(
        f"{path.name!r} unpacks to more than {limits.size_in_words(_most_unpacked(path))}, the "
        "limit for a gzip file of its size. Unpack it first, or convert it to Parquet."
    )
