"""The distributions that sides are solved against: the teachers', or true labels blurred."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from mol_core.learning.distributions import Distributions, levels
from mol_core.learning.features.design import Design
from mol_core.learning.features.word_scores import inner_folds
from mol_core.learning.labeling import Labeling, true_labels
from mol_core.learning.setup import Setup
from mol_core.learning.solvers.wide import cross_fit, side_by_side
from mol_core.learning.teachers import smooth, trees
from mol_core.learning.teachers.data import TeacherData, teacher_data
from mol_core.learning.teachers.quantiles import QUANTILES, QuantileTeacher
from mol_core.learning.teachers.teacher import HeldOutMeans, Tabulated, Teacher, Teachers
from mol_core.learning.teachers.views import TeacherView
from mol_core.learning.teachers.warp import Warp, warp_for
from mol_core.problem.problem import Problem
from mol_core.problem.support import support_of

# A true label is spread this share of a pilot's mean absolute error to either side.
BLUR = 0.4
PILOT_ROWS = 1000
# With more of a row's own label, little would be left of its spread.
MOST_TRUST = 0.8


def _by_target(problem: Problem) -> dict[str, list[int]]:
    """The tasks that have a side."""
    tasks: dict[str, list[int]] = {}
    for t in np.unique(problem.task_of[problem.sided]).tolist():
        tasks.setdefault(problem.tasks[t].target, []).append(t)
    return tasks


class SideTeachers:
    """Turns teachers of means into teachers of quantiles. The means are learned on `setup`."""

    def __init__(self, setup: Setup, training: np.ndarray) -> None:
        problem = self.problem = setup.problem
        self.training, self.rng = training, np.random.default_rng(setup.recipe.seed)
        self.tasks, self.warps = _by_target(problem), dict[str, Warp]()
        for target, tasks in self.tasks.items():
            # Other objectives need the mean, and other teachers are taken as they are.
            own = (it for it in problem.objectives if it.target == target)
            if all(it.side and it.teacher is None for it in own) and setup.recipe.teacher == "auto":
                data = teacher_data(problem, setup.encoded, training, tasks)[1]
                if warp := warp_for(data, self.rng):
                    self.warps[target] = warp
        table = problem.table.copy(deep=False)
        for target, warp in self.warps.items():
            table[target] = warp(problem.labels[target][:, 0])
        self.setup = replace(setup, problem=replace(problem, table=table)) if self.warps else setup
        self.index = np.full(problem.task_weights.shape, -1)
        for t in chain(*self.tasks.values()):
            rows = np.flatnonzero(problem.task_weights[:, t])
            self.index[rows, t] = self.index.max() + 1 + np.arange(len(rows))
        self.quantiles = np.empty((self.index.max() + 1, QUANTILES))

    def add(
        self, setup: Setup, view: TeacherView, fitted: Mapping[int, tuple[Teacher, HeldOutMeans]]
    ) -> None:
        """The quantiles on the rows of one view, from its teachers."""
        problem, encoded = setup.problem, setup.encoded
        for tasks in self.tasks.values():
            rows, data = teacher_data(problem, encoded, self.training, tasks)
            held = [fitted[t][1] for t in tasks]
            center, residual, judged = _residuals(data, held)
            inputs = np.hstack([encoded, _word_spread(setup, rows, data, np.abs(residual))])
            data = replace(data, encoded=inputs[rows], unit=problem.rows.unit[rows])
            teacher = QuantileTeacher(data, center, residual, judged, self.rng)
            mean = np.concatenate([it.mean[:, 0] for it in held])
            trust = np.array([it.trust for it in held])[data.task].clip(max=MOST_TRUST)
            # Where the blend has seen a label, the two are closer than on a new row. So the label
            # is moved as far away as that, and loses as much of its share.
            error = data.label[:, 0] - mean
            honest, seen = (np.abs(it[~judged]).sum() for it in (residual, error))
            apart = np.where(judged, 1, max(honest / (seen or 1), 1))
            taught = teacher(data.encoded, data.task, mean, own=True)
            mixed = _with_label(taught, (mean + apart * error)[:, None], (trust / apart)[:, None])
            served, at = view.rows[rows], self.index[rows, np.array(tasks)[data.task]]
            self.quantiles[at[served]] = mixed[served]
            for number, t in enumerate(tasks):
                wanted = view.rows & (self.index[:, t] >= 0)
                wanted[held[number].rows] = False
                if len(new := np.flatnonzero(wanted)):
                    mean = fitted[t][0].mean(problem.table, encoded, new)[:, 0]
                    task = np.full(len(new), number)
                    self.quantiles[self.index[new, t]] = teacher(inputs[new], task, mean)

    def completed(
        self, teachers: Teachers, held: Sequence[HeldOutMeans]
    ) -> tuple[Teachers, Sequence[HeldOutMeans]]:
        """With the distributions. The teacher of a task that has only sides gives its median."""
        if not self.tasks:
            return teachers, held
        problem, each, held = self.problem, list(teachers.per_task), list(held)
        parts = []
        for target, warp in ((it, self.warps.get(it)) for it in self.tasks):
            at = (index := self.index[:, self.tasks[target]].T)[index >= 0]
            support = support_of(problem.labels[target][self.training])
            own = warp.inverse(self.quantiles[at]) if warp else self.quantiles[at]
            self.quantiles[at] = np.clip(own, *support)
            parts.append(Distributions.smoothed(self.quantiles[at], support))
        for t in np.flatnonzero(problem.task_shares @ ~problem.sided == 0):
            median = self.quantiles[self.index[:, t], QUANTILES // 2, None]
            each[t] = replace(each[t], model=Tabulated(median, each[t].shares))
            held[t] = replace(held[t], mean=median[held[t].rows], trust=0.0)
        distributions = Distributions.joined(parts), self.index
        return replace(teachers, per_task=tuple(each), distributions=distributions), held


def _residuals(
    data: TeacherData, held: Sequence[HeldOutMeans]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(n,) held-out means, their residuals, and the rows that are predicted as new ones will be.

    On the other rows the reference stands in for the blend, with residuals of the blend's size.
    """
    mean, reference, unseen = (
        np.concatenate([getattr(it, key).ravel() for it in held])
        for key in ("mean", "reference", "unseen")
    )
    label, judged = data.label[:, 0], unseen if data.latest is None else data.latest
    # An earlier row is predicted from both sides, which is easier than to foretell it.
    alike = judged if data.latest is None or judged.all() else ~judged
    mean = np.where(judged, mean, reference)
    ratio = np.abs(label - mean)[judged].mean() / (np.abs(label - reference)[alike].mean() or 1)
    return mean, (label - mean) * np.where(judged, 1, ratio), judged


