"""Sheets of rows to label: drawing one, and knowing its rows again when they come back."""

from contextlib import suppress
from numbers import Integral

import numpy as np
import pandas as pd

from mol_core.deciding.decision import Decision
from mol_core.deciding.needs import allotted, quantities_of
from mol_core.errors import InputError, Option
from mol_core.measures.definitions import measure_of
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import grouping_of, plan_of
from mol_core.measures.quantity import Quantity
from mol_core.problem.preparing.earlier import as_written
from mol_core.problem.preparing.matching import fingerprints, numbered
from mol_core.problem.problem import Problem
from mol_core.problem.weighting.weighting import Drawn
from mol_core.record.ledger import DRAWS, Entries
from mol_core.record.noting import note
from mol_core.tables.columns import Column

ROW = "study_row"


def row_column(problem: Problem) -> str:
    name = ROW
    while name in problem.columns:
        name += "_"
    return name


def row_names(problem: Problem) -> np.ndarray:
    """(n,) made from each row's cells, so that they outlast an update and fit no other table."""
    columns = (column for column in problem.columns.values() if column.name not in problem.targets)
    # A letter first, so that no spreadsheet takes one for a number.
    return np.char.mod("r%014x", numbered(fingerprints(problem.table, columns)) >> np.uint64(8))


def sheet(evaluator: Evaluator, decision: Decision, count: int) -> pd.DataFrame:
    """In random order, so that any first part of it is a random draw too."""
    problem, record = evaluator.problem, evaluator.record
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
        raise InputError(f"{Option('rows')} cannot be {count!r}; give a whole number from 1 on.")
    free = problem.table[problem.targets].isna().any(axis=1).to_numpy() & ~problem.rows.test
    free = free & (problem.rows.sample_weight > 0)
    if not free.any():
        raise InputError("Every row of this study has its label; update it with more rows first.")
    quantities = quantities_of(evaluator, decision)
    cell = _cells(problem, quantities)
    wanted = allotted(evaluator, decision, cell, free, int(count))
    rng = np.random.default_rng([record.summary.seed, int(free.sum())])
    order = rng.permutation(np.flatnonzero(free))
    place = pd.Series(cell[order]).groupby(cell[order]).cumcount().to_numpy()
    rows = rng.permutation(order[place < wanted[cell[order]]])
    names = row_names(problem)[rows].tolist()
    draw = {"within": list(map(str, quantities)), "rows": " ".join(names)}
    # Where it cannot be noted, an update still finds from the rows how they were drawn.
    with suppress(InputError):
        note(evaluator.solver, DRAWS, draw)
    written = as_written(problem, problem.table.iloc[rows])
    cells = {name: _shown(written[name], column) for name, column in problem.columns.items()}
    # Last, and of no type, so that any label can be written in.
    labels = {name: cells.pop(name).astype(object) for name in problem.targets}
    return pd.DataFrame({row_column(problem): names} | cells | labels)


def _shown(cells: pd.Series, column: Column) -> pd.Series:
    """Ids are kept as text, and whole numbers as floats."""
    if cells.isna().any() or cells.dtype.kind == "M" or cells.dtype == object:
        return cells
    if column.kind == "boolean":
        return cells.astype(bool)
    if column.kind == "number" and not column.clock:
        return cells.astype(int) if cells.abs().max() < 2**53 and not (cells % 1).any() else cells
    numbers = pd.to_numeric(cells, errors="coerce")
    return numbers if column.unusable and numbers.astype("str").equals(cells) else cells


def _cells(problem: Problem, quantities: list[Quantity]) -> np.ndarray:
    """(n,) numbers from 0, equal on rows that are in the same groups and objectives."""
    member = list(problem.task_weights.T > 0)
    for quantity in quantities:
        measure = measure_of(problem, quantity.key, quantity.costs)
        grouping = grouping_of(problem, plan_of(problem, quantity), measure)
        member += (group.among for group in grouping.groups)
    return np.asarray(np.unique(np.packbits(member, axis=0), axis=1, return_inverse=True)[1])


def drawn_in(draws: Entries, problem: Problem) -> Drawn | None:
    """Of the sheets that came back. One that was only looked at may share a few rows with them."""
    names = pd.Index(row_names(problem) if draws else [])
    each = [(names.isin(draw["rows"].split()), draw["within"]) for draw in draws.values()]
    each.sort(key=lambda own: -(own[0] & problem.any_label).sum() / max(own[0].sum(), 1))
    rows, quantities = np.zeros(len(problem.table), dtype=bool), list[Quantity]()
    for own, within in each:
        # After a change of the target or the objectives, a sheet's groups may be gone.
        with suppress(InputError):
            if (own & problem.any_label & ~rows).any():
                _cells(problem, wanted := list(map(Quantity.parse, within)))
                rows, quantities = rows | own, quantities + wanted
    return Drawn(rows, _cells(problem, quantities)) if rows.any() else None
