"""What a measure is about: an objective, or the cases in which one class is to be found."""

from dataclasses import dataclass

import numpy as np

from mol_core.measures.intervals import Cases
from mol_core.problem.links import per_class
from mol_core.problem.objectives import Objective, Value
from mol_core.problem.values import one_or_many
from mol_core.study.storage.record import Record

VAGUE = ("yes", "no", "true", "false")


@dataclass(frozen=True, eq=False)
class Subject:
    """`rows` (n,) are positions among the judged rows, and `label` their number or class index.

    `objective` is the one that it belongs to, and `sought` the index of the class to be found.
    """

    title: str
    objective: int
    rows: np.ndarray
    label: np.ndarray
    cases: Cases
    sought: int | None = None


def title_of(objective: Objective) -> str:
    """The objective's name, with the column added where the name is a bare "0" or "yes"."""
    parts = _selection(objective)
    if objective.of_class is not None:
        parts.append((objective.target, objective.of_class))
    values = [value for _, value in parts]
    bare = objective.name == "/".join(map(str, values))
    return _spelled(parts) if bare and any(map(_is_vague, values)) else objective.name


def _is_vague(value: Value) -> bool:
    return not isinstance(value, str) or len(value) == 1 or value.lower() in VAGUE


def _selection(objective: Objective) -> list[tuple[str, Value]]:
    rows = objective.rows or {}
    return [(column, value) for column, values in rows.items() for value in one_or_many(values)]


def _spelled(parts: list[tuple[str, Value]]) -> str:
    return ", ".join(f"{column} = {v}" if _is_vague(v) else str(v) for column, v in parts)


def sought_class(record: Record, k: int) -> int | None:
    """The one class that objective k judges, if it judges only one."""
    if record.objectives[k].of_class is None:
        return None
    return int(np.argmax(np.asarray(record.problem.costs(k))))


def _subject(record: Record, title: str, k: int, *, by_class: bool, sought: int | None) -> Subject:
    problem, judged = record.problem, record.judged
    weight = problem.label_weights(k, problem.rows.fold >= 0, by_class=by_class)[judged.rows]
    rows = np.flatnonzero(weight)
    labels = judged.labels[rows, k]
    label = per_class(labels).argmax(axis=1) if problem.classes else labels[:, 0]
    cases = Cases(weight[rows], problem.rows.unit[judged.rows[rows]])
    return Subject(title, k, rows, label, cases, sought)


def objective_subjects(record: Record) -> list[Subject]:
    return [
        _subject(record, title_of(objective), k, by_class=True, sought=sought_class(record, k))
        for k, objective in enumerate(record.objectives)
    ]


def populations(record: Record) -> list[Subject]:
    """Each distinct set of rows and target, with all its classes. Of two, the second is sought."""
    problem, subjects = record.problem, []
    targets = {objective.target for objective in record.objectives}
    sought = 1 if len(problem.classes) == 2 else None
    for task in dict.fromkeys(problem.task_of):
        members = np.flatnonzero(problem.task_of == task).tolist()
        k = next((k for k in members if sought_class(record, k) == sought), members[0])
        objective = record.objectives[k]
        title = title_of(objective)
        if len(members) > 1 or objective.of_class is not None:
            words = [_spelled(_selection(objective)), objective.target * (len(targets) > 1)]
            title = ", ".join(filter(None, words)) or "all rows"
        subjects.append(_subject(record, title, k, by_class=False, sought=sought))
    return subjects


def searches(record: Record) -> list[Subject]:
    """What recall and precision are about. Of many classes, each that has an objective."""
    if len(record.problem.classes) == 2:
        return populations(record)
    return [
        _subject(record, title_of(objective), k, by_class=False, sought=sought_class(record, k))
        for k, objective in enumerate(record.objectives)
        if objective.of_class is not None
    ]
