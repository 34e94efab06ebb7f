"""The rows on which a page shows a measure for each objective, and their titles."""

import numpy as np

from mol_core.measures.definitions import Measure, measures_for
from mol_core.measures.groups import Group, objective_column, only_class
from mol_core.measures.quantity import Quantity
from mol_core.problem.objectives import Objective, Value
from mol_core.problem.problem import Problem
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


def populations(problem: Problem) -> list[Group]:
    """Each distinct set of rows and target, with all its classes and both its sides."""
    groups, positive = [], 1 if len(problem.classes) == 2 else None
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


def per_objective(problem: Problem, measure: Measure) -> tuple[Quantity, dict[int, str]]:
    """The quantity, and a title by the objective of each of its groups. There may be none.

    Classes and sides of the same rows share a measure such as precision or coverage.
    """
    titles = dict(enumerate(map(title_of, problem.objectives)))
    if measure.of_a_class and len(problem.classes) > 2:
        titles = {k: title for k, title in titles.items() if only_class(problem, k) is not None}
    elif measure.of_a_class or (problem.sided.any() and not measure.scored):
        titles = {group.objectives[0]: group.label for group in populations(problem)}
    names = tuple(problem.names[k] for k in titles)
    return Quantity(measure.key, rows=((objective_column(problem), names),)), titles


def measures_per_objective(problem: Problem) -> list[Measure]:
    """The brief ones that some objective has."""
    brief = measures_for(problem, brief=True)
    return [measure for measure in brief if per_objective(problem, measure)[1]]
