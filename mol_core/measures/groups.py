"""The groups of rows that a quantity is taken on.

A category is a group, and so is each value of a number or a date that has few. Otherwise those are
cut into quarters, on all of the study's rows. A row with an empty cell is in no group.
"""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np
import pandas as pd

from mol_core.errors import InputError, listed
from mol_core.measures.definitions import RISK, Measure
from mol_core.measures.quantity import Quantity
from mol_core.problem.problem import Problem
from mol_core.problem.values import distinct, matching, value_of
from mol_core.tables.columns import Column

# Each group needs labels of its own, and all pairs of them are compared. Further ones share one.
MOST_GROUPS = 60
MOST_VALUES = 12
RANGES = 4
ALL, OTHERS, EMPTY = "(all)", "(all others)", "(empty, left out)"


@dataclass(frozen=True, eq=False)
class Group:
    """The rows `among` (n,) of the table that belong to any of some objectives of one target.

    prefix: the start of its name, where a study's targets or objectives each have these groups.
    by_class: the classes count as they do in the one objective. balanced: they count equally.
    positive_class: the index of the class that is sought.
    """

    label: str
    objectives: tuple[int, ...]
    among: np.ndarray
    prefix: str = ""
    by_class: bool = False
    balanced: bool = False
    positive_class: int | None = None

    @property
    def name(self) -> str:
        return self.prefix + self.label


@dataclass(frozen=True, eq=False)
class Grouping:
    """`empty` has the rows that are in no group. `lumped`: some categories share one."""

    groups: list[Group]
    empty: list[Group]
    lumped: bool


def objective_column(problem: Problem) -> str:
    """The name under which the objectives count as a column's groups, in `by` and `rows`."""
    return "(objective)" if "objective" in problem.columns else "objective"


def group_columns(problem: Problem) -> list[str]:
    """The columns that select the objectives' rows."""
    named = (name for objective in problem.objectives for name in objective.rows or ())
    return [name for name in dict.fromkeys(named) if name not in problem.targets]


def columns_to_group_by(problem: Problem) -> list[str]:
    """Every column but the targets: those that select objectives' rows, then categories."""
    columns = [column for column in problem.columns.values() if column.name not in problem.targets]
    first = group_columns(problem)
    columns.sort(key=lambda c: (c.name not in first, bool(c.unusable), c.kind != "text"))
    return [column.name for column in columns]


def grouping_of(study: Problem, problem: Problem, quantity: Quantity, measure: Measure) -> Grouping:
    """Of the rows of `problem`. A new table keeps the quarters of the `study`."""
    rows, objective = dict(quantity.rows), objective_column(study)
    named, by = rows.pop(objective, None), None if quantity.by == objective else quantity.by
    _check(study, rows, by)
    # Risks in different losses do not add up.
    unlike = measure.key == RISK.key and len({loss.key for loss in study.losses}) > 1
    apart = quantity.by == objective or named is not None or unlike
    among, known = (
        matching(each.table, rows, each.columns) & each.task_weights.any(axis=1)
        for each in (problem, study)
    )
    labels, group_of = _split(study, by, problem.table[by].where(among), known) if by else ([], 0)
    groups, empty, sets = list[Group](), list[Group](), _objective_sets(study, named, apart=apart)
    for name, members in sets.items():
        tasks = problem.task_of[list(members)]
        whole = Group(
            name,
            members,
            among & problem.task_weights[:, tasks].any(axis=1),
            by_class=apart and not (measure.of_a_class or measure.balanced),
            balanced=measure.balanced,
            positive_class=_positive(study, quantity, measure, members[0], apart=apart),
        )
        if not by:
            groups.append(whole)
            continue
        whole = replace(whole, prefix=f"{name}/" if len(sets) > 1 else "")
        empty.append(replace(whole, label=EMPTY, among=whole.among & (group_of < 0)))
        for at, label in enumerate(labels):
            groups.append(replace(whole, label=label, among=whole.among & (group_of == at)))
    if not (groups := [group for group in groups if group.among.any()]):
        raise InputError(f"No row of this study is among those of {str(quantity)!r}; widen it.")
    if quantity.between and (quantity.by is None or len(groups) < 2):
        raise InputError(f"{str(quantity)!r} needs two groups to compare; name a column with 'by'.")
    if quantity.between and groups[0].prefix:
        raise InputError(
            f"{str(quantity)!r} would compare unlike things; select one with 'where "
            f"{objective}={study.names[0]}'."
        )
    return Grouping(groups, empty, len(labels) > MOST_GROUPS)


