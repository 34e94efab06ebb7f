"""A target's labels as the user had them: their type, their loss, and a -1 that may mean none."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from mol_core.errors import InputError, Message, Option, listed
from mol_core.problem.losses import name_of
from mol_core.problem.objectives import Value
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.problem.values import cell_of, one_or_many
from mol_core.tables import Table
from mol_core.tables.columns import Column

# A column of more whole numbers than this is rarely one of classes.
MOST_NUMBERED_CLASSES = 10
OWN_TYPES: dict[str, set[type]] = {"text": {bool, int, float}, "number": {str}, "boolean": {str}}


def as_given(
    table: Table, column: Column, classes: tuple[Value, ...], notices: list[str]
) -> tuple[Value, ...]:
    """The classes in the type that a typed table has them in. `notices` is told where they cannot.

    They differ for a categorical of numbers, and for strings that read as numbers or booleans.
    """
    cells = [cell_of(value, column) for value in classes]
    given = _first_written(table, column, len(cells)) if table.typed else {}
    own = one_or_many(given.get(cell) for cell in cells)
    types = set(map(type, own))
    if len(types) == 1 and types <= OWN_TYPES[column.kind]:
        with suppress(InputError):
            if [cell_of(value, column) for value in own] == cells:
                return tuple(sorted(own))
    elif column.kind == "text" and not types <= {str, type(None)}:
        notices.append(
            f"The classes of {column.name!r} are predicted as text, such as {cells[0]!r}."
        )
    return classes


def _first_written(table: Table, column: Column, count: int) -> dict[object, object]:
    """Clean cell -> the cell as written, until there are `count` of them."""
    given: dict[object, object] = {}
    for partition in (it.only([column.name]) for it in table.partitions):
        for chunk in partition.piece.read([column.name]):
            cells = partition.cleaned(chunk)[column.name].dropna().drop_duplicates()
            given = {cell: chunk[column.name].iloc[at] for at, cell in cells.items()} | given
            if len(given) >= count:
                return given
    return given


def unlabeled_marks(cells: pd.Series, column: Column) -> Iterator[str]:
    """scikit-learn marks an unlabeled row with -1."""
    if column.kind not in ("number", "text"):
        return
    marked = cells.isin([cell_of(-1, column), "-1.0"] if column.kind == "text" else [-1])
    others = cells[~marked].dropna()
    negative = others.str.match(r"-\d") if column.kind == "text" else others < 0
    if marked.sum() > 1 and others.nunique() > 1 and not negative.any():
        yield Message(
            f"{marked.sum():,} rows have -1 in {column.name!r}, which was learned as a label. If "
            f"it marks unlabeled rows, say so with {Option('missing_target', '-1')}."
        )


def chosen_losses(problem: Problem, recipe: Recipe) -> Message:
    """What the labels were taken for, and how to say otherwise if that was left open."""
    if problem.sided.all():
        return Message(
            f"The labels in {listed(problem.targets)} are numbers. The risks are the mean excess "
            "and the mean shortfall, in their units."
        )
    losses = " and ".join(dict.fromkeys(map(name_of, problem.loss_of)))
    what = f"the classes {listed(problem.classes)}" if problem.classes else "numbers"
    said = f"The labels in {listed(problem.targets)} are {what}, under the {losses} loss."
    if recipe.loss or any(each.loss for each in recipe.objectives) or problem.classes:
        return Message(said)
    if problem.table[problem.targets[0]].nunique() > MOST_NUMBERED_CLASSES:
        return Message(said)
    return Message(f"{said} If they are classes, use {Option('loss', 'log')}.")
