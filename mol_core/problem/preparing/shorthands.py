"""From a recipe's words to explicit objectives, with their losses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from mol_core.errors import InputError, Option, listed
from mol_core.problem.limits import MAX_OBJECTIVES
from mol_core.problem.losses import Log, Loss, Square, loss_named
from mol_core.problem.objectives import SIDES, Objective, Value
from mol_core.problem.preparing.labels import find_classes
from mol_core.problem.preparing.pool import Pool
from mol_core.problem.recipe import Recipe
from mol_core.problem.values import value_of
from mol_core.tables.columns import Column


def expand(recipe: Recipe, pool: Pool) -> tuple[tuple[Objective, ...], tuple[Loss, ...]]:
    """The objectives, each with its loss and its teacher filled in, and those losses."""
    # Nothing says yet what an error in a number costs, and its two sides leave that open.
    open_loss = recipe.target_alone and recipe.loss is None and isinstance(recipe.model, str)
    if open_loss and not _holds_classes(recipe.target[0], pool):
        recipe = replace(recipe, per_side=True)
    objectives = recipe.objectives or _from_shorthands(recipe, pool)
    check_count(len(objectives), per_class=recipe.per_class)
    if twice := [name for name, n in Counter(o.name for o in objectives).items() if n > 1]:
        raise InputError(f"Two objectives are named {twice[0]!r}; give each its own name.")
    if recipe.min_weight * len(objectives) >= 1:
        raise InputError(
            f"{Option('min_weight')} leaves no room; use less than {1 / len(objectives):.3g}."
        )
    classified = {o.target for o in objectives if o.by_class}
    classified |= {o.target for o in objectives if o.loss and loss_named(o.loss).classifies}
    classified |= {name for name in recipe.targets if _holds_classes(name, pool)}
    classified -= set(recipe.sided)
    defaults = {name: Log() if name in classified else Square() for name in recipe.targets}
    losses = tuple(
        loss_named(o.asked_loss or recipe.loss or defaults[o.target]) for o in objectives
    )
    _check_losses(objectives, losses, pool.columns)
    teacher = None if isinstance(recipe.teacher, str) else recipe.teacher
    filled = (
        replace(o, loss=loss, teacher=teacher if o.teacher is None else o.teacher)
        for o, loss in zip(objectives, losses, strict=True)
    )
    return tuple(filled), losses


def check_count(count: int, *, per_class: bool = False) -> None:
    if count > MAX_OBJECTIVES:
        advice = "list those that matter most in a recipe"
        if per_class:
            advice = f"drop {Option('per_class', True)} and set rules on classes, or {advice}"
        raise InputError(
            f"A study has up to {MAX_OBJECTIVES} objectives, and this one has {count}; {advice}."
        )


def _holds_classes(target: str, pool: Pool) -> bool:
    cells = pool.whole.frame[target]
    return pool.columns[target].kind != "number" or bool(cells.dropna().isin([0, 1]).all())


def _from_shorthands(recipe: Recipe, pool: Pool) -> tuple[Objective, ...]:
    each_class = find_classes(recipe, pool) if recipe.per_class else (None,)
    each_side = SIDES if recipe.per_side else (None,)
    per = recipe.per
    groups: list[tuple[Value, ...]] = [()]
    if per:
        found = pool.whole.frame[list(per)].drop_duplicates().sort_values(list(per))
        named = [[value_of(cell, pool.columns[name]) for cell in found[name]] for name in per]
        groups = list(zip(*named, strict=True))
        if len(groups) < 2:
            raise InputError(
                f"The column {listed(per)} has only one group, {listed(groups[0])}, which leaves "
                f"nothing to trade off; give {Option('per')} a column with two or more values, or "
                "drop it."
            )
    several, objectives = len(recipe.target) > 1, []
    for group, target, cls, side in product(groups, recipe.target, each_class, each_side):
        parts = (*group, target if several else None, cls, side and f"too {side}")
        name = "/".join(str(part) for part in parts if part is not None) or target
        rows = {column: [value] for column, value in zip(per, group, strict=True)}
        objectives.append(Objective(name, target, rows=rows or None, of_class=cls, side=side))
    return tuple(objectives)


def _check_losses(
    objectives: Sequence[Objective], losses: Sequence[Loss], columns: Mapping[str, Column]
) -> None:
    for objective, loss in zip(objectives, losses, strict=True):
        target, kind = objective.target, columns[objective.target].kind
        if objective.side and kind == "text":
            raise InputError(
                f"{objective.name!r} needs a number, but {target!r} holds classes; use "
                f"{Option('per_class', True)}, or {Option('missing')} if its text is a placeholder."
            )
        if loss.link != "identity" and any(other.side for other in objectives):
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
        if not loss.classifies and (kind == "text" or objective.by_class):
            raise InputError(
                f"{objective.name!r} is about the classes of {target!r}, which the {loss.name} "
                "loss cannot judge; use the log loss."
            )
