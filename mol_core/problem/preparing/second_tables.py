"""The unlabeled table and the test table: opening them, and holding them against the first."""

import filecmp
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from mol_core.errors import InputError, Option, listed
from mol_core.problem.losses import loss_named
from mol_core.problem.objectives import Objective
from mol_core.problem.preparing.pool import Pool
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
    name = "" if isinstance(source, pd.DataFrame) else f" {Path(source).name!r}"
    return f"the {role} table{name}"


def open_second(
    recipe: Recipe, role: str, first: Table, features: Sequence[Column]
) -> Table | None:
    """`role` is "unlabeled" or "test". The table may lack the columns that its role can spare."""
    source, option = getattr(recipe, role), f"{role}_sheet"
    if source is None:
        return None
    needed = {*recipe.group_columns, *recipe.weight_columns, *(column.name for column in features)}
    if role == "test":
        needed.update(recipe.targets)
    training = first.sheet and ("train" in fold(first.sheet) or _same_file(recipe.table, source))
    second = Second(title_of(recipe, role), option, first.sheet if training else None, recipe.sheet)
    return open_like(
        source,
        first.columns,
        replace(recipe.read_options, sheet=getattr(recipe, option)),
        optional=[name for name in first.by_name if name not in needed],
        targets=recipe.target_options(),
        second=second,
    )


def _same_file(first: Source, second: Source) -> bool:
    """By content, because each upload is a copy."""
    if not (isinstance(first, str | PathLike) and isinstance(second, str | PathLike)):
        return False
    return Path(second).exists() and filecmp.cmp(first, second, shallow=False)


def on_unlabeled(recipe: Recipe, pool: Pool, features: Sequence[Column]) -> Iterator[str]:
    if pool.added is None:
        return
    title, added = title_of(recipe, "unlabeled"), pool.added
    if added.labeled:
        yield (
            f"In {title}, {added.labeled:,} rows have a label in {listed(recipe.targets)}, and are "
            "learned from like any labeled row. If those are no true labels, remove the column."
        )
    yield from _new_categories(title, added.frame, pool.main.frame, features)


def with_test_rows(
    recipe: Recipe,
    test: Table,
    known: pd.DataFrame,
    objectives: Sequence[Objective],
    features: Sequence[Column],
    notices: list[str],
) -> pd.DataFrame:
    """The `known` rows, and below them the test table's labeled ones."""
    title, frame, columns = test.title, test.frame(known), test.by_name
    notices += test.notices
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
    if loss_named(objectives[0].loss or "").classifies:
        check_classes(title, rows[inside], known, [columns[name] for name in recipe.targets])
    notices += _new_categories(title, rows[inside], known, features)
    return pd.concat([known, rows], ignore_index=True)


def check_classes(
    title: str, rows: pd.DataFrame, known: pd.DataFrame, targets: Sequence[Column]
) -> None:
    """A class that only a second table has is nearly always another spelling."""
    for column in targets:
        classes = distinct(known[column.name], column)
        if new := [label for label in distinct(rows[column.name], column) if label not in classes]:
            raise InputError(
                f"The labels in {title} include {listed(new)}, but the classes of {column.name!r} "
                f"in training are {listed(classes)}. Spell them the same way, or move some rows "
                "of each class to the main table."
            )


def _new_categories(
    title: str, rows: pd.DataFrame, known: pd.DataFrame, features: Sequence[Column]
) -> Iterator[str]:
    for name in (column.name for column in features if column.categorical):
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
