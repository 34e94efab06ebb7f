"""A study's own rows as the table of the next one. Each column keeps the meaning that it had."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.problem.values import cell_of, value_of
from mol_core.problem.weighting.weighting import Drawn
from mol_core.tables.cells.periods import unit_of
from mol_core.tables.columns import Column
from mol_core.tables.names import find
from mol_core.tables.usability import EMPTY, IGNORED


@dataclass(frozen=True, eq=False)
class Earlier:
    """`recipe` is the one that gave `problem`. `drawn` finds the labels that a sheet asked for."""

    problem: Problem
    recipe: Recipe
    drawn: Callable[[Problem], Drawn | None]

    def settled(self, recipe: Recipe) -> dict[str, Column]:
        """All but text that now has another role, and what has to become text."""
        found, names = {}, list(self.problem.columns)
        before, now = (
            [{find(name, names) for name in role} for role in _roles(each)]
            for each in (self.recipe, recipe)
        )
        for name, column in self.problem.columns.items():
            ignored, literal, *_ = roles = [name in role for role in now]
            if roles == [name in role for role in before]:
                found[name] = column
            elif column.kind != "text" and not literal:
                found[name] = replace(column, unusable=IGNORED if ignored else None)
        return {name: column for name, column in found.items() if column.unusable != EMPTY}


def _roles(recipe: Recipe) -> list[tuple[str, ...]]:
    return [recipe.ignore, (*recipe.text, *recipe.free_text), recipe.free_text, recipe.expected]


def as_written(problem: Problem, frame: pd.DataFrame) -> pd.DataFrame:
    """Clean rows, as a typed table that the gate and an export read back as they are."""
    written = frame.reset_index(drop=True)
    for name, column in problem.columns.items():
        if problem.classes and name in problem.targets:
            classes = {cell_of(value, column): value for value in problem.classes}
            cells = [classes.get(cell) for cell in written[name]]
            written[name] = pd.Series(cells, dtype=object)
        elif column.clock or unit_of(column.date_format):
            written[name] = written[name].map(partial(value_of, column=column), na_action="ignore")
    return written
