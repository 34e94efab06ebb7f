"""Learn a study again, from its own rows and those of a new table."""

from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

from mol_core.analysis.compare.update_report import PART, Update
from mol_core.errors import InputError, Message, Option, caution, listed
from mol_core.learning.progress import Progress
from mol_core.measures.evaluator import Evaluator
from mol_core.problem.preparing.earlier import Earlier, as_written
from mol_core.problem.recipe import SHEETS, TABLES, Recipe
from mol_core.problem.recipe_file import recipe_from
from mol_core.problem.sentence_names import OF_FOLDER, pinned
from mol_core.problem.values import one_or_many
from mol_core.record.joint_classes.estimator import EstimatorStore
from mol_core.record.ledger import DECISIONS, DRAWS
from mol_core.record.record import Record
from mol_core.study.learning import learned
from mol_core.study.loop import keeping
from mol_core.study.loop.merging import Merged, merged
from mol_core.study.loop.sheets import drawn_in
from mol_core.study.loop.succession import UNSEEN, Succession
from mol_core.tables import Source
from mol_core.tables.columns import ReadOptions

SHORTHANDS = {"target": (), "per": (), "per_class": False, "per_side": False}


def updated(
    old: Evaluator,
    recipe: Recipe | None,
    table: Source | None,
    key: Any,
    changes: dict[str, Any],
    progress: Progress | bool,
) -> tuple[Evaluator, Recipe]:
    """`recipe` is the old study's if it is still in memory, with its estimators and losses."""
    problem, archive = old.problem, old.record.archive
    given = {each.name: changes.pop(each.name, None) for each in fields(ReadOptions)}
    before = recipe or _stored_recipe(old, changes)
    if problem.sampled and changes.get("unlabeled") is None:
        raise InputError(
            f"This study holds only a sample of its {problem.pool_size:,} rows; give the table "
            f"with the unlabeled ones again, as {Option('unlabeled')}."
        )
    options, named = replace(before, **given).read_options, one_or_many(key or ())
    rows = (
        Merged(problem.table)
        if table is None
        else merged(problem, table, list(map(str, named)), options)
    )
    test = np.pad(problem.rows.test, (0, len(rows.frame) - len(problem.table)))
    tables = dict.fromkeys((*TABLES, *SHEETS)) | {"table": as_written(problem, rows.frame[~test])}
    tables["test"] = as_written(problem, rows.frame[test]) if test.any() else None
    replaced = (
        SHORTHANDS
        if changes.get("objectives")
        else {"objectives": ()}
        if changes.get("target")
        else {}
    )
    asked = replace(before, **tables | replaced | changes)
    # The new study may take the folder that the old one reads from.
    archive.detach()
    earlier = Earlier(problem, before, partial(drawn_in, archive.ledger[DRAWS]))
    store, asked = learned(asked, progress=progress, earlier=earlier)
    store.trust, new = old.store.trust, Evaluator(store)
    new.record.archive.parents = (*archive.parents, archive.id)
    new.record.archive.ledger = archive.ledger.copy()
    with old.solver.lock:
        old.solver.complete()
        keeping.hand_down(old, new)
    succession = Succession(old, new, rows)
    outcomes = tuple(own for name in archive.ledger[DECISIONS] for own in succession.outcomes(name))
    if succession.unseen:
        new.record.archive.put(UNSEEN, succession.unseen)
    notes = tuple(map(_message, [*rows.notes, *_notes(old.record, new.record)]))
    new.record.archive.put(
        PART, Update(rows.new, rows.labeled, rows.corrected, rows.known, notes, outcomes).stored()
    )
    return new, asked


def _message(note: str) -> Message:
    return note if isinstance(note, Message) else Message(note)


def _stored_recipe(old: Evaluator, changes: dict[str, Any]) -> Recipe:
    summary = old.record.summary
    recipe, revision = recipe_from(summary.recipe), summary.sentence_revision
    if (own := summary.own_teachers) and not changes.keys() & {"teacher", "objectives"}:
        raise InputError(
            f"This study was taught by a {own[0]}, which it does not store; update it from Python, "
            "and give that estimator again as `teacher=`."
        )
    if revision and not revision.startswith(OF_FOLDER):
        recipe = replace(recipe, sentence_model=pinned(str(recipe.sentence_model), revision))
    if isinstance(old.store, EstimatorStore) and "model" not in changes:
        recipe = replace(recipe, model=old.store.joint().template)
    return recipe


def _notes(old: Record, new: Record) -> Iterator[str]:
    if (before := old.summary.pool_size) > (now := new.summary.pool_size):
        yield caution(f"The pool had {before:,} rows, and now has {now:,}.")
    if added := [name for name in new.names if name not in old.names]:
        yield caution(
            f"There is a new objective, {listed(added)}. Of the kept decisions with weights, only "
            "those with equal ones give it any."
        )
