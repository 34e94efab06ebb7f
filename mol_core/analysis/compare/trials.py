"""Several choices' predictions on a typed row or on a user's table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from mol_core.analysis.compare.comparison import Comparison
from mol_core.analysis.reasons.reasons import Reasons
from mol_core.analysis.scoring import beside, predictions
from mol_core.deciding.checking.new_rows import open_for, read_rows
from mol_core.errors import Message
from mol_core.learning.features.design import row_slices
from mol_core.problem.limits import MAX_CATEGORIES
from mol_core.problem.objectives import Value
from mol_core.problem.problem import Problem
from mol_core.problem.values import distinct, value_of
from mol_core.tables import Table
from mol_core.tables.columns import Column

REASONS = 3
#: Predictions, and what to know about the rows.
Scored = tuple[pd.DataFrame, list[Message]]


def typical_row(problem: Problem) -> dict[str, Any]:
    """Each feature's middle value or most common category, as a user would type it."""
    row: dict[str, Any] = {}
    for column in problem.features:
        cells = problem.table[column.name].dropna()
        if cells.empty:
            row[column.name] = None
        elif column.free_text:
            row[column.name] = cells.iloc[cells.str.len().argsort().iloc[len(cells) // 2]]
        elif column.kind == "number" and not column.clock:
            row[column.name] = float(f"{cells.quantile(0.5, interpolation='lower'):.6g}")
        elif column.kind in ("number", "date"):
            row[column.name] = value_of(cells.quantile(0.5, interpolation="lower"), column)
        else:
            row[column.name] = value_of(cells.mode().iloc[0], column)
    return row


def categories(problem: Problem, column: Column) -> list[Value]:
    """The most common values of a column that is no number or date, sorted."""
    if column.kind in ("number", "date") or column.free_text:
        return []
    common = problem.table[column.name].value_counts().index[:MAX_CATEGORIES]
    return distinct(common.to_series(), column)


def score_row(comparison: Comparison, cells: Mapping[str, Any]) -> Scored:
    """Per choice, `predictions` and reasons. Typed cells pass the gate, and None is missing."""
    typed = {name: "" if cell is None else cell for name, cell in cells.items()}
    row, notices = read_rows(comparison.record, open_for(comparison.record, pd.DataFrame([typed])))
    each = [
        predictions(comparison.evaluator, candidate, row) for candidate in comparison.candidates
    ]
    why = [Reasons(comparison.evaluator, at, row).sentences(REASONS) for at in comparison.models]
    return pd.concat([pd.concat(own, ignore_index=True) for own in (each, why)], axis=1), notices


def score_table(comparison: Comparison, names: Sequence[str], table: Table) -> Scored:
    """Each choice's predictions under its name, then the table as written."""
    frame, notices = read_rows(comparison.record, table)
    parts, scored = [frame.iloc[rows] for rows in row_slices(max(len(frame), 1))], []
    for name, candidate in zip(names, comparison.candidates, strict=True):
        each = [predictions(comparison.evaluator, candidate, part) for part in parts]
        scored.append(pd.concat(each, ignore_index=True).add_prefix(f"{name}: "))
    first, rest = [own.iloc[:, :1] for own in scored], [own.iloc[:, 1:] for own in scored]
    return beside(pd.concat(first + rest, axis=1), table.raw()), notices
