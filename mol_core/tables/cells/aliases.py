"""The other spellings that a category gets from a column's type, or on its way through a file."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mol_core.tables.cells.placeholders import MIDNIGHT

WHOLE_INTERVAL = re.compile(r"([(\[]-?\d+)(?:\.0)?(, -?\d+)(?:\.0)?([)\]])")
DAY = re.compile(rf"(\d{{4}}-\d\d-\d\d)(?:{MIDNIGHT})?")
BYTES = re.compile(r"b'([^\\]+)'")


def aliases(categories: Sequence[str]) -> dict[str, str]:
    """Spelling -> category, for those that are no category themselves and can mean only one."""
    meanings, read = defaultdict(set), _as_pandas_reads(categories)
    for category in categories:
        for spelling in _spellings(category, read.get(category)):
            meanings[spelling].add(category)
    return {
        spelling: meant.pop()
        for spelling, meant in meanings.items()
        if len(meant) == 1 and spelling not in categories
    }


def lost_categories(categories: Sequence[str]) -> list[str]:
    """Those that `read_csv`, left to itself, turns into a missing cell or into one another."""
    read = _as_pandas_reads(categories)
    values = list(read.values())
    return [name for name, value in read.items() if pd.isna(value) or values.count(value) > 1]


def _spellings(category: str, value: Any) -> Iterator[str]:
    yield unicodedata.normalize("NFD", category)
    if isinstance(value, bool):
        yield str(value)
    elif not pd.isna(value):
        yield from (str(float(value)), str(value).removesuffix(".0"))
        if isinstance(value, float) and np.isfinite(value) and value % 1:
            yield from (str(np.float32(value)), str(float(np.float32(value))))
    elif interval := WHOLE_INTERVAL.fullmatch(category):
        # One gap in the column makes pandas turn the ends of every interval into floats.
        yield from map(interval.expand, (r"\1\2\3", r"\1.0\2.0\3"))
    elif day := DAY.fullmatch(category):
        yield from (day[1], day[1] + MIDNIGHT)
    elif printed := BYTES.fullmatch(category):
        yield printed[1]


def _as_pandas_reads(categories: Sequence[str]) -> dict[str, Any]:
    """The categories that `read_csv` takes for something else, such as 007, true and None."""
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_ALL).writerow(categories)
    row = pd.read_csv(io.StringIO(file.getvalue()), header=None).to_dict("records")[0]
    read = zip(categories, row.values(), strict=True)
    return {category: value for category, value in read if not isinstance(value, str)}
