"""Steps 1 and 2: one teacher per task, and their pseudo-labels on the pool."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mol_core.learning.features.design import row_slices
from mol_core.learning.labeling import Labeling
from mol_core.learning.setup import Setup
from mol_core.learning.teachers.blend import Blend, FittedBlend, fit_blend
from mol_core.learning.teachers.custom import Custom, fit_custom
from mol_core.learning.teachers.data import TeacherData
from mol_core.learning.teachers.text import TextFeatures, added_by_text, text_features, with_vectors
from mol_core.learning.teachers.views import View, views
from mol_core.problem.divergences import Divergence
from mol_core.problem.links import tilted
from mol_core.problem.problem import Problem
from mol_core.problem.splits import LATEST, ROWS_TO_TUNE_FORWARD, latest_units

# A task needs this many rows that the whole blend held out, to measure the blend on them.
UNSEEN_ROWS = 30
# A lone row's own share of its pseudo-label where there is no noise. The teacher still helps.
MOST_TRUST = 0.6
# With free text it is at least this: a row's own label is much of what is known of its rarer words.
TEXT_TRUST = 0.8


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A teacher's (n, C) means on the rows of the study's table, which a frame's index names."""

    means: np.ndarray
    shares: dict[str, float]

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.means[frame.index])


@dataclass(frozen=True, eq=False)
class Teacher:
    """`task_index` is the task's number within a blend. `factors` undo sampling by class."""

    model: Blend | Custom | Tabulated
    task_index: int
    loss: Divergence
    factors: np.ndarray | None

    def mean(self, frame: pd.DataFrame, encoded: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if not isinstance(self.model, Blend):
            return self.corrected(self.model(frame.iloc[rows]))
        parts = (rows[part] for part in row_slices(len(rows)))
        raw = [self.model(encoded[at], np.full(len(at), self.task_index)) for at in parts]
        return self.corrected(self.loss.link.mean(np.vstack(raw)))

    def corrected(self, mean: np.ndarray) -> np.ndarray:
        return mean if self.factors is None else tilted(mean, self.factors)[1]

    @property
    def shares(self) -> dict[str, float]:
        if isinstance(self.model, Custom):
            return {type(self.model.estimator).__name__: 1.0}
        return self.model.shares


@dataclass(frozen=True, eq=False)
class Teachers:
    """`floor` (K,) is each teacher's held-out risk. No rows are in it, so it can go to Dask."""

    per_task: tuple[Teacher, ...]
    task_of: np.ndarray
    costs: tuple[np.ndarray | None, ...]
    losses: tuple[Divergence, ...]
    floor: np.ndarray
    outputs: int

    def means(self, frame: pd.DataFrame, encoded: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """(n, T, C) each teacher's prediction where (n, T) `wanted`, and else a placeholder."""
        means = np.full((*wanted.shape, self.outputs), 1 / (self.outputs + 1))
        for t, teacher in enumerate(self.per_task):
            if (own := wanted[:, t]).any():
                means[own, t] = teacher.mean(frame, encoded, np.flatnonzero(own))
        return means

    def per_objective(
        self, means: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each objective's (n, K) amounts and (n, K, C) labels, from (n, T) weights and means."""
        amounts, label = weights[:, self.task_of], means[:, self.task_of]
        for k, costs in enumerate(self.costs):
            if costs is not None:
                share, label[:, k] = tilted(label[:, k], costs)
                amounts[:, k] *= share
        return amounts, label


@dataclass(frozen=True, eq=False)
class HeldOutMeans:
    """A teacher's means on its labeled rows; `unseen` and `reference` are as in `FittedBlend`.

    `trust` is the share of a row's own label in its pseudo-label.
    """

    rows: np.ndarray
    mean: np.ndarray
    unseen: np.ndarray
    reference: np.ndarray
    trust: float = 0.0


def fit_teachers(setup: Setup, training: np.ndarray) -> tuple[Teachers, Sequence[HeldOutMeans]]:
    """From the labeled `training` rows. Also each teacher's means on those, held out."""
    problem, seen = setup.problem, views(setup.problem, training)
    count, floor, per_view = len(problem.objectives), np.zeros(len(problem.objectives)), []
    for view in seen:
        fitted = _fit_each(own := setup.seeing(view.columns, training), training)
        each, held = zip(*(fitted[t] for t in range(len(fitted))), strict=True)
        floors = [_floor(problem, k, training, held[problem.task_of[k]]) for k in range(count)]
        floor += view.share * np.array(floors)
        if problem.informed:
            per_view.append([(_means(own, view, t, it), *fitted[t]) for t, it in enumerate(each)])
    if per_view:
        each, held = zip(*(_joined(seen, it) for it in zip(*per_view, strict=True)), strict=True)
    costs = tuple(problem.costs(k) for k in range(count))
    return Teachers(each, problem.task_of, costs, problem.losses, floor, problem.outputs), held


def _means(setup: Setup, view: View, t: int, teacher: Teacher) -> np.ndarray:
    """(n, C) on the rows of this view and task, and 0 on the others."""
    problem = setup.problem
    means = np.zeros((len(problem.table), problem.outputs))
    if len(rows := np.flatnonzero(view.rows & (problem.task_weights[:, t] > 0))):
        means[rows] = teacher.mean(problem.table, setup.encoded, rows)
    return means


def _joined(
    seen: list[View], fitted: Sequence[tuple[np.ndarray, Teacher, HeldOutMeans]]
) -> tuple[Teacher, HeldOutMeans]:
    """One task's teacher, which answers each row as that row's view does."""
    means, teachers, held = zip(*fitted, strict=True)
    shares, mean, trust = Counter[str](), np.zeros_like(held[0].mean), 0.0
    for view, teacher, own in zip(seen, teachers, held, strict=True):
        shares.update({name: view.share * share for name, share in teacher.shares.items()})
        mean += own.mean * view.rows[own.rows, None]
        trust += own.trust * view.rows[own.rows].mean()
    joined = Teacher(Tabulated(np.sum(means, axis=0), dict(shares)), 0, teachers[0].loss, None)
    return joined, replace(held[0], mean=mean, trust=trust)


def pseudo_label(
    setup: Setup, training: np.ndarray, teachers: Teachers, held: Sequence[HeldOutMeans]
) -> Labeling:
    """The `training` rows of the pool, with each objective's mass and pseudo-label."""
    problem = setup.problem
    weights = problem.task_weights * (problem.rows.sample_weight * training)[:, None]
    wanted = weights > 0
    for t in range(len(problem.tasks)):
        weights[:, t] *= problem.balance(t, training)
        wanted[held[t].rows, t] = False
    means = teachers.means(problem.table, setup.encoded, wanted)
    # A forest recalls the labels that it has seen, and their noise would count in full.
    for t, own in enumerate(held):
        means[own.rows, t] = own.mean
    taught = teachers.per_objective(means, weights)[1]
    for t, own in enumerate(held):
        label = problem.labels[problem.tasks[t].target][own.rows]
        means[own.rows, t] += own.trust * (label - own.mean)
    amounts, label = teachers.per_objective(means, weights)
    # The noise that true labels bring into the distances leaves the floors.
    floor, rows = teachers.floor.copy(), np.flatnonzero((label != taught).any(axis=(1, 2)))
    for k, loss in enumerate(problem.losses):
        noise = amounts[rows, k] @ loss.value(label[rows, k], loss.link.raw(taught[rows, k]))
        floor[k] = max(floor[k] - noise / (amounts[:, k].sum() or 1), 0)
    return Labeling.normalized(amounts, label, floor, problem.losses)


def _trust(data: TeacherData, held_out: np.ndarray) -> float:
    """The less noise the held-out rows leave room for, the more a true label counts.

    A held-out unit's rows are all off the same way, so there the teacher's part helps less. In a
    stretch of time, that is what a forecast should not learn.
    """
    constant = data.risk(np.repeat(data.loss.link.raw(data.mean), len(data), axis=0))
    explained = max(1 - data.risk(held_out) / constant, 0) if constant else 0.0
    alone = len(np.unique(data.unit)) / len(data) if data.latest is None else 1
    return float(alone * MOST_TRUST * explained**2 + (1 - alone) * explained)


def _fit_each(setup: Setup, training: np.ndarray) -> dict[int, tuple[Teacher, HeldOutMeans]]:
    problem, encoded = setup.problem, setup.encoded
    kind = setup.recipe.teacher if isinstance(setup.recipe.teacher, str) else "auto"
    rng = np.random.default_rng(setup.recipe.seed)
    rows, weights, sharing, fitted = [], [], dict[str, list[int]](), {}
    for t, task in enumerate(problem.tasks):
        weight = problem.task_weights[:, t] * (training & problem.labeled(task.target))
        rows.append(np.flatnonzero(weight))
        weights.append(weight[rows[t]] / weight[rows[t]].mean())
        if task.teacher is None:
            sharing.setdefault(task.target, []).append(t)
            continue
        model, mean = fit_custom(with_vectors(setup, training), task, rows[t], weights[t], rng)
        factors = None if model.given else problem.class_factors(t, training)
        teacher = Teacher(model, 0, task.loss, factors)
        mean, everywhere = teacher.corrected(mean), np.ones(len(mean), dtype=bool)
        fitted[t] = teacher, HeldOutMeans(rows[t], mean, everywhere, mean)

    text = text_features(setup, training) if setup.texts and sharing else None
    for target, tasks in sharing.items():
        stacked, loss = np.concatenate([rows[t] for t in tasks]), problem.tasks[tasks[0]].loss
        task_index = np.repeat(np.arange(len(tasks)), [len(rows[t]) for t in tasks])
        weight, unit = np.concatenate([weights[t] for t in tasks]), problem.rows.unit[stacked]
        label = problem.labels[target][stacked]
        latest = (
            latest_units(unit, task_index, LATEST)
            if problem.time and len(unit) >= ROWS_TO_TUNE_FORWARD
            else None
        )
        unit = unit if latest is None else np.where(latest, unit.max(), unit)
        data = TeacherData(
            encoded[stacked], label, weight, unit, task_index, len(tasks), loss, latest
        )
        result = fit_blend(data, kind, rng)
        models: Sequence[Blend | Tabulated] = [result.blend] * len(tasks)
        if text:
            models, result = _with_text(setup, text, data, stacked, result)
        for number, t in enumerate(tasks):
            teacher = Teacher(models[number], number, loss, problem.class_factors(t, training))
            own = task_index == number
            mean, reference = (
                teacher.corrected(loss.link.mean(raw[own]))
                for raw in (result.held_out, result.reference)
            )
            # The linear teacher is the paper's, and teaches as the paper has it.
            trust = 0.0 if kind == "linear" else _trust(data.take(own), result.reference[own])
            trust = max(trust, TEXT_TRUST) if text else trust
            fitted[t] = teacher, HeldOutMeans(rows[t], mean, result.unseen[own], reference, trust)
    return fitted


def _with_text(
    setup: Setup, text: TextFeatures, data: TeacherData, rows: np.ndarray, columns: FittedBlend
) -> tuple[list[Tabulated], FittedBlend]:
    """Each task's teacher: the blend of the other `columns`, plus what the text adds."""
    held_out, added = added_by_text(setup, text, data, rows, columns.held_out)
    blend, models = columns.blend, []
    shares = (blend.shares if data.encoded.shape[1] else {}) | {"text": 1.0}
    for number, raw in enumerate(added):
        for part in row_slices(len(raw)):
            raw[part] += blend(setup.encoded[part], np.full(len(raw[part]), number))
        means = data.loss.link.mean(np.clip(raw, *blend.reach))
        models.append(Tabulated(means, shares))
    both = (np.clip(it + held_out, *blend.reach) for it in (columns.held_out, columns.reference))
    return models, replace(columns, **dict(zip(("held_out", "reference"), both, strict=True)))


def _floor(problem: Problem, k: int, training: np.ndarray, held: HeldOutMeans) -> float:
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
    base = reference[held.unseen].sum()
    enough = held.unseen.all() or held.unseen.sum() >= UNSEEN_ROWS
    ratio = own[held.unseen].sum() / base if enough and base > 0 else 1.0
    return float(ratio * reference.sum() / weight.sum())
