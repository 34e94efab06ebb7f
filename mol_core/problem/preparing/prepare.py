"""From a recipe to a checked problem."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError, Option, listed
from mol_core.problem.holding_out import periods
from mol_core.problem.holding_out.splits import assign_folds
from mol_core.problem.holding_out.units import on_near_copies, units_of
from mol_core.problem.limits import MAX_LABELED_CELLS
from mol_core.problem.objectives import Value
from mol_core.problem.preparing import second_tables, shorthands
from mol_core.problem.preparing.checks import check_problem
from mol_core.problem.preparing.given_vectors import with_given_vectors
from mol_core.problem.preparing.labels import as_given, unlabeled_marks
from mol_core.problem.preparing.pool import Mapper, Scan, Scanner, Strata
from mol_core.problem.preparing.roles import features_of, teacher_only
from mol_core.problem.preparing.shares import complete_shares
from mol_core.problem.preparing.shorthands import check_count, classifies
from mol_core.problem.problem import Problem, Rows
from mol_core.problem.recipe import COLUMN_LISTS, Recipe
from mol_core.problem.values import distinct, matching, one_or_many
from mol_core.tables import Partition, Table, open_table
from mol_core.tables.columns import Column


@dataclass(frozen=True, eq=False)
class Pool:
    """The scans of the `main` table, of what the unlabeled table `added`, and of the `whole`."""

    partitions: tuple[Partition, ...]
    scanner: Scanner
    main: Scan
    added: Scan | None
    whole: Scan
    notices: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Prepared:
    """`recipe` has the spelling of each column that the main `table` has."""

    recipe: Recipe
    problem: Problem
    table: Table
    pool: Pool
    notices: tuple[str, ...]


def prepare(recipe: Recipe, mapper: Mapper = map) -> Prepared:
    recipe, table = _open(recipe)
    columns = {column.name: column for column in table.columns}
    if recipe.time:
        periods.check_time(columns[recipe.time], recipe.targets)
    features, hidden = features_of(recipe, columns), teacher_only(recipe, columns)
    needed = {*recipe.group_columns, *recipe.weight_columns, *(it.name for it in features)}

    pool = _scan(recipe, table, needed, mapper)
    frame, scanner = pool.whole.frame, pool.scanner
    notices = [it for name in recipe.targets for it in unlabeled_marks(frame[name], columns[name])]
    notices += pool.notices
    if pool.added:
        notices += second_tables.on_unlabeled(recipe, pool.added, pool.main.frame, features)

    classes = _classes(recipe, table, pool, notices) if recipe.per_class else ()
    objectives = shorthands.expand(recipe, frame, columns, classes)
    losses = shorthands.check_losses(objectives, frame, columns)
    if classifies(losses[0]) and not classes:
        classes = _classes(recipe, table, pool, notices)
    sample_weight = scanner.sample_weight(frame, pool.whole.random_key, pool.whole.counts)
    if recipe.test is not None:
        test = second_tables.open_second(recipe, "test", table, needed | set(recipe.targets))
        rows, remarks = second_tables.test_rows(recipe, test, frame, objectives, features)
        frame = pd.concat([frame, rows], ignore_index=True)
        notices += remarks
    problem = Problem(
        table=frame,
        columns=columns,
        features=features,
        objectives=objectives,
        loss_of=losses,
        classes=classes,
        class_shares=None,
        rows=_assign_rows(recipe, frame, features, scanner, sample_weight, notices),
        pool_size=int(pool.whole.counts.sum()),
        time=recipe.time,
        teacher_only=hidden,
        keep_together=recipe.keep_together,
    )
    problem = replace(problem, class_shares=complete_shares(recipe.class_shares, problem))
    if recipe.time:
        problem = periods.in_time_order(problem)
        notices += periods.on_times(problem)
    check_problem(problem, second_tables.title_of(recipe, "test"))
    return Prepared(recipe, with_given_vectors(problem), table, pool, tuple(notices))


def _scan(recipe: Recipe, table: Table, needed: set[str], mapper: Mapper) -> Pool:
    columns = {column.name: column for column in table.columns}
    partitions, notices = table.partitions, table.notices
    if recipe.unlabeled is not None:
        unlabeled = second_tables.open_second(recipe, "unlabeled", table, needed)
        partitions, notices = partitions + unlabeled.partitions, notices + unlabeled.notices
    selections = sorted({repr(o.rows): o.rows for o in recipe.objectives}.items())
    strata = Strata(recipe.per, tuple(rows for _, rows in selections) or (None,), columns)
    scanner = Scanner(strata, recipe.targets, recipe.seed)
    _check_labeled_cells(recipe, table, scanner)
    scans = iter(mapper(scanner, list(enumerate(partitions))))
    main, added = scanner.merge(islice(scans, len(table.partitions))), scanner.merge(scans)
    whole = scanner.merge([main, added]) if added else main
    frame = whole.frame if whole else table.frame()
    _check_selections(recipe, frame, table, columns)
    if not (main and whole and all(frame[name].notna().any() for name in recipe.targets)):
        raise InputError(f"No usable row has a label in {listed(recipe.targets)}; label some rows.")
    if whole.outside:
        lacking = " or no ".join(map(repr, recipe.per))
        reason = f"have no {lacking}" if recipe.per else "belong to no objective"
        notices += (f"{whole.outside:,} rows {reason} and were left out.",)
    return Pool(partitions, scanner, main, added, whole, notices)


def _classes(recipe: Recipe, table: Table, pool: Pool, notices: list[str]) -> tuple[Value, ...]:
    columns = {column.name: column for column in table.columns}
    targets = [columns[name] for name in recipe.targets]
    if pool.added and pool.main.frame[recipe.targets[0]].nunique() > 1:
        title = second_tables.title_of(recipe, "unlabeled")
        second_tables.check_classes(title, pool.added.frame, pool.main.frame, targets)
    found = shorthands.find_classes(recipe.targets, pool.whole.frame, columns)
    return as_given(table, targets[0], found, notices)


def _open(recipe: Recipe) -> tuple[Recipe, Table]:
    if recipe.table is None:
        raise InputError("There is no table to learn from; give a path or a DataFrame.")
    if recipe.objectives:
        check_count(len(recipe.objectives))
    named = (*recipe.targets, *recipe.group_columns, *recipe.weight_columns, *recipe.side_columns)
    named += (recipe.time,) if recipe.time else ()
    options, targets = recipe.read_options, recipe.target_options()
    table = open_table(
        recipe.table,
        options,
        expect=named,
        ignore=recipe.ignore,
        free_text=recipe.free_text,
        targets=targets,
    )
    return _respelled(recipe, table), table


def _respelled(recipe: Recipe, table: Table) -> Recipe:
    def actual(name: str | None) -> str | None:
        return None if name is None else table.resolve(name)

    objectives = []
    for each in recipe.objectives:
        target, weights = table.resolve(each.target), actual(each.row_weights)
        rows = {table.resolve(c): one_or_many(v) for c, v in (each.rows or {}).items()}
        objectives.append(replace(each, target=target, rows=rows or None, row_weights=weights))
    names: dict[str, Any] = {key: actual(getattr(recipe, key)) for key in ("keep_together", "time")}
    for key in COLUMN_LISTS:
        names[key] = tuple(map(table.resolve, getattr(recipe, key)))
    return replace(recipe, objectives=tuple(objectives), **names)


def _check_labeled_cells(recipe: Recipe, table: Table, scanner: Scanner) -> None:
    """The scan would find out too, but only after it has taken gigabytes."""
    most = MAX_LABELED_CELLS // len(table.columns)
    if table.likely_rows <= most:
        return
    labeled = 0
    for chunk in table.chunks_of({*recipe.targets, *recipe.group_columns}):
        labeled += (scanner.labeled(chunk) & scanner.strata.of(chunk).notna()).sum()
        if labeled > most:
            raise InputError(
                f"The table has over {most:,} labeled rows, the limit for {len(table.columns):,} "
                f"columns; keep a sample of them, and pass the rest with {Option('unlabeled')} and "
                "no target column."
            )


def _check_selections(
    recipe: Recipe, frame: pd.DataFrame, table: Table, columns: Mapping[str, Column]
) -> None:
    for objective in recipe.objectives:
        for name, values in (objective.rows or {}).items():
            for value in values:
                if not matching(frame, {name: value}, columns).any():
                    seen = distinct(next(table.partitions[0].chunks())[name], columns[name])
                    raise InputError(
                        f"No row of {objective.name!r} has {value!r} in {name!r}; use one of "
                        f"{listed(seen)}."
                    )


def _assign_rows(
    recipe: Recipe,
    frame: pd.DataFrame,
    features: tuple[Column, ...],
    scanner: Scanner,
    weight: np.ndarray,
    notices: list[str],
) -> Rows:
    test = np.arange(len(frame)) >= len(weight)
    labeled = scanner.labeled(frame)
    key = frame[recipe.keep_together] if recipe.keep_together else None
    units = units_of(frame, features, recipe.time, frame[list(recipe.targets)], key)
    unit = units.of
    notices += on_near_copies(units, labeled, test)
    if test.any():
        fold = np.where(test, 0, -1)
    else:
        # Each group's labels, and each target's, are spread evenly over the folds.
        stratum = pd.factorize(scanner.strata.of(frame), sort=True)[0]
        for name in sorted(recipe.targets):
            stratum = 2 * stratum + frame[name].notna().to_numpy()
        fold = assign_folds(unit, stratum, labeled, recipe.seed)
    return Rows(np.pad(weight, (0, test.sum())), unit, fold, test)
