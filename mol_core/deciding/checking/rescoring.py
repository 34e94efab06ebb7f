"""A shipped model's measures on a new table, through the code that measures the study."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from mol_core.errors import InputError, listed
from mol_core.measures.definitions import Measure
from mol_core.measures.groups import groups_of
from mol_core.measures.held_out import Sample
from mol_core.measures.intervals import Moments
from mol_core.measures.measure_table import Candidates, Reader
from mol_core.measures.parts import Part, group_columns
from mol_core.problem.holding_out import periods
from mol_core.problem.holding_out.units import units_of
from mol_core.problem.preparing.second_tables import check_classes
from mol_core.problem.problem import Problem, Rows
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Indices, Record
from mol_core.tables.columns import Column


def objective_columns(problem: Problem) -> list[str]:
    """Those that say which objectives a row counts in, and how much."""
    return [*group_columns(problem), *(it.row_weights for it in problem.tasks if it.row_weights)]


def new_problem(record: Record, frame: pd.DataFrame, by: Iterable[str]) -> Problem:
    """The study's objectives on a clean frame. The columns `by` keep the study's groups."""
    old, count = record.problem, len(frame)
    targets = frame[old.targets]
    if old.classes:
        check_classes("the new table", frame, old.table, [old.columns[it] for it in old.targets])
    objectives, shares = old.objectives, old.class_shares
    if lacking := [name for name in objective_columns(old) if frame[name].isna().all()]:
        if targets.notna().any(axis=None):
            raise InputError(
                f"The new table has labels but no {listed(lacking)}, which the objectives go by; "
                "add that, or leave out the labels to check for drift alone."
            )
        objectives = tuple(replace(it, rows=None, row_weights=None) for it in objectives)
        shares = None

    key = record.summary.recipe.get("keep_together")
    time = old.time if old.time and frame[old.time].notna().any() else None
    features = [part.column for part in record.encoder.parts]
    # Whether equal rows are copies shows in all of them, labeled or not.
    labels = targets if targets.notna().any(axis=None) else pd.DataFrame(np.arange(count))
    unit = units_of(frame, features, time, labels, frame[key] if key else None).of
    rows = Rows(np.ones(count), unit, np.zeros(count, dtype=int), np.zeros(count, dtype=bool))
    problem = replace(
        old, table=frame, objectives=objectives, class_shares=shares, rows=rows, time=time
    )
    if time:
        problem = replace(problem, rows=replace(rows, unit=periods.stretches(problem)))
    if not (problem.task_weights >= 0).all():
        raise InputError("Some row weights are empty or negative; give each row 0 or more.")
    if not problem.task_weights.any():
        raise InputError(
            f"No row of the new table belongs to an objective; spell {listed(group_columns(old))} "
            "as the study's table does."
        )
    ranges = {name: it for name in by if (it := _in_ranges(old, frame[name])) is not None}
    columns = {**old.columns, **{name: Column(name, "text") for name in ranges}}
    return replace(problem, table=frame.assign(**ranges), columns=columns)


def _in_ranges(old: Problem, cells: pd.Series) -> pd.Series | None:
    """The name of each cell's range, where the study takes the column's groups to be ranges."""
    column = old.columns[str(cells.name)]
    if column.kind == "text" or column.name in group_columns(old):
        return None
    known = old.table[column.name][old.task_weights.any(axis=1)].dropna()
    groups = groups_of(known, column)
    if known.nunique() == len(groups.names):
        return None
    at = np.searchsorted(known.groupby(groups.of).max().to_numpy()[:-1], cells.to_numpy())
    return pd.Series(np.array(groups.names)[at], cells.index, "str").where(cells.notna())


class NewRows(Sample):
    """All rows of a new table, or its `labeled` ones, with one model's (n, C, 1) predictions."""

    def __init__(self, store: ModelStore, problem: Problem, raw: np.ndarray, labeled: bool) -> None:
        super().__init__(store)
        self.problem, self._labeled = problem, labeled
        self.rows, self._predictions = np.arange(len(raw)), raw

    def _raw(self, models: Indices) -> np.ndarray:
        return self._predictions

    def weights(self, k: int) -> np.ndarray:
        target = self.problem.objectives[k].target
        return np.asarray(super().weights(k) * (self.problem.labeled(target) | (not self._labeled)))

    def labels(self, k: int) -> np.ndarray:
        labels = self.problem.labels[self.problem.objectives[k].target]
        return np.asarray(np.nan_to_num(labels, nan=1 / max(len(self.problem.classes), 1)))


class NewReader(Reader):
    """Reads the one model whose (n, C, 1) `raw` predictions it is given."""

    def __init__(self, store: ModelStore, problem: Problem, raw: np.ndarray) -> None:
        super().__init__(store)
        self.problem = problem
        self.labeled, self.pool = (NewRows(store, problem, raw, it) for it in (True, False))

    def moments(
        self, sample: Sample, measure: Measure, parts: list[Part], candidates: Candidates
    ) -> Moments:
        return Moments(*self._listed(sample, measure, list(map(sample.subject, parts)), candidates))
