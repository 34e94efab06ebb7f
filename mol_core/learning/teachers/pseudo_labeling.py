"""Steps 1 and 2: one teacher per task, and their pseudo-labels on the pool."""

from functools import partial

import numpy as np

from mol_core.learning.features.design import Design
from mol_core.learning.labeling import Labeling
from mol_core.learning.setup import Setup
from mol_core.learning.teachers.blend import fit_blend
from mol_core.learning.teachers.correction import fit_correction
from mol_core.learning.teachers.custom import fit_custom
from mol_core.learning.teachers.data import TeacherData, teacher_data
from mol_core.learning.teachers.sides import SideTeachers
from mol_core.learning.teachers.teacher import Model, Teacher, Teachers, corrected
from mol_core.learning.teachers.text import text_features, with_text, with_vectors
from mol_core.learning.teachers.views import joined, means_in, views
from mol_core.problem.problem import Problem

# A task needs this many rows that the whole blend held out, to measure the blend on them.
UNSEEN_ROWS = 30
# A lone row's own share of its pseudo-label where there is no noise. The teacher still helps.
MOST_TRUST = 0.6
# With free text it is at least this: a row's own label is much of what is known of its rarer words.
TEXT_TRUST = 0.8


def fit_teachers(setup: Setup, training: np.ndarray) -> Teachers:
    """From the labeled `training` rows."""
    problem, seen = setup.problem, views(setup.problem, training)
    sides, floor = SideTeachers(setup, training), np.zeros(len(problem.objectives))
    per_view, means = [], list[np.ndarray]()
    for view in seen:
        own = sides.setup.seeing(view.columns, training)
        per_view.append(each := _fit_each(own, training))
        sides.add(own, view, each)
        for k, t in enumerate(problem.task_of):
            floor[k] += view.share * _floor(problem, k, training, each[t])
        if problem.informed:
            # What they see beyond the model's columns is not kept, so they answer at once.
            means.append(means_in(own, view, each))
    if means:
        per_task = zip(*per_view, strict=True)
        each = list(map(partial(joined, seen), per_task, np.asarray(sum(means))))
    costs, portable = tuple(map(problem.costs, range(len(floor)))), not problem.informed
    return sides.completed(
        Teachers(each, setup.encoder, problem.task_of, costs, problem.losses, floor, portable)
    )


def pseudo_label(setup: Setup, training: np.ndarray, teachers: Teachers) -> Labeling:
    """The `training` rows of the pool, with each objective's mass and pseudo-label."""
    problem = setup.problem
    weights = problem.task_weights * (problem.rows.sample_weight * training)[:, None]
    wanted = weights > 0
    for t, teacher in enumerate(teachers.per_task):
        weights[:, t] *= problem.balance(t, training)
        wanted[teacher.rows, t] = False
    means = teachers.means(problem.table, setup.encoded, wanted)
    # A forest recalls the labels that it has seen, and their noise would count in full.
    for t, teacher in enumerate(teachers.per_task):
        means[teacher.rows, t] = teacher.held_out
    taught = teachers.per_objective(means, weights)[1]
    for t, teacher in enumerate(teachers.per_task):
        label = problem.labels[problem.tasks[t].target][teacher.rows]
        means[teacher.rows, t] += teacher.trust * (label - teacher.held_out)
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
    return labeling.with_sides(distributions, index[:, problem.task_of])


def _trust(data: TeacherData, held_out: np.ndarray) -> float:
    """The less noise the held-out rows leave room for, the more a true label counts.

    A held-out unit's rows are all off the same way, so there the teacher's part helps less. In a
    stretch of time, that is what a forecast should not learn.
    """
    constant = data.risk(np.repeat(data.loss.link.raw(data.mean), len(data), axis=0))
    explained = max(1 - data.risk(held_out) / constant, 0) if constant else 0.0
    alone = len(np.unique(data.unit)) / len(data) if data.latest is None else 1
    return float(alone * MOST_TRUST * explained**2 + (1 - alone) * explained)


def _fit_each(setup: Setup, training: np.ndarray) -> list[Teacher]:
    """By task. The built-in teachers of one target learn together."""
    tasks, rng = setup.problem.tasks, np.random.default_rng(setup.recipe.seed)
    sharing, fitted = dict[str, list[int]](), {}
    custom = any(task.teacher is not None for task in tasks)
    for_custom = with_vectors(setup, training) if custom else setup
    for t, task in enumerate(tasks):
        if task.teacher is None:
            sharing.setdefault(task.target, []).append(t)
        else:
            fitted[t] = fit_custom(for_custom, training, t, rng)
    text = text_features(setup, training) if setup.texts and sharing else None
    for together in sharing.values():
        fitted |= _fit_together(setup, training, together, text, rng)
    return [fitted[t] for t in range(len(tasks))]


def _fit_together(
    setup: Setup,
    training: np.ndarray,
    tasks: list[int],
    text: Design | None,
    rng: np.random.Generator,
) -> dict[int, Teacher]:
    kind = setup.recipe.teacher if isinstance(setup.recipe.teacher, str) else "auto"
    rows, data = teacher_data(setup.problem, setup.encoded, training, tasks)
    link, given = data.loss.link, setup.given
    if given:
        sizes = (setup.problem.rows.sample_weight * training) @ setup.problem.task_weights[:, tasks]
        fitted = fit_correction(data, kind, rng, given, sizes / sizes.sum())
    else:
        fitted = fit_blend(data, kind, rng, setup.history)
    models: list[Model] = [partial(fitted.blend.means, task) for task in range(len(tasks))]
    shares, least_trust, teachers = fitted.blend.shares, 0.0, {}
    if text is not None:
        models, fitted = with_text(setup, text, tasks, data, rows, fitted)
        shares, least_trust = (shares if data.encoded.shape[1] else {}) | {"text": 1.0}, TEXT_TRUST
    for number, (t, model) in enumerate(zip(tasks, models, strict=True)):
        own, factors = data.task == number, setup.problem.class_factors(t, training)
        mean = corrected(link.mean(fitted.held_out[own]), factors)
        reference = corrected(link.mean(fitted.reference[own]), factors)
        # The linear teacher is the paper's, and teaches as the paper has it. A label's own noise
        # would only spoil a given model.
        trust = 0.0 if kind == "linear" or given else _trust(data.take(own), fitted.reference[own])
        trust, unseen = max(trust, least_trust), fitted.unseen[own]
        teachers[t] = Teacher(model, shares, factors, rows[own], mean, unseen, reference, trust)
    return teachers


def _floor(problem: Problem, k: int, training: np.ndarray, teacher: Teacher) -> float:
    """Objective k's noise, as its teacher's loss on labels that the teacher did not see."""
    objective, loss, costs = problem.objectives[k], problem.losses[k], problem.costs(k)
    weight = problem.label_weights(k, training)[teacher.rows]
    if objective.of_class is not None or objective.side or not weight.any():
        return 0.0
    label, unseen = problem.labels[objective.target][teacher.rows], teacher.unseen
    own = weight * loss.value(label, loss.link.raw(corrected(teacher.held_out, costs)))
    reference = weight * loss.value(label, loss.link.raw(corrected(teacher.reference, costs)))
    # Few rows tell the blend's ratio to the reference far better than they tell its risk.
    base, enough = reference[unseen].sum(), unseen.all() or unseen.sum() >= UNSEEN_ROWS
    ratio = own[unseen].sum() / base if enough and base > 0 else 1.0
    return float(ratio * reference.sum() / weight.sum())
