"""Splitting the start of a text file into rows and cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from mol_core.tables.header import TOP_ROWS

DELIMITERS = ",;\t|"
# The sniffer takes a few seconds for a million characters.
SAMPLE_CHARACTERS = 100_000
# Cells in quotes, which may hold anything, and long ones, on which the sniffer takes minutes.
PROSE = re.compile(rf'(?<![^{DELIMITERS} \r\n])(?:"[^"]*")+|[^{DELIMITERS}"\r\n]{{50,}}')


def split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def choose_delimiter(text: str) -> str:
    """CleverCSV's choice. DuckDB and `csv.Sniffer` trip over decimal commas and short rows."""
    # Its import takes a third of a second, which only text files should pay.
    from clevercsv import Detector

    # A title above the table would make its rows look uneven.
    lines = list(islice(filter(str.strip, PROSE.sub("text", text).splitlines()), TOP_ROWS))
    counts = {mark: sum(mark in line for line in lines) for mark in DELIMITERS}
    common = [mark for mark in DELIMITERS if counts[mark] > max(counts.values()) / 2]
    body = "\n".join(line for line in lines if any(mark in line for mark in common))
    dialect = Detector().detect(body[:SAMPLE_CHARACTERS], common)
    # It names none in a tie, and for a table of one column.
    return (dialect and dialect.delimiter) or max(DELIMITERS, key=counts.__getitem__)
