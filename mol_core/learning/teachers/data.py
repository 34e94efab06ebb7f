"""What a teacher learns from, and the candidates that it is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mol_core.problem.divergences import Divergence
from mol_core.problem.holding_out.splits import LATEST, ROWS_TO_TUNE_FORWARD, latest_units
from mol_core.problem.problem import Problem


@dataclass(frozen=True, eq=False)
class TeacherData:
    """The labeled rows of all tasks that share a target. A row of two tasks is here twice.

    encoded: (n, d). label: (n, C). task: (n,) from 0 to `tasks`.
    weight: (n,) with mean 1 in each task. unit: (n,) rows that must be held out together.
    latest: (n,) if rows are ordered in time, the last ones. They are one unit, and they alone
        judge a candidate, since only they are predicted from earlier rows.
    """

    encoded: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    unit: np.ndarray
    task: np.ndarray
    tasks: int
    loss: Divergence
    latest: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.label)

    def take(self, which: np.ndarray) -> "TeacherData":
        arrays: tuple[str, ...] = ("encoded", "label", "weight", "unit", "task")
        arrays += () if self.latest is None else ("latest",)
        return replace(self, **{name: getattr(self, name)[which] for name in arrays})

    @property
    def mean(self) -> np.ndarray:
        """(1, C) the mean label, kept off the edge where a link is infinite."""
        return self.loss.link.average(self.weight @ self.label, self.weight.sum())[None]

    def risk(self, raw: np.ndarray) -> float:
        return float(np.average(self.loss.value(self.label, raw), weights=self.weight))

    def held_out_risk(self, raw: np.ndarray) -> float:
        judges = self.latest if self.latest is not None and self.latest.any() else 1
        return float(np.average(self.loss.value(self.label, raw), weights=self.weight * judges))

    def some_units(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        """(n,) true on about this many rows, in whole units and sparing small tasks."""
        if len(self) <= rows:
            return np.ones(len(self), dtype=bool)
        _, first, unit = np.unique(self.unit, return_index=True, return_inverse=True)
        counts = np.bincount(self.task)[self.task[first]]
        chance = np.maximum(rows / len(self), rows / (4 * self.tasks * counts))
        draw = rng.permutation(len(first)) / len(first)
        drawn = np.asarray((draw < chance)[unit])
        if self.latest is None:
            return drawn
        return np.where(self.latest, rng.random(len(self)) < chance[unit], drawn)


def teacher_data(
    problem: Problem, encoded: np.ndarray, training: np.ndarray, tasks: Sequence[int]
) -> tuple[np.ndarray, TeacherData]:
    """The labeled `training` rows of these tasks of one target: their positions, and their data."""
    first = problem.tasks[tasks[0]]
    weights = problem.task_weights[:, tasks].T * (training & problem.labeled(first.target))
    task, rows = np.nonzero(weights)
    weight = np.concatenate([own[own > 0] / own[own > 0].mean() for own in weights])
    unit, latest = problem.rows.unit[rows], None
    if problem.time and len(unit) >= ROWS_TO_TUNE_FORWARD:
        latest = latest_units(unit, task, LATEST)
        unit = np.where(latest, unit.max(), unit)
    label = problem.labels[first.target][rows]
    return rows, TeacherData(
        encoded[rows], label, weight, unit, task, len(tasks), first.loss, latest
    )


#: (n, d) encoded rows and the (n,) tasks that they are asked about, to (n, C) raw predictions.
Predict = Callable[[np.ndarray, np.ndarray], np.ndarray]


class BaseLearner(NamedTuple):
    """A candidate teacher, and its (n, C) held-out raw predictions on the `TeacherData`."""

    name: str
    predict: Predict
    held_out: np.ndarray


def with_tasks(encoded: np.ndarray, task: np.ndarray, tasks: int) -> np.ndarray:
    """Append an indicator per task, if there are several."""
    if tasks == 1:
        return encoded
    return np.hstack([encoded, np.eye(tasks, dtype=encoded.dtype)[task]])
