"""The distributions that sides are solved against: the teachers', or true labels blurred."""

from dataclasses import replace
from itertools import chain

import numpy as np

from mol_core.learning.distributions import Distributions, levels
from mol_core.learning.features.design import Design
from mol_core.learning.features.word_scores import inner_folds
from mol_core.learning.labeling import Labeling
from mol_core.learning.setup import Setup
from mol_core.learning.solvers.wide import cross_predict, side_by_side
from mol_core.learning.teachers import smooth, trees
from mol_core.learning.teachers.data import TeacherData, teacher_data
from mol_core.learning.teachers.quantiles import QUANTILES, QuantileTeacher, interp_rows
from mol_core.learning.teachers.teacher import Teacher, Teachers, tabulated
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
            own = (objective for objective in problem.objectives if objective.target == target)
            only_sides = all(objective.side and objective.teacher is None for objective in own)
            # A history or a given model is in the target's own units.
            if only_sides and setup.recipe.teacher == "auto" and not (setup.history or setup.given):
                data = teacher_data(problem, setup.encoded, training, tasks)[1]
                if warp := warp_for(data, self.rng):
                    self.warps[target] = warp
        table = problem.table.copy(deep=False)
        for target, warp in self.warps.items():
            table[target] = warp(problem.labels[target][:, 0])
        self.setup = replace(setup, problem=replace(problem, table=table)) if self.warps else setup
        self.index = np.full(problem.task_weights.shape, -1)
        needed = problem.any_label | (problem.rows.sample_weight > 0)
        for t in chain(*self.tasks.values()):
            rows = np.flatnonzero(problem.task_weights[:, t] * needed)
            self.index[rows, t] = self.index.max() + 1 + np.arange(len(rows))
        self.quantiles = np.empty((self.index.max() + 1, QUANTILES))

    def add(self, setup: Setup, view: TeacherView, fitted: list[Teacher]) -> None:
        """The quantiles on the rows of one view, from its teachers."""
        problem, encoded = setup.problem, setup.encoded
        for tasks in self.tasks.values():
            rows, data = teacher_data(problem, encoded, self.training, tasks)
            teachers = [fitted[t] for t in tasks]
            mean = np.concatenate([teacher.held_out[:, 0] for teacher in teachers])
            center, residual, judged = _residuals(data, mean, teachers)
            inputs = np.hstack([encoded, _word_spread(setup, rows, data, np.abs(residual))])
            data = replace(data, encoded=inputs[rows], unit=problem.rows.unit[rows])
            quantiles = QuantileTeacher(data, center, residual, judged, self.rng)
            trust = np.minimum([teacher.trust for teacher in teachers], MOST_TRUST)[data.task]
            # Where the blend has seen a label, the two are closer than on a new row. So the label
            # is moved as far away as that, and loses as much of its share.
            error = data.label[:, 0] - mean
            honest, seen = np.abs(residual[~judged]).sum(), np.abs(error[~judged]).sum()
            apart = np.where(judged, 1, max(honest / (seen or 1), 1))
            taught = quantiles(data.encoded, data.task, mean, own=True)
            mixed = _with_label(taught, (mean + apart * error)[:, None], (trust / apart)[:, None])
            served, at = view.rows[rows], self.index[rows, np.array(tasks)[data.task]]
            self.quantiles[at[served]] = mixed[served]
            for number, t in enumerate(tasks):
                wanted = view.rows & (self.index[:, t] >= 0)
                wanted[fitted[t].rows] = False
                if len(new := np.flatnonzero(wanted)):
                    mean = fitted[t].mean(problem.table, encoded, new)[:, 0]
                    task = np.full(len(new), number)
                    self.quantiles[self.index[new, t]] = quantiles(inputs[new], task, mean)

    def completed(self, teachers: Teachers) -> Teachers:
        """With the distributions. The teacher of a task that has only sides gives its median."""
        if not self.tasks:
            return teachers
        problem, each, parts = self.problem, teachers.per_task.copy(), []
        for target, tasks in self.tasks.items():
            index, warp = self.index[:, tasks].T, self.warps.get(target)
            at = index[index >= 0]
            support = support_of(problem.labels[target][self.training])
            own = warp.inverse(self.quantiles[at]) if warp else self.quantiles[at]
            self.quantiles[at] = np.clip(own, *support)
            parts.append(Distributions.smoothed(self.quantiles[at], support))
        for t in np.flatnonzero(problem.task_shares @ ~problem.sided == 0):
            median = self.quantiles[self.index[:, t], QUANTILES // 2, None]
            model, held_out = tabulated(median), median[each[t].rows]
            each[t] = replace(each[t], model=model, held_out=held_out, trust=0.0)
        distributions = Distributions.joined(parts), self.index
        return replace(teachers, per_task=each, portable=False, distributions=distributions)


def _residuals(
    data: TeacherData, mean: np.ndarray, teachers: list[Teacher]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(n,) held-out means, their residuals, and the rows that are predicted as new ones will be.

    On the other rows the reference stands in for the blend, with residuals of the blend's size.
    """
    reference = np.concatenate([teacher.reference[:, 0] for teacher in teachers])
    unseen = np.concatenate([teacher.unseen for teacher in teachers])
    label, judged = data.label[:, 0], unseen if data.latest is None else data.latest
    # An earlier row is predicted from both sides, which is easier than to foretell it.
    alike = judged if data.latest is None or judged.all() else ~judged
    mean = np.where(judged, mean, reference)
    ratio = np.abs(label - mean)[judged].mean() / (np.abs(label - reference)[alike].mean() or 1)
    if data.latest is not None:
        # Smaller errors of late are those of a quiet season, and say nothing of the others.
        ratio = max(ratio, 1)
    return mean, (label - mean) * np.where(judged, 1, ratio), judged


def _word_spread(setup: Setup, rows: np.ndarray, data: TeacherData, size: np.ndarray) -> np.ndarray:
    """For each row of the table, what its free text says of a residual's size; held out on `rows`.

    A tree tries few columns at a split, so it comes in several copies.
    """
    if not any(text.vocabulary for text in setup.texts):
        return setup.encoded[:, :0]
    words = side_by_side([text.tfidf for text in setup.texts])
    size = size[:, None] / (size.mean() or 1)
    everyone = Design(np.ones((words.shape[0], 1), dtype=np.float32), words)
    labeled = replace(everyone.take(rows), offset=np.ones_like(size))
    fold = inner_folds(setup.problem, rows, data.task, size, setup.recipe.seed)
    model, held_out = cross_predict(labeled, data.weight / data.weight.sum(), size, data.loss, fold)
    scores = everyone.times(model)
    scores[rows] = held_out
    return np.repeat(scores, 1 + setup.encoded.shape[1] // 3, axis=1)


def _with_label(quantiles: np.ndarray, label: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The mixture in which each row's own label has the chance `trust`."""
    known = levels(QUANTILES)

    def without_label(level: np.ndarray) -> np.ndarray:
        return interp_rows(np.clip(level / (1 - trust), 0, 1), known, quantiles)

    least = np.where(known < trust, -np.inf, without_label(known - trust))
    most = np.where(known > 1 - trust, np.inf, without_label(known))
    return np.asarray(np.clip(label, least, most))


def blurred_labels(setup: Setup, training: np.ndarray) -> Labeling:
    """The supervised baseline. A side's loss has a kink at the label, which blurring rounds off."""
    problem, rng = setup.problem, np.random.default_rng(setup.recipe.seed)
    amounts, floor = problem.label_matrix(training), np.zeros(len(problem.objectives))
    label = np.stack([problem.labels[objective.target] for objective in problem.objectives], axis=1)
    labeling = Labeling.normalized(amounts, label, floor, problem.losses)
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
    return labeling.with_sides(Distributions.joined(parts), index[:, problem.task_of])


def _pilot_error(data: TeacherData, rng: np.random.Generator) -> float:
    data = data.take(data.some_units(PILOT_ROWS, rng))
    pilots = [smooth.constant(data)]
    if data.encoded.shape[1]:
        pilots += [smooth.own_linear(data), trees.forest(data, rng, trees.FEWEST_TREES)]
    error = min(np.abs(pilot.held_out - data.label).mean() for pilot in pilots)
    return float(max(error, 1e-4 * data.label.std())) or 1.0
