"""Which of a study's rows each row of a new table is: its position there, or -1."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mol_core.errors import InputError, Message, Option, listed
from mol_core.measures.groups import group_columns
from mol_core.problem.preparing.matching import beyond_chance, fingerprints, look_alikes, paired
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import word_for_none
from mol_core.problem.values import value_of
from mol_core.tables.cells.arrow_types import shortened
from mol_core.tables.columns import Column

# Where a fresh row equals one of the study's more often than this, equal cells tell nothing.
MOSTLY = 0.5


def telling_columns(problem: Problem) -> list[str]:
    """Those that a row cannot do without."""
    named = (*group_columns(problem), *(task.row_weights for task in problem.tasks), problem.time)
    return list(dict.fromkeys([*(each.name for each in problem.features), *filter(None, named)]))


def by_key(problem: Problem, rows: pd.DataFrame, key: Sequence[str]) -> np.ndarray:
    """A row with an empty key is new."""
    columns = [problem.columns[name] for name in key]
    known, given = (pd.Index(fingerprints(each, columns)) for each in (problem.table, rows))
    at, named = paired(known, given, many=True), rows[list(key)].notna().all(axis=1).to_numpy()
    twice = named & np.where(at < 0, given.duplicated(), known.duplicated(keep=False)[at])
    if twice.any():
        cell = shortened(str(value_of(rows[key[0]][twice].iloc[0], columns[0])))
        raise InputError(
            f"Several rows have {cell!r} in {listed(key)}. Give a {Option('key')} that names one "
            "row, or several columns that do so together."
        )
    return np.where(named, at, -1)


def by_cells(
    problem: Problem, rows: pd.DataFrame, given: Sequence[str], at: np.ndarray
) -> tuple[np.ndarray, list[Message]]:
    """`at` has those that are known already. The table has the `given` columns.

    All columns that both have come first. Then come those that tell, since a row's number in a
    file, or a note on who labeled it, may have changed.
    """
    shared = [name for name in given if name not in problem.targets]
    telling = [
        name for name in shared if name in (*telling_columns(problem), problem.keep_together)
    ]
    for names in dict.fromkeys((tuple(shared), tuple(telling))):
        at, alike = _matched(problem, rows, [problem.columns[name] for name in names], at)
    note = Message(
        f"{alike:,} rows equal rows of the study, no more than chance would give, so they count as "
        f"new. If they are not, name a column with {Option('key')}."
    )
    return at, [note] * bool(alike)


def _matched(
    problem: Problem, rows: pd.DataFrame, columns: list[Column], at: np.ndarray
) -> tuple[np.ndarray, int]:
    """`at` with the rows that are equal beyond chance, and how many others are equal too.

    The same label is sought first, then an empty one, and then one that is corrected.
    """
    old, had, at = problem.table, problem.any_label, at.copy()
    has = rows[problem.targets].notna().any(axis=1).to_numpy()
    known, given = (fingerprints(each, columns) for each in (old, rows))
    with_targets = [*columns, *(problem.columns[name] for name in problem.targets)]
    # Such a table is the study's own with more in it, however alike its rows are.
    whole = bool((paired(given, known[~problem.rows.test]) >= 0).all())

    def equal(theirs: np.ndarray, own: np.ndarray, among: np.ndarray) -> np.ndarray:
        free, found = (
            np.flatnonzero(among & ~np.isin(np.arange(len(old)), at)),
            np.full(len(at), -1),
        )
        found[at < 0] = np.r_[free, -1][paired(theirs[free], own[at < 0])]
        return found

    labels = [fingerprints(each, with_targets) for each in (old, rows)]
    same, chance = equal(labels[0], labels[1], had), look_alikes(labels[0][had])
    if whole or beyond_chance(same[has & (at < 0)] >= 0, chance):
        at = np.maximum(at, same)
    elif chance > MOSTLY and (same >= 0).any():
        raise InputError(
            "The study's rows look so alike that equal cells cannot tell whether the table's rows "
            f"are new. Name a column with {Option('key')}; or, if all are new, use "
            f"{Option('key', word_for_none(problem.columns))}."
        )
    # Of several look-alikes, none can be the one whose label is corrected.
    for among, free in ((~had, True), (had, whole | ~pd.Index(known).duplicated(keep=False))):
        found = equal(known, given, among & free)
        if whole or beyond_chance(found[at < 0] >= 0, look_alikes(known, among)):
            at = np.maximum(at, found)
    return at, int(((at < 0) & np.isin(given, known)).sum())
