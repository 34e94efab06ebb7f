"""Which columns the model sees, and which only its teachers."""

from collections.abc import Mapping

from mol_core.errors import InputError, Option, listed
from mol_core.problem.holding_out.periods import check_time
from mol_core.problem.recipe import Recipe
from mol_core.tables.columns import Column
from mol_core.tables.names import find
from mol_core.tables.usability import FREE_TEXT, VECTORS

Columns = tuple[Column, ...]


def assign(recipe: Recipe, columns: Mapping[str, Column]) -> tuple[Columns, Columns]:
    """The features, and the teacher-only columns."""
    _check_roles(recipe, columns)
    return _features(recipe, columns), _teacher_only(recipe, columns)


def _features(recipe: Recipe, columns: Mapping[str, Column]) -> Columns:
    left_out = {*recipe.targets, *recipe.ignore, *recipe.weight_columns, *recipe.teacher_only}
    left_out |= set(recipe.side_columns) - set(recipe.free_text)
    if not recipe.use_group:
        left_out |= set(recipe.group_columns)
    features = tuple(c for c in columns.values() if c.name not in left_out and not c.unusable)
    if (name := recipe.build_on) and (columns[name] not in features or columns[name].free_text):
        why = columns[name].unusable or "has another role in this study"
        raise InputError(
            f"The column {name!r} {why}, so no model can start from it; give "
            f"{Option('build_on')} a column of predictions."
        )
    if features:
        return features
    if texts := [column.name for column in columns.values() if column.unusable == FREE_TEXT]:
        raise InputError(
            f"No column is left to predict from, since {texts[0]!r} {FREE_TEXT}; to learn from "
            f"its words, add {Option('free_text', texts[0])}."
        )
    if recipe.teacher_only:
        raise InputError(
            f"No column is left for the model; name fewer with {Option('teacher_only')}."
        )
    raise InputError(
        f"No column is left to predict from; ignore fewer, or add {Option('use_group', True)}."
    )


def _teacher_only(recipe: Recipe, columns: Mapping[str, Column]) -> Columns:
    for name in recipe.teacher_only:
        if (why := columns[name].unusable) == FREE_TEXT:
            raise InputError(
                f"The column {name!r} {why}; add {Option('free_text', name)}, and the teachers "
                "read its words."
            )
        if why and why != VECTORS:
            raise InputError(
                f"The column {name!r} {why}, so no teacher could learn from it; drop "
                f"{Option('teacher_only', name)}."
            )
    return tuple(column for column in columns.values() if column.name in recipe.teacher_only)


def _check_roles(recipe: Recipe, columns: Mapping[str, Column]) -> None:
    if recipe.time and recipe.time in columns:
        check_time(columns[recipe.time], recipe.targets)
    if both := set(recipe.targets) & set(recipe.group_columns):
        raise InputError(
            f"{listed(both)} is a target, so it cannot also select rows; use "
            f"{Option('per_class', True)}, or give each objective one class."
        )
    for name in recipe.weight_columns:
        if columns[name].kind not in ("number", "boolean"):
            raise InputError(f"The row weights in {name!r} are not numbers; name another column.")
    taken = dict.fromkeys(recipe.targets, "a target")
    taken |= dict.fromkeys(recipe.ignore, f"left out by {Option('ignore')}")
    as_cells = dict.fromkeys((*recipe.group_columns, *recipe.baseline), "a group or a baseline")
    for name in recipe.text:
        as_cells[find(name, list(columns)) or name] = f"read by {Option('text')}"
    for key, roles in (("free_text", taken | as_cells), ("teacher_only", taken)):
        for name in getattr(recipe, key):
            if name in roles:
                raise InputError(
                    f"The column {name!r} is {roles[name]}, so it cannot also be "
                    f"{Option(key, name)}; drop one of the two."
                )
