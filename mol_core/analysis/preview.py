"""What a table holds and what a recipe would make of it, before anything is learned."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError, grave
from mol_core.measures.per_objective import title_of
from mol_core.problem.holding_out.doubts import fold_doubts
from mol_core.problem.holding_out.twins import copied_test_rows
from mol_core.problem.limits import MAX_CLASSES, MAX_OBJECTIVES
from mol_core.problem.objectives import Objective, Value
from mol_core.problem.preparing.labels import MOST_NUMBERED_CLASSES, chosen_losses
from mol_core.problem.preparing.prepare import Prepared, prepare
from mol_core.problem.recipe import Recipe
from mol_core.problem.values import matching, value_of
from mol_core.tables import Source, Table, open_table
from mol_core.tables.cells.spellings import one_spelling
from mol_core.tables.columns import Column, ReadOptions
from mol_core.tables.names import fold
from mol_core.tables.reading.sources import open_source
from mol_core.tables.usability import FREE_TEXT, IGNORED

FIRST_ROWS = 20
EXAMPLES = 4
KINDS = {"number": "Number", "boolean": "True or false", "text": "Category", "date": "Date"}
COPIES = (
    "{:,} test rows repeat a labeled row of the main table, which would flatter the measured "
    "risks. Choose another test table or sheet, or remove them from one of the two."
)


@dataclass(frozen=True)
class Profile:
    """`values` are the column's first distinct ones, sorted, and `more` says that it has others."""

    column: Column
    empty: int
    values: tuple[Value, ...]
    more: bool

    @property
    def could_be_time(self) -> bool:
        return self.column.kind in ("date", "number") or bool(self.column.unusable)


@dataclass(frozen=True, eq=False)
class Preview:
    rows: int
    head: pd.DataFrame
    profiles: Mapping[str, Profile]
    notices: tuple[str, ...]

    def _profile(self, name: str | None) -> Profile | None:
        """A recipe may spell a column in another letter case."""
        alike = (self.profiles[key] for key in self.profiles if name and fold(key) == fold(name))
        return self.profiles.get(name or "") or next(alike, None)

    def values(self, name: str) -> tuple[Value, ...]:
        return profile.values if (profile := self._profile(name)) else ()

    def classes(self, name: str | None) -> tuple[Value, ...]:
        """A column's values, if they could be classes."""
        profile = self._profile(name)
        if profile is None or profile.more:
            return ()
        few = len(profile.values) <= MOST_NUMBERED_CLASSES
        return profile.values if few or profile.column.kind == "text" else ()

    def left_out_text(self) -> list[str]:
        return [name for name in self.profiles if self.profiles[name].column.unusable == FREE_TEXT]

    def groupings(self) -> list[str]:
        """The columns that give an allowed number of groups."""
        return [name for name in self.profiles if 2 <= len(self.values(name)) <= MAX_OBJECTIVES]


@dataclass(frozen=True)
class Planned:
    """An objective for one class counts that class's labels, and all its unlabeled rows.

    `by_table` has its rows in each table that there is, by the recipe's key.
    """

    objective: Objective
    title: str
    labeled: int
    unlabeled: int
    by_table: Mapping[str, int]


@dataclass(frozen=True)
class Plan:
    """`roles` says in a word or two what each column that is used is there for."""

    objectives: tuple[Planned, ...]
    features: tuple[str, ...]
    roles: Mapping[str, str]
    labeled: int
    unlabeled: int
    losses: str
    notices: tuple[str, ...]
    time: str | None


def open_preview(
    source: Source,
    options: ReadOptions,
    expected: Sequence[str] = (),
    ignored: Sequence[str] = (),
    free_text: Sequence[str] = (),
) -> Preview:
    """`expected` columns help to find the sheet and the header. The table may well lack them."""
    opened = partial(open_table, source, options, ignore=ignored, free_text=free_text)
    if expected:
        with suppress(InputError):
            return _preview(opened(expect=expected))
    return _preview(opened())


def column_names(source: Source, options: ReadOptions) -> tuple[str, ...]:
    """The header alone, or nothing if even that cannot be read."""
    try:
        return open_source(source, options, ()).names
    except InputError:
        return ()


