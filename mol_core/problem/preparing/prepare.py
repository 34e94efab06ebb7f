"""From a recipe to a checked problem, in one pass over each table's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import GRAVE, InputError, Message, Option
from mol_core.problem.holding_out import periods
from mol_core.problem.holding_out.doubts import on_test_units
from mol_core.problem.holding_out.splits import assign_folds
from mol_core.problem.holding_out.unit_columns import unit_columns
from mol_core.problem.holding_out.units import Units, on_near_copies, units_of
from mol_core.problem.preparing import labels, roles, second_tables, shorthands
from mol_core.problem.preparing.checks import check_problem
from mol_core.problem.preparing.given_vectors import with_given_vectors
from mol_core.problem.preparing.pool import Mapper, Pool, scan_pool
from mol_core.problem.preparing.shares import with_class_shares
from mol_core.problem.problem import Problem, Rows
from mol_core.problem.recipe import COLUMN_LISTS, NONE, Recipe, word_for_none
from mol_core.problem.recipe_file import plain_data
from mol_core.problem.sought import sought_class
from mol_core.problem.values import one_or_many
from mol_core.problem.weighting.estimation import weighted
from mol_core.tables import Table, open_table
from mol_core.tables.columns import Column

# A larger share of the labels in one unit is a value such as "guest", and would be a whole fold.
LARGEST_UNIT = 0.3


@dataclass(frozen=True, eq=False)
class Prepared:
    """`recipe` has the spelling of each column that the main `table` has."""

    recipe: Recipe
    problem: Problem
    table: Table
    pool: Pool
    notices: tuple[str, ...]


def prepare(recipe: Recipe, mapper: Mapper = map) -> Prepared:
    table = _open(recipe)
    recipe = _respelled(recipe, table)
    features, teacher_only = roles.assign(recipe, table.by_name)

    unlabeled = second_tables.open_second(recipe, "unlabeled", table, features)
    pool = scan_pool(recipe, table, unlabeled, mapper)
    notices = [*labels.on_minus_one(recipe, pool), *pool.notices]
    notices += second_tables.on_unlabeled(recipe, pool, features)

    objectives, losses = shorthands.expand(recipe, pool)
    classes = labels.find_classes(recipe, pool) if losses[0].classifies else ()
    notices += labels.on_class_types(recipe, pool, classes)

    frame = pool.whole.frame
    if test := second_tables.open_second(recipe, "test", table, features):
        frame = second_tables.with_test_rows(recipe, test, frame, objectives, features, notices)
    key = recipe.keep_together if recipe.keep_together in table.by_name else None
    rows, near = _assign_rows(recipe, pool, frame, features, key)
    problem = Problem(
        table=frame,
        columns=pool.columns,
        features=features,
        objectives=objectives,
        loss_of=losses,
        classes=classes,
        asked=plain_data(recipe),
        class_shares=None,
        rows=rows,
        pool_size=int(pool.whole.counts.sum()),
        time=recipe.time,
        teacher_only=teacher_only,
        keep_together=key,
        units_told=recipe.keep_together is not None,
    )
    if recipe.class_shares is not None:
        problem = with_class_shares(problem, recipe.class_shares)
    if recipe.time:
        problem = periods.in_time_order(problem)
        notices += periods.on_times(problem)
    check_problem(problem, test.title if test else "")
    if recipe.positive is not None:
        # It refuses a class that there is not, before anything is learned.
        sought_class(problem, recipe.positive)
    if not (recipe.time or problem.units_told):
        problem = _with_unseen_units(recipe, pool, problem)
    notices += _on_units(problem) if problem.keep_together else near
    problem, findings = weighted(problem)
    notices += [note for finding in findings for note in finding.notes]
    return Prepared(recipe, with_given_vectors(problem), table, pool, tuple(notices))


def _open(recipe: Recipe) -> Table:
    if recipe.table is None:
        raise InputError("There is no table to learn from; give a path or a DataFrame.")
    if recipe.objectives:
        shorthands.check_count(len(recipe.objectives))
    if (word := recipe.keep_together or "").lower() == NONE:
        table = _open(replace(recipe, keep_together=None))
        if word not in table.by_name:
            return table
    named = (*recipe.targets, *recipe.group_columns, *recipe.weight_columns, *recipe.side_columns)
    return open_table(
        recipe.table,
        recipe.read_options,
        expect=(*named, recipe.time) if recipe.time else named,
        ignore=recipe.ignore,
        free_text=recipe.free_text,
        targets=recipe.target_options(),
    )


def _respelled(recipe: Recipe, table: Table) -> Recipe:
    def actual(name: str | None) -> str | None:
        return None if name is None else table.resolve(name)

    objectives = []
    for each in recipe.objectives:
        target, weights = table.resolve(each.target), actual(each.row_weights)
        rows = {table.resolve(c): one_or_many(v) for c, v in (each.rows or {}).items()}
        objectives.append(replace(each, target=target, rows=rows or None, row_weights=weights))
    names: dict[str, Any] = {"time": actual(recipe.time)}
    if (recipe.keep_together or "").lower() != NONE:
        names["keep_together"] = actual(recipe.keep_together)
    for key in COLUMN_LISTS:
        names[key] = tuple(map(table.resolve, getattr(recipe, key)))
    return replace(recipe, objectives=tuple(objectives), **names)


def _assign_rows(
    recipe: Recipe, pool: Pool, frame: pd.DataFrame, features: Sequence[Column], key: str | None
) -> tuple[Rows, list[str]]:
    """With what to say of near copies. `frame` has the pool's rows, and then any test rows."""
    scanner, whole = pool.scanner, pool.whole
    test, labeled = np.arange(len(frame)) >= len(whole.frame), scanner.labeled(frame)
    if recipe.keep_together and not key:
        units = Units(np.arange(len(frame)), np.zeros(len(frame), dtype=bool))
    else:
        cells = frame[key] if key else None
        units = units_of(frame, features, recipe.time, frame[list(recipe.targets)], cells)
    if test.any():
        fold = np.where(test, 0, -1)
    else:
        # Each group's labels, and each target's, are spread evenly over the folds.
        stratum = pd.factorize(scanner.strata.of(frame), sort=True)[0]
        for name in sorted(recipe.targets):
            stratum = 2 * stratum + frame[name].notna().to_numpy()
        fold = assign_folds(units.of, stratum, labeled, recipe.seed)
    rows = Rows(np.pad(scanner.sample_weight(whole), (0, test.sum())), units.of, fold, test)
    return rows, list(on_near_copies(units, labeled, test))


