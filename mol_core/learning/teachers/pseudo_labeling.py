"""Steps 1 and 2: one teacher per task, and their pseudo-labels on the pool."""

from collections.abc import Sequence

import numpy as np

from mol_core.learning.labeling import Labeling
from mol_core.learning.setup import Setup
from mol_core.learning.teachers.blend import Blend, fit_blend
from mol_core.learning.teachers.custom import fit_custom
from mol_core.learning.teachers.data import TeacherData, teacher_data
from mol_core.learning.teachers.sides import SideTeachers
from mol_core.learning.teachers.teacher import HeldOutMeans, Tabulated, Teacher, Teachers
from mol_core.learning.teachers.text import text_features, with_text, with_vectors
from mol_core.learning.teachers.views import joined, means_in, views
from mol_core.problem.links import tilted
from mol_core.problem.problem import Problem

# A task needs this many rows that the whole blend held out, to measure the blend on them.
UNSEEN_ROWS = 30
# A lone row's own share of its pseudo-label where there is no noise. The teacher still helps.
MOST_TRUST = 0.6
# With free text it is at least this: a row's own label is much of what is known of its rarer words.
TEXT_TRUST = 0.8


def fit_teachers(setup: Setup, training: np.ndarray) -> tuple[Teachers, Sequence[HeldOutMeans]]:
    """From the labeled `training` rows. Also each teacher's means on those, held out."""
    problem, seen = setup.problem, views(setup.problem, training)
    count, floor, per_view = len(problem.objectives), np.zeros(len(problem.objectives)), []
    sides = SideTeachers(setup, training)
    for view in seen:
        fitted = _fit_each(own := sides.setup.seeing(view.columns, training), training)
        sides.add(own, view, fitted)
        each, held = zip(*(fitted[t] for t in range(len(fitted))), strict=True)
        floors = [_floor(problem, k, training, held[problem.task_of[k]]) for k in range(count)]
        floor += view.share * np.array(floors)
        if problem.informed:
            per_view.append([(means_in(own, view, t, it), *fitted[t]) for t, it in enumerate(each)])
    if per_view:
        each, held = zip(*(joined(seen, it) for it in zip(*per_view, strict=True)), strict=True)
    costs = tuple(problem.costs(k) for k in range(count))
    teachers = Teachers(each, problem.task_of, costs, problem.losses, floor, problem.outputs)
    return sides.completed(teachers, held)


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
    labeling = Labeling.normalized(amounts, label, floor, problem.losses)
    if teachers.distributions is None:
        return labeling
    distributions, index = teachers.distributions
    return labeling.with_sides(distributions, index[labeling.rows][:, problem.task_of])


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
    sharing, fitted = dict[str, list[int]](), {}
    custom = any(task.teacher is not None for task in problem.tasks)
    for_custom = with_vectors(setup, training) if custom else setup
    for t, task in enumerate(problem.tasks):
        if task.teacher is None:
            sharing.setdefault(task.target, []).append(t)
            continue
        rows, data = teacher_data(problem, encoded, training, [t])
        model, mean = fit_custom(for_custom, task, rows, data.weight, rng)
        factors = None if model.given else problem.class_factors(t, training)
        teacher = Teacher(model, 0, task.loss, factors)
        mean, everywhere = teacher.corrected(mean), np.ones(len(mean), dtype=bool)
        fitted[t] = teacher, HeldOutMeans(rows, mean, everywhere, mean)

    text = text_features(setup, training) if setup.texts and sharing else None
    for tasks in sharing.values():
        rows, data = teacher_data(problem, encoded, training, tasks)
        loss = data.loss
        result = fit_blend(data, kind, rng)
        models: Sequence[Blend | Tabulated] = [result.blend] * len(tasks)
        if text:
            models, result = with_text(setup, text, tasks, data, rows, result)
        for number, t in enumerate(tasks):
            teacher = Teacher(models[number], number, loss, problem.class_factors(t, training))
            own = data.task == number
            mean, reference = (
                teacher.corrected(loss.link.mean(raw[own]))
                for raw in (result.held_out, result.reference)
            )
            # The linear teacher is the paper's, and teaches as the paper has it.
            trust = 0.0 if kind == "linear" else _trust(data.take(own), result.reference[own])
            trust = max(trust, TEXT_TRUST) if text else trust
            fitted[t] = teacher, HeldOutMeans(rows[own], mean, result.unseen[own], reference, trust)
    return fitted


def _floor(problem: Problem, k: int, training: np.ndarray, held: HeldOutMeans) -> float:
    """Objective k's noise, as its teacher's loss on labels that the teacher did not see."""
    objective, loss, costs = problem.objectives[k], problem.losses[k], problem.costs(k)
    weight = problem.label_weights(k, training)[held.rows]
    if objective.of_class is not None or objective.side or not weight.any():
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
