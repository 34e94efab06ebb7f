"""Splitting the start of a text file into rows and cells."""

import csv
import io
import operator
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice

from mol_core.tables.names import fold
from mol_core.tables.reading.header import TOP_ROWS, names_found

DELIMITERS = ",;\t|"
# For a table of one column, whose lines are read whole: no text has a unit separator.
NO_DELIMITER = "\x1f"
# The sniffer takes a few seconds for a million characters.
SAMPLE_CHARACTERS = 100_000
# Left out of the sample: cells in quotes, in which cutting the sample would leave a quote open,
# and long cells, on which the sniffer takes minutes.
PROSE = re.compile(rf'(?<![^{DELIMITERS} \r\n])(?:"[^"]*")+|[^{DELIMITERS}"\r\n]{{50,}}')


def split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def choose_delimiter(text: str, expect: Sequence[str]) -> str:
    """One that gives a header with a name of `expect`, if there is one. Sentences hold them all."""
    sample = list(islice(filter(str.strip, PROSE.sub("text", text).splitlines()), TOP_ROWS))
    sniffed, wanted = _sniffed(sample), set(map(fold, expect))
    lines = text.replace('"', "").splitlines()[:TOP_ROWS] if wanted else []
    for mark in dict.fromkeys(sniffed + DELIMITERS):
        if any(mark in line and names_found(line.split(mark), wanted) for line in lines):
            return mark
    # Below a title, most lines of a table are split.
    split = list(dropwhile(operator.not_, (sniffed in line for line in sample)))
    stray = 0 < len(split) < len(sample) and 2 * sum(split) <= len(split)
    return NO_DELIMITER if stray or names_found(lines, wanted) else sniffed


def _sniffed(lines: list[str]) -> str:
    """CleverCSV's choice. DuckDB and `csv.Sniffer` trip over decimal commas and short rows."""
    # Its import takes a third of a second, which only text files should pay.
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines)[:SAMPLE_CHARACTERS], DELIMITERS)
    return (dialect and dialect.delimiter) or ","
