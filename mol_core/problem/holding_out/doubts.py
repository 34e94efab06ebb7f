"""What the study's own rows show that its held-out labels cannot speak for."""

from collections.abc import Iterator

import numpy as np

from mol_core.errors import GRAVE, Message, Option, caution, grave
from mol_core.problem.holding_out.dating import time_doubts
from mol_core.problem.holding_out.unit_columns import UnitColumn, unit_columns
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import word_for_none

# A smaller share of test rows from units that were learned from flatters too little to matter.
SHARED = 0.05


def fold_doubts(problem: Problem) -> list[Message]:
    """Why rows may not be the independent cases that the folds take them for, and what to say."""
    return [*time_doubts(problem), *_unit_doubts(problem)]


def _unit_doubts(problem: Problem) -> list[Message]:
    found = [said for said in on_test_units(problem) if said.severity == GRAVE]
    # Later rows are of old units and of new ones, just as the measured periods are.
    if found or problem.time or problem.units_told:
        return found
    key = problem.keep_together
    columns = unit_columns(problem, problem.rows.unit)
    columns = [each for each in columns if each.clear and not (each.few and key)]
    if not columns:
        return []
    column = _widest(problem, columns[0])
    name, count = column.name, column.count
    sees = "the model sees that column" if column.seen else "they were not held out together"
    learn = "learn" if column.seen else "learn again"
    old = Option("keep_together", key or word_for_none(problem.columns))
    return [
        grave(
            f"Rows with the same {name!r} have similar labels, and {sees}, so the measured numbers "
            f"may not hold beyond these {count:,} values. No rule is vouched for until you say "
            f"which rows will come: {learn} with {old} for new rows of these values, or with "
            f"{Option('keep_together', name)} for new values."
        )
    ]


def _widest(problem: Problem, column: UnitColumn) -> UnitColumn:
    """A patient's hospital, if its patients are alike; but not the patient's age."""
    codes = problem.table[column.name].factorize()[0]
    wider = unit_columns(problem, np.where(codes < 0, len(codes) + np.arange(len(codes)), codes))
    wider = [each for each in wider if each.widens and each.count < column.count]
    return _widest(problem, wider[0]) if wider else column


def on_test_units(problem: Problem) -> Iterator[Message]:
    """A test table speaks for new units only if its units are new."""
    if not (problem.tested and (key := problem.keep_together)) or problem.returning:
        return
    cells, test = problem.table[key], problem.rows.test
    old = Option("keep_together", word_for_none(problem.columns))
    if count := int(cells[test].isin(cells[~test & problem.any_label].dropna()).sum()):
        said = f"{count:,} test rows have the {key!r} of a labeled training row, which flatters "
        if count < SHARED * test.sum():
            yield caution(f"{said}the measured risks a little. Keep such rows in one table.")
        else:
            yield grave(
                f"{said}the measured risks. No rule is vouched for until you keep such rows in one "
                f"table, or learn again with {old} if new rows will be of these values too."
            )
    elif not problem.units_told and cells[test].isna().all():
        yield grave(
            f"The test table has no {key!r}, so its rows may be of those that were learned from, "
            f"or of only a few. No rule is vouched for until you add that column, or learn again "
            f"with {old} if the test rows are independent and like the rows that will come."
        )
