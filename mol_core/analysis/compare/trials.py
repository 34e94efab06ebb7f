"""Several choices' predictions on a typed row or on a user's table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from mol_core.analysis.compare.changes import beside, check_predicts
from mol_core.analysis.compare.comparison import Lineup
from mol_core.analysis.scoring import open_for, predictions
from mol_core.learning.features.design import chunks
from mol_core.problem.limits import MAX_CATEGORIES
from mol_core.problem.objectives import Value
from mol_core.problem.values import distinct, value_of
from mol_core.study.storage.record import Record
from mol_core.tables import Table
from mol_core.tables.columns import Column


def typical_row(record: Record) -> dict[str, Any]:
    """Each feature's middle value or most common category, as a user would type it."""
    row: dict[str, Any] = {}
    for column in record.problem.features:
        cells = record.problem.table[column.name].dropna()
        if cells.empty:
            row[column.name] = None
        elif column.kind == "number":
            row[column.name] = float(f"{cells.quantile(0.5, interpolation='lower'):.6g}")
        elif column.kind == "date":
            row[column.name] = value_of(cells.quantile(0.5, interpolation="lower"), column)
        else:
            row[column.name] = value_of(cells.mode().iloc[0], column)
    return row


def categories(record: Record, column: Column) -> list[Value]:
    """The most common values of a column that is no number or date, sorted."""
    if column.kind in ("number", "date"):
        return []
    common = record.problem.table[column.name].value_counts().index[:MAX_CATEGORIES]
    return distinct(common.to_series(), column)


def score_row(lineup: Lineup, cells: Mapping[str, Any]) -> pd.DataFrame:
    """One row of `predictions` per choice. Typed cells pass the gate, and None is missing."""
    record = lineup.record
    check_predicts(record)
    typed = {name: "" if cell is None else cell for name, cell in cells.items()}
    row = open_for(record, pd.DataFrame([typed])).frame()
    return pd.concat([predictions(choice, row) for choice in lineup.choices], ignore_index=True)


def score_table(lineup: Lineup, names: Sequence[str], table: Table) -> pd.DataFrame:
    """Each choice's predictions under its name, then the table as written."""
    check_predicts(lineup.record)
    frame = table.frame()
    scored = [
        pd.concat(
            [predictions(choice, frame.iloc[rows]) for rows in chunks(max(len(frame), 1))],
            ignore_index=True,
        ).add_prefix(f"{name}: ")
        for name, choice in zip(names, lineup.choices, strict=True)
    ]
    added = pd.concat(
        [*(it.iloc[:, :1] for it in scored), *(it.iloc[:, 1:] for it in scored)], axis=1
    )
    return beside(added, table.raw())
