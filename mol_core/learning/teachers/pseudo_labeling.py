"""One teacher per task, and step 2: their pseudo-labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mol_core.learning.features.encoding import Encoder
from mol_core.learning.labeling import Labeling
from mol_core.learning.teachers.blend import Blend, teach
from mol_core.learning.teachers.custom import Custom, teach_custom
from mol_core.learning.teachers.data import Lesson
from mol_core.problem.links import tilted
from mol_core.problem.losses import Divergence
from mol_core.problem.problem import Problem

# A task needs this many of the blend's honest rows for them to say how good the blend is.
HONEST_ROWS = 30


@dataclass(frozen=True, eq=False)
class Teacher:
    """`seat` is the task's number within a blend. `factors` undo sampling by class."""

    model: Blend | Custom
    seat: int
    loss: Divergence
    factors: np.ndarray | None

    def mean(self, frame: pd.DataFrame, encoded: np.ndarray) -> np.ndarray:
        if isinstance(self.model, Custom):
            return self.corrected(self.model(frame))
        raw = self.model(encoded, np.full(len(encoded), self.seat))
        return self.corrected(self.loss.link.mean(raw))

    def corrected(self, mean: np.ndarray) -> np.ndarray:
        return mean if self.factors is None else tilted(mean, self.factors)[1]

    @property
    def shares(self) -> dict[str, float]:
        if isinstance(self.model, Custom):
            return {type(self.model.estimator).__name__: 1.0}
        return self.model.shares


@dataclass(frozen=True, eq=False)
class Faculty:
    """`floor` (K,) is each teacher's held-out risk. It holds no rows, so it travels light."""

    teachers: tuple[Teacher, ...]
    task_of: np.ndarray
    costs: tuple[np.ndarray | None, ...]
    losses: tuple[Divergence, ...]
    floor: np.ndarray
    outputs: int

    def means(self, frame: pd.DataFrame, encoded: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """(n, T, C) each teacher's prediction where (n, T) `wanted`, and else a placeholder."""
        means = np.full((*wanted.shape, self.outputs), 1 / (self.outputs + 1))
        for t, teacher in enumerate(self.teachers):
            if (own := wanted[:, t]).any():
                part = frame[own] if isinstance(teacher.model, Custom) else frame
                means[own, t] = teacher.mean(part, encoded[own])
        return means

    def spread(self, means: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each objective's (n, K) amounts and (n, K, C) labels, from (n, T) weights and means."""
        amounts, label = weights[:, self.task_of], means[:, self.task_of]
        for k, costs in enumerate(self.costs):
            if costs is not None:
                share, label[:, k] = tilted(label[:, k], costs)
                amounts[:, k] *= share
        return amounts, label


@dataclass(frozen=True, eq=False)
class _HeldOut:
    """A teacher's means on its labeled rows; see `Taught` for the last two."""

    rows: np.ndarray
    mean: np.ndarray
    honest: np.ndarray
    reference: np.ndarray


def pseudo_label(
    problem: Problem,
    encoder: Encoder,
    encoded: np.ndarray,
    training: np.ndarray,
    teacher: str,
    seed: int,
) -> tuple[Faculty, Labeling]:
    """Teach from the labeled `training` rows, and label the `training` rows of the pool."""
    taught = _teach_all(problem, encoder, encoded, training, teacher, np.random.default_rng(seed))
    teachers, held = zip(*(taught[t] for t in range(len(taught))), strict=True)
    count = len(problem.objectives)
    floor = np.array([_floor(problem, k, training, held[problem.task_of[k]]) for k in range(count)])
    costs = tuple(problem.costs(k) for k in range(count))
    faculty = Faculty(teachers, problem.task_of, costs, problem.losses, floor, problem.outputs)

    weights = problem.task_weights * (problem.rows.stands_for * training)[:, None]
    wanted = weights > 0
    for t, task in enumerate(problem.tasks):
        weights[:, t] *= problem.balance(task.target, training)
        wanted[held[t].rows, t] = False
    means = faculty.means(problem.table, encoded, wanted)
    # A forest recalls the labels that it has seen, and their noise would count twice.
    for t, own in enumerate(held):
        means[own.rows, t] = own.mean
    amounts, label = faculty.spread(means, weights)
    rows = np.arange(len(weights))
    return faculty, Labeling.normalized(rows, amounts, label, floor, problem.losses)


def _teach_all(
    problem: Problem,
    encoder: Encoder,
    encoded: np.ndarray,
    training: np.ndarray,
    kind: str,
    rng: np.random.Generator,
) -> dict[int, tuple[Teacher, _HeldOut]]:
    rows, weights, sharing, taught = [], [], dict[str, list[int]](), {}
    for t, task in enumerate(problem.tasks):
        weight = problem.task_weights[:, t] * (training & problem.labeled(task.target))
        rows.append(np.flatnonzero(weight))
        weights.append(weight[rows[t]] / weight[rows[t]].mean())
        if task.teacher is None:
            sharing.setdefault(task.target, []).append(t)
            continue
        model, mean = teach_custom(problem, task, rows[t], weights[t], encoder, rng)
        factors = None if model.given else problem.class_factors(task.target, training)
        teacher = Teacher(model, 0, task.loss, factors)
        mean, everywhere = teacher.corrected(mean), np.ones(len(mean), dtype=bool)
        taught[t] = teacher, _HeldOut(rows[t], mean, everywhere, mean)

    for target, tasks in sharing.items():
        stacked, loss = np.concatenate([rows[t] for t in tasks]), problem.tasks[tasks[0]].loss
        seat = np.repeat(np.arange(len(tasks)), [len(rows[t]) for t in tasks])
        weight, unit = np.concatenate([weights[t] for t in tasks]), problem.rows.unit[stacked]
        label = problem.labels[target][stacked]
        result = teach(
            Lesson(encoded[stacked], label, weight, unit, seat, len(tasks), loss), kind, rng
        )
        for number, t in enumerate(tasks):
            teacher = Teacher(result.blend, number, loss, problem.class_factors(target, training))
            mean, reference = (
                teacher.corrected(loss.link.mean(raw[seat == number]))
                for raw in (result.held_out, result.reference)
            )
            taught[t] = teacher, _HeldOut(rows[t], mean, result.honest[seat == number], reference)
    return taught


def _floor(problem: Problem, k: int, training: np.ndarray, held: _HeldOut) -> float:
    """Objective k's noise, as its teacher's loss on labels that the teacher did not see."""
    objective, loss, costs = problem.objectives[k], problem.losses[k], problem.costs(k)
    weight = problem.label_weights(k, training)[held.rows]
    if objective.of_class is not None or not weight.any():
        return 0.0
    label = problem.labels[objective.target][held.rows]
    own, reference = (
        weight * loss.value(label, loss.link.raw(mean if costs is None else tilted(mean, costs)[1]))
        for mean in (held.mean, held.reference)
    )
    # Few rows tell the blend's ratio to the reference far better than they tell its risk.
    judged = reference[held.honest].sum()
    enough = held.honest.all() or held.honest.sum() >= HONEST_ROWS
    ratio = own[held.honest].sum() / judged if enough and judged > 0 else 1.0
    return float(ratio * reference.sum() / weight.sum())
