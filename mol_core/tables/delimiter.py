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
# Left out of the sample: cells in quotes, in which cutting the sample would leave a quote open,
# and long cells, on which the sniffer takes minutes.
PROSE = re.compile(rf'(?<![^{DELIMITERS} \r\n])(?:"[^"]*")+|[^{DELIMITERS}"\r\n]{{50,}}')


def split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def choose_delimiter(text: str) -> str:
    """CleverCSV's choice. DuckDB and `csv.Sniffer` trip over decimal commas and short rows."""
    # Its import takes a third of a second, which only text files should pay.
    from clevercsv import Detector

    lines = islice(filter(str.strip, PROSE.sub("text", text).splitlines()), TOP_ROWS)
    dialect = Detector().detect("\n".join(lines)[:SAMPLE_CHARACTERS], DELIMITERS)
    # A table of one column has none.
    return (dialect and dialect.delimiter) or ","
