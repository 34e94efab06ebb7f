"""Several choices' predictions on a typed row or on a user's table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from mol_core.analysis.changes import beside, check_predicts
from mol_core.analysis.lineup import Lineup
from mol_core.analysis.scoring import predictions
from mol_core.learning.design import chunks
from mol_core.problem.tables import Table
from mol_core.study.record import Record


def typical_row(record: Record) -> dict[str, Any]:
    """Each feature's middle value or most common category; None if it has neither."""
    row = {}
    for column in record.problem.features:
        cells = record.problem.table[column.name].dropna()
        if cells.empty:
            row[column.name] = None
        elif column.kind == "text":
            row[column.name] = cells.mode().iloc[0]
        else:
            row[column.name] = cells.quantile(0.5, interpolation="lower")
    return row


def score_row(lineup: Lineup, cells: Mapping[str, Any]) -> pd.DataFrame:
    """One row of `predictions` per choice. A cell that is None is missing."""
    check_predicts(lineup.record)
    types = lineup.record.problem.table.dtypes
    row = pd.DataFrame({name: pd.Series([cell], dtype=types[name]) for name, cell in cells.items()})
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