def _check(problem: Problem, rows: dict[str, tuple], by: str | None) -> None:
    for name in (*rows, *filter(None, [by])):
        if name in problem.targets:
            raise InputError(
                f"{name!r} is a target, which new rows do not have; select by another column, or "
                "name a class with 'of CLASS'."
            )
        if name not in problem.columns:
            known = sorted([objective_column(problem), *columns_to_group_by(problem)])
            known.sort(
                key=lambda other: -SequenceMatcher(None, name.lower(), other.lower()).ratio()
            )
            raise InputError(f"This study has no column {name!r}; use {listed(known)}.")
        for value in rows.get(name, ()):
            if not matching(problem.table, {name: value}, problem.columns).any():
                values = distinct(problem.table[name], problem.columns[name])
                raise InputError(f"No row has {value!r} in {name!r}; use {listed(values)}.")


def _objective_sets(
    problem: Problem, named: tuple[object, ...] | None, *, apart: bool
) -> dict[str, tuple[int, ...]]:
    for name in named or ():
        if str(name) not in problem.names:
            raise InputError(f"There is no objective {name!r}; use {listed(problem.names)}.")
    if apart:
        return {str(name): (problem.names.index(str(name)),) for name in named or problem.names}
    sets: dict[str, tuple[int, ...]] = {}
    for k, objective in enumerate(problem.objectives):
        name = objective.target if len(problem.targets) > 1 else ALL
        sets[name] = (*sets.get(name, ()), k)
    return sets


def _split(
    study: Problem, name: str, cells: pd.Series, known: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Labels, and each cell's index among them, or -1. `known` are the study's rows that count."""
    column, before = study.columns[name], study.table[name][known].dropna()
    if (
        column.kind != "text"
        and name not in group_columns(study)
        and before.nunique() > MOST_VALUES
    ):
        labels, edges = _quarters(np.sort(before.to_numpy()), column)
        return labels, np.where(cells.isna(), -1, np.searchsorted(edges, cells.to_numpy()))
    counts, values = cells.value_counts(), pd.Index(cells.dropna().unique())
    values = values[values.isin(counts.index[:MOST_GROUPS])]
    # A shared file does not name a rare category, and its place in the alphabet would tell.
    common = values.isin(study.shared(name) if column.kind == "text" else values)
    values = values[common].sort_values().append(values[~common])
    labels = [spelled(value, column) for value in values]
    if len(counts) > MOST_GROUPS:
        labels.append(OTHERS)
    return labels, np.where(cells.isna(), -1, values.get_indexer(cells) % (len(values) + 1))


def _quarters(ordered: np.ndarray, column: Column) -> tuple[list[str], np.ndarray]:
    """Their labels, and the highest value of each but the last."""
    edges = ordered[(len(ordered) - 1) * np.arange(1, RANGES) // RANGES]
    # A column that is nearly all its highest value still splits in two.
    edges = np.unique(np.minimum(edges, ordered[ordered < ordered[-1]][-1]))
    starts = [0, *np.searchsorted(ordered, edges, side="right"), len(ordered)]
    labels = [
        " to ".join(dict.fromkeys(spelled(ordered[at], column) for at in (start, end - 1)))
        for start, end in pairwise(starts)
    ]
    return labels, edges


def spelled(cell: object, column: Column) -> str:
    value = value_of(pd.Timestamp(cell) if column.kind == "date" else cell, column)
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def only_class(problem: Problem, k: int) -> int | None:
    """The one class that objective k is about, if it is about only one."""
    if problem.objectives[k].of_class is None:
        return None
    return int(np.argmax(np.asarray(problem.costs(k))))


def _positive(
    problem: Problem, quantity: Quantity, measure: Measure, k: int, *, apart: bool
) -> int | None:
    if quantity.of_class is not None:
        if not measure.of_a_class:
            raise InputError(f"{quantity.key} is not about one class; drop it, or use recall.")
        return problem.class_index(quantity.of_class, problem.objectives[k].target)
    if len(problem.classes) == 2:
        return 1
    own = only_class(problem, k) if apart else None
    if measure.of_a_class and own is None:
        raise InputError(
            f"Say which class {quantity.key} is about, as in 'of {problem.classes[-1]}'; the "
            f"classes are {listed(problem.classes)}."
        )
    return own
