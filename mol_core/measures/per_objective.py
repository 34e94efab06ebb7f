"""The rows on which a page shows a measure for each objective, and their titles."""

from typing import Any, NamedTuple

import numpy as np

from mol_core.measures.definitions import REVIEW_RATE, Measure, measures_for
from mol_core.measures.groups import Group, needs_class, objective_column, only_class
from mol_core.measures.quantity import Quantity
from mol_core.problem.objectives import Objective, Value
from mol_core.problem.problem import Problem
from mol_core.problem.sought import classes_shown, sought_class
from mol_core.problem.values import one_or_many

VAGUE = ("yes", "no", "true", "false")


def title_of(objective: Objective) -> str:
    """The objective's name, with the column added where the name is a bare "0" or "yes"."""
    parts = _selection(objective)
    if objective.of_class is not None:
        parts.append((objective.target, objective.of_class))
    values = [value for _, value in parts]
    side = [f"too {objective.side}"] if objective.side else []
    bare = objective.name == "/".join(map(str, values + side))
    vague = bare and any(map(_is_vague, values))
    return ", ".join([_spelled(parts), *side]) if vague else objective.name


def _is_vague(value: Value) -> bool:
    return not isinstance(value, str) or len(value) == 1 or value.lower() in VAGUE


def _selection(objective: Objective) -> list[tuple[str, Value]]:
    rows = objective.rows or {}
    return [(column, value) for column, values in rows.items() for value in one_or_many(values)]


def _spelled(parts: list[tuple[str, Value]]) -> str:
    return ", ".join(f"{column} = {v}" if _is_vague(v) else str(v) for column, v in parts)


def populations(problem: Problem, positive: int | None = None) -> list[Group]:
    """Each distinct set of rows and target, with all its classes and both its sides.

    It goes by its objective for the class `positive`, if it has one.
    """
    groups = []
    for task in dict.fromkeys(problem.task_of):
        members = np.flatnonzero(problem.task_of == task).tolist()
        k = next((k for k in members if only_class(problem, k) == positive), members[0])
        objective = problem.objectives[k]
        title = title_of(objective)
        if len(members) > 1 or objective.of_class is not None:
            target = objective.target if len(problem.targets) > 1 else ""
            title = ", ".join(filter(None, [_spelled(_selection(objective)), target])) or "all rows"
        groups.append(Group(title, (k,), problem.task_weights[:, task] > 0))
    return groups


class Place(NamedTuple):
    """One number that is shown for an objective: the group `at` in the table of a quantity."""

    title: str
    objective: int
    quantity: Quantity
    at: int


def per_objective(problem: Problem, measure: Measure, positive: Any = None) -> list[Place]:
    """There may be none. `positive` is a decision's class.

    Classes and sides of the same rows share a measure such as precision or coverage. Where no
    class is sought, it is of both, and of more classes each objective's own.
    """

    def places(titles: dict[int, str], of_class: Value | None = None) -> list[Place]:
        rows = ((objective_column(problem), tuple(problem.names[k] for k in titles)),)
        quantity = Quantity(measure.key, rows=rows, of_class=of_class)
        return [Place(title, k, quantity, at) for at, (k, title) in enumerate(titles.items())]

    def shared(own: int | None = None) -> dict[int, str]:
        return {group.objectives[0]: group.label for group in populations(problem, own)}

    titles = dict(enumerate(map(title_of, problem.objectives)))
    if measure is REVIEW_RATE or measure.calibrated:
        return places(shared())
    if not measure.of_a_class:
        return places(shared() if problem.sided.any() and not measure.scored else titles)
    if len(problem.classes) > 2 and sought_class(problem, positive) is None:
        return places({k: titles[k] for k in titles if only_class(problem, k) is not None})
    shown = classes_shown(problem, positive)
    if not needs_class(problem, measure):
        return places(shared(shown[-1]))
    return [place for own in shown for place in places(shared(own), problem.classes[own])]


def measures_per_objective(
    problem: Problem, positive: Any = None, *, reviews: bool = False
) -> list[Measure]:
    """The brief ones that some objective has."""
    brief = measures_for(problem, brief=True, reviews=reviews)
    return [measure for measure in brief if per_objective(problem, measure, positive)]
