"""The columns with which a prediction may only rise, or only fall.

A recipe names one as COLUMN, or with its categories from the lowest up as COLUMN=low,mid,high.
Those are a line of CSV, so one with a comma stands in double quotes.
"""

import csv
import io
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from mol_core.problem.values import one_or_many
from mol_core.tables.names import find, resolve

#: A recipe's keys, and the sign of each one's slope.
SIGNS = {"increasing": 1, "decreasing": -1}


class Direction(NamedTuple):
    key: str
    column: str
    order: tuple[str, ...] = ()

    @property
    def sign(self) -> int:
        return SIGNS[self.key]


def spelled_entry(column: object, order: Iterable[object] = ()) -> str:
    csv.writer(line := io.StringIO()).writerow(cells := list(order))
    return f"{column}={line.getvalue().rstrip()}" if cells else str(column)


def entries_of(given: Any) -> list[Any]:
    """A mapping has the order of each of its columns, or None."""
    if not isinstance(given, Mapping):
        return one_or_many(given)
    return [spelled_entry(c, () if own is None else one_or_many(own)) for c, own in given.items()]


def directions_in(recipe: Mapping[str, Any], columns: Collection[str]) -> list[Direction]:
    """From a recipe as plain data, with the columns' own names."""
    return [_read(key, entry, list(columns)) for key in SIGNS for entry in recipe.get(key, ())]


def _read(key: str, entry: str, columns: list[str]) -> Direction:
    # A name may hold the sign too.
    for end in [len(entry), *(at for at, sign in enumerate(entry) if sign == "=")]:
        if name := find(entry[:end], columns):
            order = next(csv.reader([entry[end + 1 :]], skipinitialspace=True))
            return Direction(key, name, tuple(order))
    return Direction(key, resolve(entry.partition("=")[0], columns))
