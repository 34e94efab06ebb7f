"""What reading a new table has to know of a study's own, with no row of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.features.part import Part
from mol_core.problem.holding_out.cases import FEWEST_CASES
from mol_core.problem.losses import Loss, is_custom
from mol_core.problem.objectives import Value
from mol_core.problem.problem import Problem
from mol_core.problem.sought import sought_class
from mol_core.problem.values import distinct, numbers_of
from mol_core.tables.cells.arrow_types import PLACEHOLDERS, SHEET_ERRORS

DAY = 86_400.0
# A loss under either link takes these means.
MARKED_AT = np.array([0.25, 0.5, 0.75])


class Extent(NamedTuple):
    """Of a feature's training rows. Dates are seconds since 1970.

    empty: the share that is empty, or None if the column never varied.
    low, high: the range of the `filled` cells, if they are numbers or dates.
    """

    empty: float | None
    filled: int = 0
    low: float = 0.0
    high: float = 0.0


@dataclass(frozen=True, eq=False)
class Outline:
    """The fields are the stored keys.

    spellings: of each column in which letter case does not count, its distinct cells.
    classes: those of each target. sought: the class that is sought, if one is.
    class_shares: those that the user gave. Estimated ones tell nothing of new labels.
    marks: per objective, its loss's `mark_of`.
    """

    extents: dict[str, Extent]
    spellings: dict[str, Any]
    classes: dict[str, list[Value]]
    sought: Value | None
    class_shares: list[Any] | None
    marks: list[list[float]]

    @classmethod
    def of(cls, problem: Problem, encoder: Encoder) -> "Outline":
        table, columns, sought = problem.table, problem.columns, sought_class(problem)
        targets, training = problem.targets if problem.classes else [], problem.full.training
        estimated = problem.weighting is not None and problem.weighting.by_class
        return cls(
            {p.column.name: _extent(p, table[p.column.name][training]) for p in encoder.parts},
            {name: table[name].dropna().unique() for name in columns if columns[name].any_case},
            {name: distinct(table[name], columns[name]) for name in targets},
            None if sought is None else problem.classes[sought],
            None if estimated or problem.class_shares is None else problem.class_shares.tolist(),
            list(map(mark_of, problem.loss_of)),
        )

    def naming(self, named: Callable[[str], set[str]]) -> "Outline":
        """With the spellings of only the classes and the cells that are `named` in each column."""
        kept = {name: {*self.classes.get(name, ()), *named(name)} for name in self.spellings}
        each = self.spellings.items()
        return replace(self, spellings={n: sorted(kept[n].intersection(own)) for n, own in each})

    def rounded(self, problem: Problem) -> "Outline":
        """With ranges that are `rounded_out`."""
        extents, training = dict(self.extents), problem.full.training
        for name, own in extents.items():
            if own.filled:
                unit = DAY if (column := problem.columns[name]).kind == "date" else 1.0
                numbers = numbers_of(problem.table[name][training], column) / unit
                ends = np.array([own.low]) / unit, np.array([own.high]) / unit
                low, high = rounded_out(*ends, numbers, problem.cases[training])
                extents[name] = own._replace(low=low[0] * unit, high=high[0] * unit)
        return replace(self, extents=extents)


def _extent(part: Part, cells: pd.Series) -> Extent:
    empty = float(empty_cells(part, cells).mean()) if cells.nunique(dropna=False) > 1 else None
    if not part.extrapolates or cells.isna().all():
        return Extent(empty)
    numbers = numbers_of(cells.dropna(), part.column)
    return Extent(empty, len(numbers), float(numbers.min()), float(numbers.max()))


def empty_cells(part: Part, cells: pd.Series) -> pd.Series:
    """Among text, the gate keeps what it takes for empty among numbers."""
    if part.column.kind != "text":
        return cells.isna()
    return cells.isna() | cells.isin({*PLACEHOLDERS} - {*part.categories} | {*SHEET_ERRORS})


def mark_of(loss: Loss) -> list[float]:
    """A few values by which a user's own loss is known again."""
    with suppress(InputError, AttributeError, TypeError, ValueError):
        return np.asarray(loss.potential(MARKED_AT)).tolist() if is_custom(loss) else []
    return []


def rounded_out(
    lows: np.ndarray, highs: np.ndarray, numbers: np.ndarray, cases: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The ends of ranges of the (n,) `numbers`, as round numbers that give no case's cell away.

    Each is rounded outward, in steps as wide as the five cells next to it are spread. So an end
    that five `cases` share stays as it is.
    """
    pairs = pd.DataFrame({"number": numbers, "case": cases}).dropna().drop_duplicates()
    known = np.sort(pairs["number"].to_numpy())
    return -_rounded_up(-lows, -known[::-1]) + 0.0, _rounded_up(highs, known)


def _rounded_up(ends: np.ndarray, known: np.ndarray) -> np.ndarray:
    first = np.maximum(np.searchsorted(known, ends, "right") - FEWEST_CASES, 0)
    spread = known[np.minimum(first + FEWEST_CASES, len(known)) - 1] - known[first]
    if len(known) < FEWEST_CASES:
        spread = np.maximum(spread, np.abs(ends))
    power = 10 ** np.floor(np.log10(np.where(spread > 0, spread, 1)))
    step = power * np.array([1, 2, 5, 10])[np.searchsorted([1, 2, 5], spread / power)]
    # In decimals, so that three tenths are 0.3.
    tidy = [float(f"{end:.15g}") for end in np.ceil(ends / step) * step]
    return np.where(spread > 0, np.maximum(tidy, ends), ends) + 0.0
