"""Check the directions that a recipe asks for, and settle the order of their categories."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from mol_core.errors import InputError, Option, listed
from mol_core.problem.directions import SIGNS, Direction, directions_in, spelled_entry
from mol_core.problem.limits import MANY_CLASSES, MAX_CATEGORIES
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.problem.recipe_file import plain_data
from mol_core.problem.sought import CONVENTIONAL, sought_class
from mol_core.problem.values import cell_among

# An example of an order names so many categories.
SHOWN = 6


def with_orders(recipe: Recipe, problem: Problem) -> Recipe:
    """With each order written out, so that every later fit of it has the same."""
    if not (asked := directions_in(plain_data(recipe), problem.columns)):
        return recipe
    first, names = Option(asked[0].key), [direction.column for direction in asked]
    if not isinstance(recipe.model, str):
        raise InputError(
            f"Only a built-in model can be held to {first}; pass the estimator as "
            f"{Option('teacher')}, or drop it."
        )
    if len(problem.classes) > MANY_CLASSES:
        raise InputError(
            f"A direction holds among at most {MANY_CLASSES} classes; merge some, or drop {first}."
        )
    if problem.classes and sought_class(problem) is None:
        raise InputError(
            f"Say which class's score {first} is about, as in "
            f"{Option('positive', str(problem.classes[-1]))}; the classes are "
            f"{listed(problem.classes)}."
        )
    if twice := {name for name in names if names.count(name) > 1}:
        raise InputError(f"{listed(twice)} has two directions; drop one of them.")
    entries: dict[str, Any] = {key: [] for key in SIGNS}
    for direction in asked:
        order = _order(recipe, problem, direction)
        entries[direction.key].append(spelled_entry(direction.column, order))
    return replace(recipe, **entries)


def _order(recipe: Recipe, problem: Problem, direction: Direction) -> list[str]:
    key, name, order = direction
    column = problem.columns[name]
    if column not in problem.features or column.free_text:
        why = column.unusable or (
            "is free text" if column.free_text else "is hidden from the model"
        )
        seen = f", or add {Option('use_group', True)}" * (name in recipe.group_columns)
        raise InputError(
            f"The column {name!r} {why}, so it can have no direction; drop "
            f"{Option(key, name)}{seen}."
        )
    if not column.categorical:
        if order:
            raise InputError(
                f"The column {name!r} holds {column.kind}s, which have an order of their own; give "
                f"{Option(key, name)}."
            )
        return []
    cells = sorted(problem.table[name].dropna().unique())
    if len(cells) > MAX_CATEGORIES:
        raise InputError(
            f"{name!r} has over {MAX_CATEGORIES} categories, which is too many to order; turn it "
            f"into numbers, or drop {Option(key, name)}."
        )
    given = order or _declared(recipe.table, name) or _evident(cells)
    found = [cell_among(value, cells, column) for value in given]
    if not found:
        example = Option(key, spelled_entry(name, cells[:SHOWN]))
        raise InputError(
            f"The categories of {name!r} have no order. List all {len(cells)}, and put them in "
            f"order from the lowest up, as in {example}."
        )
    if lacking := [cell for cell in cells if cell not in found]:
        raise InputError(
            f"The order of {name!r} in {Option(key)} lacks {listed(lacking)}; give each category "
            f"its place, or name one that means no value with {Option('missing')}."
        )
    if twice := {cell for cell in found if found.count(cell) > 1}:
        raise InputError(f"The order of {name!r} has {listed(twice)} twice; give each one place.")
    return found


def _declared(table: Any, name: str) -> list[Any]:
    """The order of pandas' categories, which a Parquet file keeps too."""
    with suppress(AttributeError, KeyError, OSError, TypeError, ValueError):
        frame = table if isinstance(table, pd.DataFrame) else pd.read_parquet(table, columns=[name])
        if frame[name].cat.ordered:
            return list(frame[name].cat.categories)
    return []


def _evident(cells: list[str]) -> list[str]:
    """Of numbers, or of a pair such as no and yes."""
    for high, low in CONVENTIONAL:
        if {cell.casefold() for cell in cells} == {high, low}:
            return sorted(cells, key=lambda cell: cell.casefold() == high)
    numbers = pd.to_numeric(pd.Series(cells, cells), "coerce")
    return list(numbers.sort_values().index) if numbers.notna().all() else []
