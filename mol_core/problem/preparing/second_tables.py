"""The unlabeled table and the test table: opening them, and holding them against the first."""

import filecmp
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mol_core.errors import InputError, Option, listed
from mol_core.problem.objectives import Objective
from mol_core.problem.preparing.pool import Scan
from mol_core.problem.preparing.shorthands import classifies
from mol_core.problem.recipe import Recipe
from mol_core.problem.values import distinct, matching
from mol_core.tables import Source, Table, open_like
from mol_core.tables.cells.arrow_types import shortened
from mol_core.tables.columns import Column
from mol_core.tables.names import fold
from mol_core.tables.reading.raw import Second

# More rows than this, beyond those that chance explains, with new categories are worth a word.
NEW_SHARE = 0.1


def title_of(recipe: Recipe, role: str) -> str:
    source = getattr(recipe, role)
    return f"the {role} table" + (
        "" if source is None or _is_frame(source) else f" {Path(source).name!r}"
    )


def open_second(recipe: Recipe, role: str, first: Table, needed: set[str]) -> Table:
    """`role` is "unlabeled" or "test". Only the `needed` columns must be there."""
    source, option = getattr(recipe, role), f"{role}_sheet"
    training = first.sheet and ("train" in fold(first.sheet) or _same_file(recipe.table, source))
    second = Second(title_of(recipe, role), option, first.sheet if training else None, recipe.sheet)
    return open_like(
        source,
        first.columns,
        replace(recipe.read_options, sheet=getattr(recipe, option)),
        optional=[column.name for column in first.columns if column.name not in needed],
        targets=recipe.target_options(),
        second=second,
    )


def _is_frame(source: Source) -> bool:
    return isinstance(source, pd.DataFrame)


def _same_file(first: Source, second: Source) -> bool:
    """By content, because each upload is a copy."""
    return not _is_frame(second) and Path(second).exists() and filecmp.cmp(first, second, False)


def on_unlabeled(
    recipe: Recipe, added: Scan, known: pd.DataFrame, features: Sequence[Column]
) -> Iterator[str]:
    title = title_of(recipe, "unlabeled")
    if added.labeled:
        yield (
            f"In {title}, {added.labeled:,} rows have a label in {listed(recipe.targets)}, and are "
            "learned from like any labeled row. If those are no true labels, remove the column."
        )
    yield from _new_categories(title, added.frame, known, features)


def test_rows(
    recipe: Recipe,
    test: Table,
    known: pd.DataFrame,
    objectives: Sequence[Objective],
    features: Sequence[Column],
) -> tuple[pd.DataFrame, list[str]]:
    """The test table's labeled rows, and what there is to say about them."""
    title, frame, notices = title_of(recipe, "test"), test.frame(), list(test.notices)
    columns = {column.name: column for column in test.columns}
    rows = frame.dropna(subset=list(recipe.targets), how="all")
    if rows.empty:
        raise InputError(f"No row of {title} has a label; label some, or drop {Option('test')}.")
    if count := len(frame) - len(rows):
        notices.append(
            f"In {title}, {count:,} of {len(frame):,} rows have no label and were left out."
        )
    inside = np.any([matching(rows, each.rows, columns) for each in objectives], axis=0)
    if count := int((~inside).sum()):
        groups = " and ".join(
            f"{name!r} is {listed(distinct(rows[name][~inside], columns[name])) or 'empty'}"
            for name in recipe.group_columns
        )
        notices.append(
            f"In {title}, {count:,} of {len(frame):,} rows belong to no objective and were left "
            f"out: their {groups}."
        )
    if classifies(objectives[0].loss or ""):
        check_classes(title, rows[inside], known, [columns[name] for name in recipe.targets])
    notices += _new_categories(title, rows[inside], known, features)
    return rows, notices


def check_classes(
    title: str, rows: pd.DataFrame, known: pd.DataFrame, targets: Sequence[Column]
) -> None:
    """A class that only a second table has is nearly always another spelling."""
    for column in targets:
        classes = distinct(known[column.name], column)
        if new := [it for it in distinct(rows[column.name], column) if it not in classes]:
            raise InputError(
                f"The labels in {title} include {listed(new)}, but the classes of {column.name!r} "
                f"in training are {listed(classes)}. Spell them the same way, or move some rows "
                "of each class to the main table."
            )


def _new_categories(
    title: str, rows: pd.DataFrame, known: pd.DataFrame, features: Sequence[Column]
) -> Iterator[str]:
    for name in (
        column.name for column in features if column.kind == "text" and not column.free_text
    ):
        counts, cells = known[name].value_counts(), rows[name].dropna()
        new = cells[~cells.isin(counts.index)]
        if new.empty or counts.empty:
            continue
        # Good and Turing: a fresh row is new about as often as a known row is the only of its kind.
        expected = (counts == 1).sum() / counts.sum()
        folded = set(map(fold, counts.index))
        respelled = [cell for cell in new.unique() if fold(cell) in folded]
        if respelled or len(new) / len(cells) > 1.5 * expected + NEW_SHARE:
            yield (
                f"In {title}, {len(new):,} of {len(rows):,} rows have a {name!r} that the main "
                f"table lacks, such as {shortened([*respelled, new.iloc[0]][0])!r}. Check that "
                "both spell it the same way."
            )
