"""What a table holds and what a recipe would make of it, before anything is learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mol_core.analysis.subjects import title_of
from mol_core.problem.columns import Column
from mol_core.problem.limits import MAX_CLASSES
from mol_core.problem.objectives import Objective, Value
from mol_core.problem.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.problem.tables import Table
from mol_core.problem.values import value_of

FIRST_ROWS = 20


@dataclass(frozen=True)
class Profile:
    """`values` are the column's first distinct ones, sorted, and `more` says that it has others."""

    column: Column
    empty: int
    values: tuple[Value, ...]
    more: bool


@dataclass(frozen=True, eq=False)
class Preview:
    rows: int
    head: pd.DataFrame
    profiles: Mapping[str, Profile]
    notices: tuple[str, ...]


@dataclass(frozen=True)
class Planned:
    """An objective for one class counts that class's labels, and all its unlabeled rows."""

    objective: Objective
    title: str
    labeled: int
    unlabeled: int


@dataclass(frozen=True)
class Plan:
    objectives: tuple[Planned, ...]
    features: tuple[str, ...]
    classes: tuple[Value, ...]
    labeled: int
    unlabeled: int
    notices: tuple[str, ...]


def preview(table: Table) -> Preview:
    """One pass, a chunk at a time."""
    rows, head = 0, pd.DataFrame()
    empty = {column.name: 0 for column in table.columns}
    seen: dict[str, dict[Any, None]] = {name: {} for name in empty}
    for chunk in (chunk for partition in table.partitions for chunk in partition.chunks()):
        head = head if rows else chunk.head(FIRST_ROWS).copy()
        rows += len(chunk)
        for name, cells in chunk.items():
            empty[name] += int(cells.isna().sum())
            if len(seen[name]) <= MAX_CLASSES:
                seen[name] |= dict.fromkeys(cells.dropna().unique()[: MAX_CLASSES + 1])
    profiles = {
        column.name: Profile(
            column,
            empty[column.name],
            tuple(value_of(cell, column) for cell in sorted(seen[column.name])[:MAX_CLASSES]),
            len(seen[column.name]) > MAX_CLASSES,
        )
        for column in table.columns
    }
    return Preview(rows, head, profiles, table.notices)


def plan(recipe: Recipe) -> Plan:
    """Raises what `learn` would raise about the tables and the objectives."""
    prepared = prepare(recipe)
    problem, planned = prepared.problem, []
    taught = ~problem.rows.test
    for k, objective in enumerate(problem.objectives):
        inside = problem.task_weights[:, problem.task_of[k]] > 0
        pool = round(problem.rows.stands_for[inside].sum())
        labels = int((inside & taught & problem.labeled(objective.target)).sum())
        own = int(np.count_nonzero(problem.label_weights(k, taught)))
        planned.append(Planned(objective, title_of(objective), own, max(pool - labels, 0)))
    labeled = int((np.any([problem.labeled(name) for name in problem.labels], 0) & taught).sum())
    return Plan(
        tuple(planned),
        tuple(column.name for column in problem.features),
        problem.classes,
        labeled,
        problem.pool_size - labeled,
        prepared.notices,
    )
