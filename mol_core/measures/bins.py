"""Numbers and dates as ranges: quarters of the study's rows, or cut where the user says."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa

from mol_core.errors import InputError
from mol_core.measures.quantity import CUT, QUARTERS, By
from mol_core.problem.problem import Problem
from mol_core.problem.values import value_of
from mol_core.tables import open_like, open_table
from mol_core.tables.cells.clock import ANY_TIME, read_hours
from mol_core.tables.cells.dates import read_period
from mol_core.tables.columns import Column, ReadOptions
from mol_core.tables.usability import IGNORED

# Each group needs labels of its own, and all pairs of them are compared. Further ones share one.
MOST_GROUPS = 60
# Whole numbers may be codes, such as a store's. Other numbers and dates are amounts beyond this.
MOST_VALUES = 12
RANGES = 4

# Reading a column takes longer than measuring by it, so a study's are kept as long as it is.
_read: WeakKeyDictionary[Problem, dict[str, tuple[Column, pd.Series]]] = WeakKeyDictionary()


def in_own_kind(study: Problem, name: str) -> tuple[Column, pd.Series]:
    """A study keeps an ignored column as text, so as to refuse no cell. This reads it after all."""
    if study.columns[name].unusable != IGNORED or study.columns[name].kind != "text":
        return study.columns[name], study.table[name]
    if name not in (known := _read.setdefault(study, {})):
        table = open_table(study.table[[name]], _options(study, name))
        known[name] = table.columns[0], table.frame()[name].set_axis(study.table.index)
    return known[name]


@dataclass(frozen=True, eq=False)
class Ranges:
    """A `column` in its own kind, cut at `edges`. One belongs to the range on its `side`."""

    column: Column
    labels: list[str]
    edges: np.ndarray
    side: Literal["left", "right"]

    def places(self, problem: Problem) -> np.ndarray:
        """(n,) each row's index among the labels, or -1. The table may be a new one."""
        cells = problem.table[name := self.column.name]
        if self.column != problem.columns[name]:
            cells = open_like(cells.to_frame(), [self.column], _options(problem, name)).frame()[
                name
            ]
        return np.where(cells.isna(), -1, np.searchsorted(self.edges, cells.to_numpy(), self.side))


def _options(study: Problem, name: str) -> ReadOptions:
    asked, used = study.asked, (column.decimal for column in study.columns.values())
    decimal = asked.get("decimal") or next(filter(None, used), None)
    text = (name,) if name in asked.get("text", ()) else ()
    return ReadOptions(tuple(asked.get("missing", ())), decimal, asked.get("dates"), text)


def is_ordered(study: Problem, name: str) -> bool:
    """Whether the column holds numbers or dates."""
    with suppress(InputError):
        return in_own_kind(study, name)[0].kind in ("number", "date")
    return False


def usual_bins(study: Problem, name: str, known: np.ndarray) -> str:
    """Quarters, if the `known` rows have too many numbers or dates for a group each."""
    if not is_ordered(study, name):
        return ""
    column, cells = in_own_kind(study, name)
    values = cells[known].dropna().unique()
    whole = column.kind == "number" and not np.mod(values, 1).any()
    return QUARTERS if len(values) > (MOST_GROUPS if whole else MOST_VALUES) else ""


def ranges_of(study: Problem, by: By, known: np.ndarray) -> Ranges:
    """The study's `known` rows give the edges."""
    column, before = in_own_kind(study, by.column)
    if not is_ordered(study, by.column):
        raise InputError(
            f"{by.column!r} holds categories, and only numbers and dates have ranges; drop "
            f"{by.bins!r}."
        )
    if by.bins == QUARTERS:
        return Ranges(
            column, *_quarters(np.sort(before[known].dropna().to_numpy()), column), "left"
        )
    return Ranges(column, *_cut(by, before.dropna().to_numpy(), column), "right")


def _quarters(ordered: np.ndarray, column: Column) -> tuple[list[str], np.ndarray]:
    """Their labels, and the highest value of each but the last."""
    if not len(ordered) or ordered[0] == ordered[-1]:
        raise InputError(f"{column.name!r} has no two values on these rows, so it has no quarters.")
    edges = ordered[(len(ordered) - 1) * np.arange(1, RANGES) // RANGES]
    # A column that is nearly all its highest value still splits in two.
    edges = np.unique(np.minimum(edges, ordered[ordered < ordered[-1]][-1]))
    starts = [0, *np.searchsorted(ordered, edges, side="right"), len(ordered)]
    labels = [
        " to ".join(dict.fromkeys(spelled(ordered[at], column) for at in (start, end - 1)))
        for start, end in pairwise(starts)
    ]
    return labels, edges


def _cut(by: By, values: np.ndarray, column: Column) -> tuple[list[str], np.ndarray]:
    """Their labels, and the lowest value of each but the first."""
    texts = by.bins.removeprefix(CUT).split(",")
    edges = np.array([_edge(text, column) for text in texts], values.dtype)
    if len(edges) >= MOST_GROUPS or (edges[1:] <= edges[:-1]).any():
        raise InputError(
            f"Cannot split by '{by}'; give up to {MOST_GROUPS - 1} rising values, with commas "
            "only between them."
        )
    if len(np.unique(np.searchsorted(edges, values, "right"))) < 2:
        ends = f"{spelled(values.min(), column)} to {spelled(values.max(), column)}"
        raise InputError(f"'{by}' leaves all rows in one group; cut within {ends}.")
    under = "before" if column.kind == "date" or column.clock else "under"
    between = (f"{low} to {under} {high}" for low, high in pairwise(texts))
    return [f"{under} {texts[0]}", *between, f"from {texts[-1]}"], edges


def _edge(text: str, column: Column) -> float | datetime:
    with suppress(ValueError):
        if column.kind == "date":
            period = read_period(text, column.date_format)
            return period or datetime.fromisoformat(text).replace(tzinfo=None)
        if column.clock and re.fullmatch(ANY_TIME, text):
            return float(read_hours(pa.array([text]))[0].as_py())
        if np.isfinite(float(text)):
            return float(text)
    example = "2024-07-01" if column.kind == "date" else "8:30" if column.clock else "25,60"
    raise InputError(f"Cannot cut {column.name!r} at {text!r}; write as in '{CUT}{example}'.")


def spelled(cell: object, column: Column) -> str:
    value = value_of(pd.Timestamp(cell) if column.kind == "date" else cell, column)
    return f"{value:.6g}" if isinstance(value, float) else str(value)