def _with_unseen_units(recipe: Recipe, pool: Pool, problem: Problem) -> Problem:
    """Kept together by a column that the model does not see: patients, and then their hospitals.

    What this cannot settle is left for `unit_doubts` to ask.
    """
    labeled, key = problem.any_label, problem.keep_together
    for column in unit_columns(problem, problem.rows.unit):
        better = column.widens if key else column.clear or column.whole
        if column.seen or column.name in recipe.baseline or not better:
            continue
        rows = _assign_rows(recipe, pool, problem.table, problem.features, column.name)[0]
        kept = replace(problem, rows=rows, keep_together=column.name)
        if np.bincount(rows.unit[labeled]).max() > LARGEST_UNIT * labeled.sum():
            continue
        try:
            check_problem(kept, "")
        except InputError:
            continue
        if not key or len(np.unique(rows.unit)) < len(np.unique(problem.rows.unit)):
            return _with_unseen_units(recipe, pool, kept)
    return problem


def _on_units(problem: Problem) -> Iterator[str]:
    key, none = problem.keep_together or "", Option("keep_together", word_for_none(problem.columns))
    if not problem.units_told:
        yield Message(
            f"Rows with the same {key!r} were kept together, so the measured numbers are for new "
            f"values of it. If the rows are independent, use {none}."
        )
    elif key.lower() == NONE:
        yield Message(f"Rows were kept together by the column {key!r}. For no column, use {none}.")
    yield from (said for said in on_test_units(problem) if said.severity != GRAVE)
