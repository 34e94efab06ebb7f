"""A target's labels as the user had them: their classes, their loss, and a -1 for no label."""

from collections.abc import Iterator
from contextlib import suppress

from mol_core.errors import InputError, Message, Option, listed
from mol_core.problem.limits import MAX_CLASS_CELLS, MAX_CLASSES
from mol_core.problem.losses import name_of
from mol_core.problem.objectives import Value
from mol_core.problem.preparing.pool import Pool
from mol_core.problem.preparing.second_tables import check_classes, title_of
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.problem.sought import sought_class
from mol_core.problem.values import cell_of, distinct, one_or_many

# A column of more whole numbers than this is rarely one of classes.
MOST_NUMBERED_CLASSES = 10
# More values than this may be identifiers or amounts. They are identifiers if more than this share
# of the labels is alone in its class.
PLAINLY_CLASSES = 50
MOST_ALONE = 0.5
# The types that a typed table may have a kind's classes in, as a categorical of numbers does.
OWN_TYPES = {"text": ({bool}, {int}, {float}), "number": ({str},), "boolean": ({str},)}


def find_classes(recipe: Recipe, pool: Pool) -> tuple[Value, ...]:
    """In the type that the main table has them in, if that names the same cells."""
    targets = [pool.columns[name] for name in recipe.targets]
    first = targets[0]
    if pool.added and pool.main.frame[first.name].nunique() > 1:
        check_classes(title_of(recipe, "unlabeled"), pool.added.frame, pool.main.frame, targets)
    found = [distinct(pool.whole.frame[column.name], column) for column in targets]
    for name, classes in zip(recipe.targets, found, strict=True):
        if len(classes) < 2:
            raise InputError(
                f"Every label of {name!r} is {listed(classes)}, so there is nothing to learn; add "
                "rows of another class."
            )
        if len(classes) > PLAINLY_CLASSES:
            _check_many(name, pool, classes)
        if classes != found[0]:
            raise InputError(
                f"One model has one set of classes, but {first.name!r} has {listed(found[0])} and "
                f"{name!r} has {listed(classes)}; spell them the same way."
            )
    cells = [cell_of(value, first) for value in found[0]]
    own = one_or_many(map(pool.main.written.get, cells))
    if set(map(type, own)) in OWN_TYPES.get(first.kind, ()):
        with suppress(InputError):
            if [cell_of(value, first) for value in own] == cells:
                return tuple(sorted(own))
    return tuple(found[0])


def _check_many(name: str, pool: Pool, classes: list[Value]) -> None:
    cells, count = pool.whole.frame[name], len(classes)
    alone, labels = (cells.value_counts() == 1).sum(), cells.count()
    number = f"use {Option('loss', 'square')} to predict it as a number"
    if any(isinstance(value, float) for value in classes):
        raise InputError(
            f"The target {name!r} has {count:,} different numbers with decimals, which are no "
            f"classes; {number}, or cut it into ranges."
        )
    # Codes and amounts look alike.
    instead = f", or {number}" if pool.columns[name].kind == "number" else ""
    if alone > MOST_ALONE * labels:
        raise InputError(
            f"Of the {labels:,} labels in {name!r}, {alone:,} occur only once, as identifiers do; "
            f"name a target whose classes repeat, or label more rows{instead}."
        )
    if count > MAX_CLASSES:
        raise InputError(
            f"The target {name!r} has {count:,} classes, and the limit is {MAX_CLASSES}; merge "
            f"rare classes{instead}."
        )
    if count * len(cells) > MAX_CLASS_CELLS:
        raise InputError(
            f"With the {count} classes of {name!r}, at most {MAX_CLASS_CELLS // count:,} rows fit "
            f"in memory, and there are {len(cells):,}; merge rare classes, or keep a sample of the "
            f"labeled rows and pass the rest with {Option('unlabeled')} and no target column."
        )


def on_class_types(recipe: Recipe, pool: Pool, classes: tuple[Value, ...]) -> Iterator[str]:
    """Classes such as intervals have a type that no exported model can predict."""
    column = pool.columns[recipe.targets[0]]
    if not classes or column.kind != "text":
        return
    types = set(map(type, one_or_many(map(pool.main.written.get, classes))))
    if types not in OWN_TYPES["text"] and not types <= {str, type(None)}:
        yield f"The classes of {column.name!r} are predicted as text, such as {classes[0]!r}."


def on_minus_one(recipe: Recipe, pool: Pool) -> Iterator[str]:
    """scikit-learn marks an unlabeled row with -1."""
    for name in recipe.targets:
        cells, column = pool.whole.frame[name], pool.columns[name]
        if column.kind not in ("number", "text"):
            continue
        marked = cells.isin([cell_of(-1, column), "-1.0"] if column.kind == "text" else [-1])
        others = cells[~marked].dropna()
        negative = others.str.match(r"-\d") if column.kind == "text" else others < 0
        if marked.sum() > 1 and others.nunique() > 1 and not negative.any():
            yield Message(
                f"{marked.sum():,} rows have -1 in {name!r}, which was learned as a label. If "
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
    if (sought := sought_class(problem)) is not None:
        said += f" The class sought is {listed([problem.classes[sought]])}."
    elif len(problem.classes) == 2:
        said += f" For recall, precision and costs, name one with {Option('positive')}."
    if recipe.loss or any(each.loss for each in recipe.objectives) or problem.classes:
        return Message(said)
    if problem.table[problem.targets[0]].nunique() > MOST_NUMBERED_CLASSES:
        return Message(said)
    return Message(f"{said} If they are classes, use {Option('loss', 'log')}.")
