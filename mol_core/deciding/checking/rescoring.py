"""A new table as the study's objectives see it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mol_core.errors import InputError, listed
from mol_core.measures.groups import group_columns
from mol_core.problem.holding_out import periods
from mol_core.problem.holding_out.units import units_of
from mol_core.problem.preparing.second_tables import check_classes
from mol_core.problem.problem import Problem, Rows
from mol_core.problem.values import cell_of
from mol_core.record.record import Record


def objective_columns(problem: Problem) -> list[str]:
    """Those that say which objectives a row counts in, and how much."""
    return [*group_columns(problem), *filter(None, (task.row_weights for task in problem.tasks))]


def new_problem(record: Record, frame: pd.DataFrame) -> Problem:
    """The study's objectives on a clean frame."""
    old, count = record.blank, len(frame)
    targets = frame[old.targets]
    for name, classes in record.outline.classes.items():
        known = pd.DataFrame({name: [cell_of(value, old.columns[name]) for value in classes]})
        check_classes("the new table", frame, known, [old.columns[name]])
    objectives, shares = old.objectives, old.class_shares
    if lacking := [name for name in objective_columns(old) if frame[name].isna().all()]:
        if targets.notna().any(axis=None):
            raise InputError(
                f"The new table has labels but no {listed(lacking)}, which the objectives go by; "
                "add that, or leave out the labels to check for drift alone."
            )
        objectives = tuple(replace(each, rows=None, row_weights=None) for each in objectives)
        shares = None

    key = old.keep_together
    time = old.time if old.time and frame[old.time].notna().any() else None
    features = [part.column for part in record.encoder.parts]
    # Whether equal rows are copies shows in all of them, labeled or not.
    labels = targets if targets.notna().any(axis=None) else pd.DataFrame(np.arange(count))
    unit = np.arange(count)
    if not old.independent:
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
    return problem
