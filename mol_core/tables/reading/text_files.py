"""Delimited text files, gzipped or not."""

import gzip
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from mol_core.errors import InputError, Message, Option
from mol_core.tables import limits
from mol_core.tables.cells.arrow_types import shortened
from mol_core.tables.columns import ReadOptions
from mol_core.tables.names import unique_names
from mol_core.tables.reading.decoding import detect
from mol_core.tables.reading.delimiter import choose_delimiter, split_rows
from mol_core.tables.reading.failures import reading
from mol_core.tables.reading.grid import data_rows
from mol_core.tables.reading.header import TOP_ROWS, find_header
from mol_core.tables.reading.raw import RawTable

HEAD_BYTES = 16 * limits.MIB
# Also the longest row that is sure to be read.
BLOCK_BYTES = limits.MIB
# Where totals and notes are looked for. The csv module takes no longer cell than this.
TAIL_BYTES = 2**17 - 2
ASCII = "".join(map(chr, range(128)))
ADVICE = Message(
    " Look for a quote that is never closed, a row of over 1 MiB or a cell of over 131,072 "
    f"characters. If it is in another encoding, name its encoding with {Option('encoding')}."
)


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
    spaced_quotes: bool

    def read(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        with reading(self.path, ADVICE):
            yield from data_rows(self._chunks(), [])

    def footer_notices(self, end: str | None) -> tuple[str, ...]:
        """From the `end` of the file if it is given, which may start within a row."""
        chunks: Iterable[pd.DataFrame] = self._chunks()
        if end is not None:
            width = len(self.names)
            rows = deque(islice(split_rows(end, self.delimiter), 1, None), limits.chunk_rows(width))
            chunks = [pd.DataFrame([(row + [""] * width)[:width] for row in rows], dtype="str")]
        notices: list[str] = []
        deque(data_rows(chunks, notices), maxlen=0)
        return tuple(notices)

    def _chunks(self) -> Iterator[pd.DataFrame]:
        step = limits.chunk_rows(self.width)
        held = None
        skip = self.skip
        for block in self._blocks():
            block, skip = block.slice(min(skip, len(block))), max(skip - len(block), 0)
            held = block if held is None else pa.concat_tables([held, block])
            while len(held) > step:
                yield self._frame(held.slice(0, step))
                held = held.slice(step)
        if held is not None and len(held):
            self._check_quotes_closed(held.slice(len(held) - 1).to_pylist()[0].values())
            yield self._frame(held)

    def _check_quotes_closed(self, last_row: Iterable[str]) -> None:
        """A quote that is never closed makes one cell of the rest of the file."""
        for cell in last_row:
            first, *rest = cell.splitlines() or [""]
            if rest and all(line.count(self.delimiter) >= self.width - 1 > 0 for line in rest):
                raise InputError(
                    f"{self.path.name!r} has a quote before {shortened(first)!r} that is never "
                    "closed. Close or remove it."
                )

    def _frame(self, rows: pa.Table) -> pd.DataFrame:
        count = len(self.names)
        if self.spaced_quotes:
            rows = pa.table([_unquoted(cells) for cells in rows.columns], schema=rows.schema)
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

        done = 0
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
                block = put_back(pa.Table.from_batches([batch]), done)
                done += len(block)
                yield block
        yield put_back(schema.empty_table(), done)

    def _evened(self, number: int, text: str) -> list[str]:
        cells = next(split_rows(text, self.delimiter), [])
        if number > self.skip and any(cell.strip() for cell in cells[len(self.names) :]):
            raise self._too_many_cells(f"Row {number:,}")
        return cells[: self.width] + [""] * (self.width - len(cells))

    def _too_many_cells(self, row: str) -> InputError:
        return InputError(
            f"{row} of {self.path.name!r} has more cells than the header's {len(self.names)}. "
            f"Name every column, and put quotes around any cell that holds {self.delimiter!r}."
        )


def open_text(
    path: Path, gzipped: bool, options: ReadOptions, expect: Sequence[str], *, second: bool
) -> RawTable:
    _check_size(path)
    size, accented, tail = _survey(path, gzipped)
    with gzip.open(path) if gzipped else path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        if rest_of_line := file.readline(BLOCK_BYTES):
            # End on a whole character, in UTF-16 too.
            head += rest_of_line + b" " * ((len(head) + len(rest_of_line)) % 2)
    encoding, notices = _encoding(accented if head.isascii() else head, options.encoding, second)
    text = head.decode(encoding, "replace").removeprefix("\N{BYTE ORDER MARK}") if encoding else ""
    if not encoding or "\0" in text:
        raise InputError(
            f"{path.name!r} has bytes that are not text in UTF-8, UTF-16 or Windows-1252. Save it "
            f"in UTF-8, or name its encoding with {Option('encoding')}."
        )
    likely_rows = size * max(text.count("\n"), text.count("\r")) // max(len(head), 1)
    # Enough to find the header in.
    text = text[: 4 * BLOCK_BYTES]
    delimiter = choose_delimiter(text, expect)
    top = list(islice(split_rows(text, delimiter), TOP_ROWS))
    header = find_header(top, expect, options.header)
    names = unique_names(header.written)
    lengths = [len(row) for row in top[header.skip :]] or [0]
    width = max(len(names), max(lengths, key=lengths.count))
    limits.check_width(width)
    spaced_quotes = f'{delimiter} "' in text
    piece = TextFile(path, gzipped, encoding, delimiter, names, width, header.skip, spaced_quotes)
    # A notice is not worth a pass over a large file. Its first bytes give UTF-16's byte order.
    end = (head[:2] + tail).decode(encoding, "replace") if rest_of_line else None
    notices += header.notices + piece.footer_notices(end)
    return RawTable(
        header.written,
        names,
        (piece,),
        notices,
        typed_by_hand=True,
        semicolons=delimiter == ";",
        likely_rows=likely_rows,
    )


def _encoding(sample: bytes, given: str | None, second: bool) -> tuple[str | None, tuple[str, ...]]:
    """Also its notices. A `second` table in Unicode ignores what was given for the first."""
    found = None if given and (not second or sample.isascii()) else detect(sample)
    if found is None or found.encoding != "cp1252":
        return given if found is None else found.encoding, ()
    if given:
        return given, ()
    # Other regions' Windows encodings look the same, so show a word by which to tell.
    at = len(text := str(found)) - len(text.lstrip(ASCII))
    word = re.findall(r"\w*[^\x00-\x7f]\w*", text[max(at - 20, 0) : at + 20])[0]
    notice = Message(
        f"Read the file as Windows-1252. If {word!r} looks wrong, name its encoding with "
        f"{Option('encoding')}."
    )
    return found.encoding, (notice,)


def _unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow leaves in place the quotes that follow a space, as in `1, "red"`."""
    return pc.replace_substring_regex(cells, r'^ +"(.*)" *$', r"\1")


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if size > limits.MAX_TEXT_BYTES:
        raise InputError(
            f"{path.name!r} has {limits.size_in_words(size)}, and the limit for a text file is "
            f"{limits.size_in_words(limits.MAX_TEXT_BYTES)}. Convert it to Parquet."
        )


def _survey(path: Path, gzipped: bool) -> tuple[int, bytes, bytes]:
    """The unpacked size, the first block of whole lines that is not ASCII, and the last bytes.

    It counts the bytes on its way: the size that a gzip file states wraps around at 4 GiB.
    """
    size, accented, tail = 0, b"", b""
    with (
        pa.OSFile(str(path)) as packed,
        pa.input_stream(packed, "gzip" if gzipped else None) as raw,
    ):
        stream = io.BufferedReader(raw)
        while block := stream.read(BLOCK_BYTES):
            if not (accented or block.isascii()):
                accented = block = block + stream.readline(BLOCK_BYTES)
            size, tail = size + len(block), (tail + block[-TAIL_BYTES:])[-TAIL_BYTES:]
            # By the part read so far, or a refusal would take as long as the unpacking.
            allowed = max(limits.ALWAYS_UNPACKED_BYTES, limits.MAX_PACKING_RATIO * packed.tell())
            allowed = min(allowed, limits.MAX_TEXT_BYTES)
            if size > allowed:
                raise InputError(
                    f"{path.name!r} unpacks to more than {limits.size_in_words(allowed)}, the "
                    "limit for a gzip file that is packed so tightly. Unpack it first, or convert "
                    "it to Parquet."
                )
    return size, accented, tail
