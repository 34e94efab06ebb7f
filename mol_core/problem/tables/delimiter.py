"""Splitting the start of a text file into rows and cells."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from mol_core.problem.tables.header import TOP_ROWS

# A comma comes last, because it also stands inside numbers and sentences.
DELIMITERS = "\t;|,"


def split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def choose_delimiter(text: str) -> str:
    """The delimiter that splits the header and every row below it.

    Sniffers favor whatever gives the most columns: they take the decimal commas of a tab-separated
    file for delimiters, and likewise the bars in a column of tags.
    """
    split = {delimiter: _rows_split(text, delimiter) for delimiter in DELIMITERS}
    most = max(map(len, split.values()))
    if not most:
        return ","

    def gaps_then_start(delimiter: str) -> tuple[int, int]:
        rows = split[delimiter]
        return rows[-1] - rows[0] + 1 - len(rows), rows[0]

    return min((d for d in DELIMITERS if len(split[d]) > 0.75 * most), key=gaps_then_start)


def _rows_split(text: str, delimiter: str) -> list[int]:
    rows = (row for row in split_rows(text, delimiter) if "".join(row).strip())
    try:
        return [at for at, row in enumerate(islice(rows, TOP_ROWS)) if len(row) > 1]
    except csv.Error:
        # Under the wrong delimiter, a long row is one overlong cell.
        return []
