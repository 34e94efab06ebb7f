"""What a measure is about: an objective, or the cases in which one class is to be found."""

from dataclasses import dataclass

import numpy as np

from mol_core.learning.distributions import Distributions
from mol_core.learning.measuring.held_out import HeldOutRows
from mol_core.measures.intervals import Cases
from mol_core.problem.links import per_class
from mol_core.problem.objectives import Objective, Value
from mol_core.problem.problem import Problem
from mol_core.problem.values import one_or_many

VAGUE = ("yes", "no", "true", "false")


@dataclass(frozen=True, eq=False)
class Forecast:
    """Each row's distribution of a number, which is at most `highest`."""

    distributions: Distributions
    highest: float

    def expected(self, predicted: np.ndarray) -> list[np.ndarray]:
        """The excess, the shortfall and the chance to be covered, of (n, M) predictions."""
        error = predicted - self.distributions.mean[:, None]
        excess, covered = self.distributions.expected(np.arange(len(error)), error)
        return [excess, excess - error, np.where(predicted >= self.highest, 1.0, covered)]


@dataclass(frozen=True, eq=False)
class Subject:
    """`rows` (n,) are positions among the held-out rows, and `label` their number or class index.

    `objective` is the one that it belongs to. `positive_class` is an index too. For an estimate,
    the rows are the pool's, and a classifier's `label` is (n, classes) chances; a number may
    have a `forecast`.
    """

    title: str
    objective: int
    rows: np.ndarray
    label: np.ndarray
    cases: Cases
    positive_class: int | None = None
    forecast: Forecast | None = None

    def is_class(self, index: np.ndarray) -> np.ndarray:
        """Whether, or how likely, each row is of the classes at `index`: (n, M) or (1, 1)."""
        if self.label.ndim == 1:
            return np.asarray(self.label[:, None] == index)
        return np.take_along_axis(self.label, index.astype(np.intp), axis=1)


def title_of(objective: Objective) -> str:
    """The objective's name, with the column added where the name is a bare "0" or "yes"."""
    parts = _selection(objective)
    if objective.of_class is not None:
        parts.append((objective.target, objective.of_class))
    values = [value for _, value in parts]
    side = [f"too {objective.side}"] * bool(objective.side)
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


def only_class(problem: Problem, k: int) -> int | None:
    """The one class that objective k is about, if it is about only one."""
    if problem.objectives[k].of_class is None:
        return None
    return int(np.argmax(np.asarray(problem.costs(k))))


def _subject(
    held_out: HeldOutRows, title: str, k: int, positive: int | None, weight: np.ndarray
) -> Subject:
    problem, rows = held_out.problem, np.flatnonzero(weight)
    labels = held_out.labels[rows, k]
    label = per_class(labels).argmax(axis=1) if problem.classes else labels[:, 0]
    return Subject(
        title, k, rows, label, Cases(weight[rows], problem.rows.unit[held_out.rows[rows]]), positive
    )


def _all_classes(held_out: HeldOutRows, k: int) -> np.ndarray:
    """(n,) weights of objective k's rows, whatever their class."""
    return held_out.problem.label_weights(k, held_out.mask, by_class=False)[held_out.rows]


def everyone(held_out: HeldOutRows, target: str, positive_class: int | None = None) -> Subject:
    """All held-out rows with a label in `target`, whichever objective they belong to."""
    own = [
        k for k, objective in enumerate(held_out.problem.objectives) if objective.target == target
    ]
    weight = np.max([_all_classes(held_out, k) for k in own], axis=0)
    return _subject(held_out, "All rows", own[0], positive_class, weight)


def objective_subjects(held_out: HeldOutRows) -> list[Subject]:
    return [
        _subject(held_out, title_of(it), k, only_class(held_out.problem, k), held_out.weights[:, k])
        for k, it in enumerate(held_out.problem.objectives)
    ]


def populations(held_out: HeldOutRows) -> list[Subject]:
    """Each distinct set of rows and target, with all its classes. The second of two is positive."""
    problem, subjects = held_out.problem, []
    positive = 1 if len(problem.classes) == 2 else None
    for task in dict.fromkeys(problem.task_of):
        members = np.flatnonzero(problem.task_of == task).tolist()
        k = next((k for k in members if only_class(problem, k) == positive), members[0])
        objective = problem.objectives[k]
        title = title_of(objective)
        if len(members) > 1 or objective.of_class is not None:
            words = [_spelled(_selection(objective)), objective.target * (len(problem.targets) > 1)]
            title = ", ".join(filter(None, words)) or "all rows"
        subjects.append(_subject(held_out, title, k, positive, _all_classes(held_out, k)))
    return subjects


def detection_subjects(held_out: HeldOutRows) -> list[Subject]:
    """What recall and precision are about. Of many classes, each that has an objective."""
    problem = held_out.problem
    if len(problem.classes) == 2:
        return populations(held_out)
    return [
        _subject(held_out, title_of(it), k, only_class(problem, k), _all_classes(held_out, k))
        for k, it in enumerate(problem.objectives)
        if it.of_class is not None
    ]
