"""The options that settle how an ambiguous file is read, for every page that takes an upload."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from mol_core.dashboard.shell.fields import Fields
from mol_core.page.labels import DATES, DECIMALS
from mol_core.tables.columns import ReadOptions

ENCODINGS = ("utf-8", "cp1250", "cp1251", "cp1252", "cp932", "gb18030", "mac-roman")
DETECTED = "Detected"


def read_options(values: Mapping[str, Any]) -> ReadOptions:
    header = next(csv.reader([values.get("header", "")], skipinitialspace=True), [])
    lists = {key: tuple(values.get(key, ())) for key in ("missing", "text")}
    single = {key: values.get(key) or None for key in ("decimal", "dates", "sheet", "encoding")}
    return ReadOptions(header=tuple(header), **dict[str, Any](lists | single))


def header_line(names: Sequence[str]) -> str:
    """Names as they are typed into the form, where one that holds a comma is in quotes."""
    line = io.StringIO()
    csv.writer(line).writerow(names)
    return line.getvalue().removesuffix("\r\n")


def reading_fields(fields: Fields, columns: Sequence[str] | None = None) -> None:
    """Without `columns`, their kinds are settled already."""
    left, right = fields.side_by_side()
    left.many(
        "missing",
        (),
        accept_new_options=True,
        placeholder="Type one, such as -200",
        help="Placeholders in any column. Empty cells, NA, N/A and ? always count as empty.",
    )
    left.one("decimal", DECIMALS, placeholder=DETECTED)
    left.text("header", placeholder="If the file has no header: a, b, c")
    left.one("encoding", ENCODINGS, placeholder=DETECTED, accept_new_options=True)
    if columns is not None:
        purpose = "For codes that look like numbers, or to keep a column that looks like an id."
        right.many("text", columns, placeholder="Choose columns", help=purpose)
    right.one("dates", DATES, placeholder=DETECTED)
    right.text("sheet", placeholder="Of an Excel workbook")
