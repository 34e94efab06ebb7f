"""From a recipe's words to explicit objectives, with their losses and classes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from mol_core.errors import InputError, Option, listed
from mol_core.problem.limits import MAX_CLASSES, MAX_OBJECTIVES
from mol_core.problem.links import LINKS
from mol_core.problem.losses import Log, Loss, Square, loss_named
from mol_core.problem.objectives import SIDES, Objective, Value
from mol_core.problem.recipe import Recipe
from mol_core.problem.values import distinct, value_of
from mol_core.tables.columns import Column


def expand(
    recipe: Recipe, table: pd.DataFrame, columns: Mapping[str, Column], classes: Sequence[Value]
) -> tuple[Objective, ...]:
    """The objectives, each with its loss and its teacher filled in. A side's is its teacher's."""
    objectives = recipe.objectives or _from_shorthands(recipe, table, columns, classes)
    check_count(len(objectives))
    if twice := [name for name, n in Counter(o.name for o in objectives).items() if n > 1]:
        raise InputError(f"Two objectives are named {twice[0]!r}; give each its own name.")
    if recipe.min_weight * len(objectives) >= 1:
        raise InputError(
            f"{Option('min_weight')} leaves no room; use less than {1 / len(objectives):.3g}."
        )
    classified = {o.target for o in objectives if o.by_class or (o.loss and classifies(o.loss))}
    classified |= {name for name in recipe.targets if _holds_classes(table[name], columns[name])}
    classified -= set(recipe.sided)
    defaults = {name: Log() if name in classified else Square() for name in recipe.targets}
    teacher = None if isinstance(recipe.teacher, str) else recipe.teacher
    return tuple(
        replace(
            objective,
            loss=Square()
            if objective.side
            else loss_named(objective.loss or recipe.loss or defaults[objective.target]),
            teacher=teacher if objective.teacher is None else objective.teacher,
        )
        for objective in objectives
    )


def classifies(loss: str | Loss) -> bool:
    return LINKS[loss_named(loss).link].classifies


def check_count(count: int) -> None:
    if not 2 <= count <= MAX_OBJECTIVES:
        advice = "add another" if count < 2 else "list those that matter most in a recipe"
        raise InputError(
            f"A study has 2 to {MAX_OBJECTIVES} objectives, and this one has {count}; {advice}."
        )


def _holds_classes(cells: pd.Series, column: Column) -> bool:
    return column.kind != "number" or bool(cells.dropna().isin([0, 1]).all())


def _from_shorthands(
    recipe: Recipe, table: pd.DataFrame, columns: Mapping[str, Column], classes: Sequence[Value]
) -> tuple[Objective, ...]:
    per = recipe.per
    groups: list[tuple[Value, ...]] = [()]
    if per:
        found = table[list(per)].drop_duplicates().sort_values(list(per))
        named = [[value_of(cell, columns[name]) for cell in found[name]] for name in per]
        groups = list(zip(*named, strict=True))
        if len(groups) < 2:
            raise InputError(
                f"The column {listed(per)} has only one group, {listed(groups[0])}, which leaves "
                f"nothing to trade off; give {Option('per')} a column with two or more values."
            )
    each_class: Sequence[Value | None] = classes if recipe.per_class else [None]
    several, objectives = len(recipe.target) > 1, []
    each_side: Sequence[str | None] = SIDES if recipe.per_side else [None]
    for group, target, cls, side in product(groups, recipe.target, each_class, each_side):
        parts = (*group, target if several else None, cls, side and f"too {side}")
        name = "/".join(str(part) for part in parts if part is not None)
        rows = {column: [value] for column, value in zip(per, group, strict=True)}
        objectives.append(Objective(name, target, rows=rows or None, of_class=cls, side=side))
    return tuple(objectives)


def find_classes(
    targets: Sequence[str], table: pd.DataFrame, columns: Mapping[str, Column]
) -> tuple[Value, ...]:
    found = [distinct(table[name], columns[name]) for name in targets]
    for name, classes in zip(targets, found, strict=True):
        if len(classes) < 2:
            raise InputError(
                f"Every label of {name!r} is {listed(classes)}, so there is nothing to learn; add "
                "rows of another class."
            )
        if len(classes) > MAX_CLASSES:
            raise InputError(
                f"The target {name!r} has {len(classes):,} classes, and the limit is "
                f"{MAX_CLASSES}; merge rare classes, or use {Option('loss', 'square')} if it is a "
                "number."
            )
        if classes != found[0]:
            raise InputError(
                f"One model has one set of classes, but {targets[0]!r} has {listed(found[0])} and "
                f"{name!r} has {listed(classes)}; spell them the same way."
            )
    return tuple(found[0])


def check_losses(
    objectives: Sequence[Objective], table: pd.DataFrame, columns: Mapping[str, Column]
) -> tuple[Loss, ...]:
    losses = tuple(loss_named(objective.loss or "") for objective in objectives)
    for objective, loss in zip(objectives, losses, strict=True):
        target, kind = objective.target, columns[objective.target].kind
        if objective.side and kind == "text":
            raise InputError(
                f"{objective.name!r} needs a number, but {target!r} holds classes; use "
                f"{Option('per_class', True)}, or {Option('missing')} if its text is a placeholder."
            )
        if loss.link != "identity" and any(it.side for it in objectives):
            raise InputError(
                f"One model has one link, but a side needs the identity link and "
                f"{objective.name!r} ({loss.name} loss) the {loss.link} link; use the square loss."
            )
        if loss.link != losses[0].link:
            raise InputError(
                f"One model has one link, but {objectives[0].name!r} ({losses[0].name} loss) needs "
                f"the {losses[0].link} link and {objective.name!r} ({loss.name} loss) the "
                f"{loss.link} link; the nearest that works is one loss for both, such as "
                f"{losses[0].name!r}."
            )
        if kind == "date":
            raise InputError(
                f"The target {target!r} holds dates; predict a number of days instead."
            )
        if not classifies(loss) and (kind == "text" or objective.by_class):
            raise InputError(
                f"{objective.name!r} is about the classes of {target!r}, which the {loss.name} "
                "loss cannot judge; use the log loss."
            )
    return losses