def _word_spread(setup: Setup, rows: np.ndarray, data: TeacherData, size: np.ndarray) -> np.ndarray:
    """For each row of the table, what its free text says of a residual's size; held out on `rows`.

    A tree tries few columns at a split, so it comes in several copies.
    """
    if not any(text.vocabulary for text in setup.texts):
        return setup.encoded[:, :0]
    words, size = side_by_side([it.tfidf for it in setup.texts]), size[:, None] / (size.mean() or 1)
    everyone = Design(np.ones((words.shape[0], 1), dtype=np.float32), words)
    labeled = replace(everyone.take(rows), offset=np.ones_like(size))
    fold = inner_folds(setup.problem, rows, data.task, size, setup.recipe.seed)
    fit = cross_fit(
        labeled, Labeling.single(data.weight / data.weight.sum(), size, data.loss), fold
    )
    scores = everyone.times(fit.mean)
    scores[rows] = labeled.less_offset(fit.held_out(labeled))
    return np.repeat(scores, 1 + setup.encoded.shape[1] // 3, axis=1)


def _with_label(quantiles: np.ndarray, label: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The mixture in which each row's own label has the chance `trust`."""
    known, rows = levels(QUANTILES), 2 * np.arange(len(label))[:, None]
    least, most = (
        np.interp(np.clip(it / (1 - trust), 0, 1) + rows, (known + rows).ravel(), quantiles.ravel())
        for it in (known - trust, known)
    )
    least, most = np.where(known < trust, -np.inf, least), np.where(known > 1 - trust, np.inf, most)
    return np.asarray(np.clip(label, least, most))


def blurred_labels(setup: Setup, training: np.ndarray) -> Labeling:
    """The supervised baseline. A side's loss has a kink at the label, which blurring rounds off."""
    problem, rng = setup.problem, np.random.default_rng(setup.recipe.seed)
    labeling = true_labels(problem, training)
    if not problem.sided.any():
        return labeling
    parts, index = list[Distributions](), np.zeros((len(training), len(problem.tasks)), dtype=int)
    for tasks in _by_target(problem).values():
        rows, data = teacher_data(problem, setup.encoded, training, tasks)
        index[rows, np.array(tasks)[data.task]] = sum(map(len, parts)) + np.arange(len(rows))
        label, reach = data.label[:, 0], BLUR * _pilot_error(data, rng)
        lowest, highest = support_of(label)
        outward = reach * (1.0 * (label >= highest) - (label <= lowest))
        parts.append(Distributions.around(label + outward, reach))
    return labeling.with_sides(
        Distributions.joined(parts), index[labeling.rows][:, problem.task_of]
    )


def _pilot_error(data: TeacherData, rng: np.random.Generator) -> float:
    data = data.take(data.some_units(PILOT_ROWS, rng))
    pilots = [smooth.constant(data)]
    if data.encoded.shape[1]:
        pilots += [smooth.own_linear(data), trees.forest(data, rng)]
    error = min(np.abs(it.held_out - data.label).mean() for it in pilots)
    return float(max(error, 1e-4 * data.label.std())) or 1.0