def _preview(table: Table) -> Preview:
    """One pass, a chunk at a time."""
    rows, head = 0, pd.DataFrame()
    empty = {column.name: 0 for column in table.columns}
    seen: dict[str, dict[Any, None]] = {name: {} for name in empty}
    for chunk in (chunk for partition in table.partitions for chunk in partition.chunks()):
        known = {
            name: pd.Series(list(cells), dtype=chunk[name].dtype)
            for name, cells in seen.items()
            if table.by_name[name].any_case
        }
        chunk = one_spelling(chunk, table.columns, known)
        head = head if rows else chunk.head(FIRST_ROWS).copy()
        rows += len(chunk)
        for name, cells in chunk.items():
            empty[name] += int(cells.isna().sum())
            if len(seen[name]) <= MAX_CLASSES:
                seen[name] |= dict.fromkeys(cells.dropna().unique()[: MAX_CLASSES + 1])
    if not rows:
        raise InputError("The table has a header but no rows; upload one with data.")
    profiles = {}
    for name, column in zip(empty, table.columns, strict=True):
        values = tuple(value_of(cell, column) for cell in sorted(seen[name])[:MAX_CLASSES])
        profiles[name] = Profile(column, empty[name], values, len(seen[name]) > MAX_CLASSES)
    return Preview(rows, head, profiles, table.notices)


def plan(recipe: Recipe) -> Plan:
    """Raises what `learn` would raise about the tables and the objectives."""
    prepared = prepare(recipe)
    problem, planned = prepared.problem, []
    training = problem.full.training
    for k, objective in enumerate(problem.objectives):
        inside = problem.task_weights[:, problem.task_of[k]] > 0
        pool = round(problem.rows.sample_weight[inside].sum())
        labels = int((inside & training & problem.labeled(objective.target)).sum())
        own = int(np.count_nonzero(problem.label_weights(k, training)))
        counts = own, max(pool - labels, 0), _by_table(prepared, objective)
        planned.append(Planned(objective, title_of(objective), *counts))
    labeled = int((problem.any_label & training).sum())
    features = tuple(column.name for column in problem.features)
    found = replace(prepared.recipe, keep_together=problem.keep_together, time=problem.time)
    roles = _roles(found, features)
    unlabeled, notices = problem.pool_size - labeled, (*fold_doubts(problem), *prepared.notices)
    if problem.tested and (copies := copied_test_rows(problem)):
        notices = (grave(COPIES.format(copies)), *notices)
    losses = chosen_losses(problem, recipe)
    return Plan(tuple(planned), features, roles, labeled, unlabeled, losses, notices, problem.time)


def _by_table(prepared: Prepared, objective: Objective) -> dict[str, int]:
    pool, problem, counts = prepared.pool, prepared.problem, {}
    for key, scan in (("table", pool.main), ("unlabeled", pool.added)):
        if scan is not None:
            rows = scan.frame[matching(scan.frame, objective.rows, problem.columns)]
            counts[key] = int(scan.counts.loc[pool.scanner.strata.of(rows).unique()].sum())
    if problem.tested:
        test = problem.table[problem.rows.test]
        counts["test"] = int(matching(test, objective.rows, problem.columns).sum())
    return counts


def _roles(recipe: Recipe, features: Sequence[str]) -> dict[str, str]:
    named: dict[str, Iterable[str]] = {
        "Time": filter(None, [recipe.time]),
        "For measuring": recipe.side_columns,
        "Input": features,
        "For teachers": recipe.teacher_only,
        "Row weights": recipe.weight_columns,
        "Groups, input" if recipe.use_group else "Groups": recipe.group_columns,
        "To predict": recipe.targets,
    }
    return {name: role for role, names in named.items() for name in names}


def column_table(preview: Preview, planned: Plan | None) -> pd.DataFrame:
    """One row per column. Without a plan, a use is known only for those that are left out."""
    rows = []
    for name, profile in preview.profiles.items():
        why = profile.column.unusable
        use = "" if why is None else "Left out" if why == IGNORED else f"Left out: {why}"
        use = planned.roles.get(name, use) if planned else use
        kind = "" if why else "Time" if profile.column.clock else KINDS[profile.column.kind]
        kind = "Free text" if profile.column.free_text else kind
        shown = [f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in profile.values]
        examples = ", ".join(shown[:EXAMPLES]) + (", …" if len(shown) > EXAMPLES else "")
        rows.append((name, kind, use, profile.empty, examples))
    return pd.DataFrame(rows, columns=["Column", "Type", "Use", "Empty", "Values"])
