"""From a recipe to a checked problem, in one pass over each table's rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import GRAVE, InputError, Message, Option
from mol_core.problem.holding_out import periods
from mol_core.problem.holding_out.dating import dating_columns, tested_later
from mol_core.problem.holding_out.doubts import on_test_units
from mol_core.problem.holding_out.splits import FOLDS, assign_folds
from mol_core.problem.holding_out.unit_columns import unit_columns
from mol_core.problem.holding_out.units import Units, on_near_copies, units_of
from mol_core.problem.preparing import labels, roles, second_tables, shorthands
from mol_core.problem.preparing.checks import check_problem
from mol_core.problem.preparing.earlier import Earlier
from mol_core.problem.preparing.given_vectors import with_given_vectors
from mol_core.problem.preparing.orders import with_orders
from mol_core.problem.preparing.pool import Mapper, Pool, scan_pool
from mol_core.problem.preparing.shares import with_class_shares
from mol_core.problem.problem import Problem, Rows
from mol_core.problem.recipe import COLUMN_LISTS, NONE, NONE_KEYS, Recipe, word_for_none
from mol_core.problem.recipe_file import plain_data
from mol_core.problem.series import numbered_series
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
    on_copies: tuple[str, ...]
    test_title: str
    earlier: Earlier | None


def prepare(recipe: Recipe, mapper: Mapper = map, earlier: Earlier | None = None) -> Prepared:
    """With an `earlier` study, the recipe's table holds that one's rows."""
    read = _read(recipe, mapper, earlier)
    if read.problem.time:
        return _finished(_in_time(read, read.problem.time, mapper))
    shuffled = _shuffled(read)
    for name in dating_columns(read.problem) if recipe.time is None else ():
        with suppress(InputError):
            if _serves(shuffled.problem, (forward := _in_time(read, name, mapper)).problem):
                none = Option("time", word_for_none(read.pool.columns))
                said = Message(
                    f"{name!r} dates the rows, so they were measured forward in time. If their "
                    f"order does not matter, use {none}."
                )
                return _finished(replace(forward, notices=(said, *forward.notices)))
    return _finished(shuffled)


def _serves(shuffled: Problem, forward: Problem) -> bool:
    """Whether a time that nobody named leaves all else as it was asked or found."""
    if forward.time not in dating_columns(forward):
        return False
    if forward.tested:
        return tested_later(forward, str(forward.time))
    key = shuffled.keep_together
    # Units that come back cannot be new ones, unless all that was found is a series.
    returning = replace(forward, keep_together=key).returning
    series = not shuffled.units_told and key in (forward.series or ())
    return len(forward.splits) == FOLDS and (series or not returning)


def _in_time(read: Prepared, name: str, mapper: Mapper) -> Prepared:
    """The recipe then says what was found, so that every later table is read the same way."""
    recipe = replace(read.recipe, time=name)
    if read.problem.columns[name].kind == "text":
        read = _read(recipe, mapper, read.earlier)
    if codes := numbered_series(replace(read.problem, time=name)):
        recipe = replace(recipe, text=(*recipe.text, *codes))
        read = _read(recipe, mapper, read.earlier)
    problem = periods.in_time_order(replace(read.problem, time=name, asked=plain_data(recipe)))
    check_problem(problem, read.test_title)
    notices = [*read.notices, *periods.on_times(problem), *_on_units(problem)]
    notices += (f"{code!r} names a series, so it was read as a category." for code in codes)
    return replace(read, recipe=recipe, problem=problem, notices=tuple(notices))


def _shuffled(read: Prepared) -> Prepared:
    check_problem(problem := read.problem, read.test_title)
    if not problem.units_told:
        problem = _with_unseen_units(read.recipe, read.pool, problem)
    notices = _on_units(problem) if problem.keep_together else read.on_copies
    return replace(read, problem=problem, notices=(*read.notices, *notices))


def _finished(prepared: Prepared) -> Prepared:
    if prepared.recipe.positive is not None:
        # It refuses a class that there is not, before anything is learned.
        sought_class(prepared.problem, prepared.recipe.positive)
    problem, earlier = prepared.problem, prepared.earlier
    problem, findings = weighted(problem, earlier.drawn(problem) if earlier else None)
    recipe = with_orders(prepared.recipe, problem)
    problem = with_given_vectors(replace(problem, asked=plain_data(recipe)))
    notices = (*prepared.notices, *(note for finding in findings for note in finding.notes))
    return replace(prepared, recipe=recipe, problem=problem, notices=notices)


def _read(recipe: Recipe, mapper: Mapper, earlier: Earlier | None) -> Prepared:
    """With shuffled folds, and unchecked."""
    table = _open(recipe, earlier)
    recipe = _respelled(recipe, table)
    features, teacher_only = roles.assign(recipe, table.by_name)

    unlabeled = second_tables.open_second(recipe, "unlabeled", table, features)
    pool = scan_pool(
        recipe, table, unlabeled, mapper, again=bool(earlier and earlier.problem.sampled)
    )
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
        time=recipe.time if recipe.time in table.by_name else None,
        teacher_only=teacher_only,
        keep_together=key,
        units_told=recipe.keep_together is not None,
    )
    if recipe.class_shares is not None:
        problem = with_class_shares(problem, recipe.class_shares)
    title = test.title if test else ""
    return Prepared(recipe, problem, table, pool, tuple(notices), tuple(near), title, earlier)


def _open(recipe: Recipe, earlier: Earlier | None) -> Table:
    if recipe.table is None:
        raise InputError("There is no table to learn from; give a path or a DataFrame.")
    if recipe.objectives:
        shorthands.check_count(len(recipe.objectives))
    for key in NONE_KEYS:
        if (word := getattr(recipe, key) or "").lower() == NONE:
            table = _open(replace(recipe, **{key: None}), earlier)  # type: ignore[arg-type]
            if word not in table.by_name:
                return table
    return open_table(
        recipe.table,
        recipe.read_options,
        expect=recipe.expected,
        ignore=recipe.ignore,
        free_text=recipe.free_text,
        targets=recipe.target_options(),
        time=recipe.time,
        settled=earlier.settled(recipe) if earlier else None,
    )


def _respelled(recipe: Recipe, table: Table) -> Recipe:
    def actual(name: str | None) -> str | None:
        return None if name is None else table.resolve(name)

    objectives = []
    for each in recipe.objectives:
        target, weights = table.resolve(each.target), actual(each.row_weights)
        rows = {table.resolve(c): one_or_many(v) for c, v in (each.rows or {}).items()}
        objectives.append(replace(each, target=target, rows=rows or None, row_weights=weights))
    told = {key: getattr(recipe, key) or "" for key in NONE_KEYS}
    names: dict[str, Any] = {k: actual(v or None) for k, v in told.items() if v.lower() != NONE}
    names["build_on"] = actual(recipe.build_on)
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
        cells, time = frame[key] if key else None, recipe.time if recipe.time in frame else None
        units = units_of(frame, features, time, frame[list(recipe.targets)], cells)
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

    What this cannot settle is left for `fold_doubts` to ask.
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
    if problem.returning:
        yield Message(
            f"The same values of {key!r} come back, so the measured numbers are for their later "
            f"rows. For new values, use {Option('time', word_for_none(problem.columns))}. To let "
            f"the model learn each value's own level, drop {Option('keep_together')}."
        )
    elif key and not problem.units_told:
        yield Message(
            f"Rows with the same {key!r} were kept together, so the measured numbers are for new "
            f"values of it. If the rows are independent, use {none}."
        )
    elif key.lower() == NONE:
        yield Message(f"Rows were kept together by the column {key!r}. For no column, use {none}.")
    yield from (said for said in on_test_units(problem) if said.severity != GRAVE)
