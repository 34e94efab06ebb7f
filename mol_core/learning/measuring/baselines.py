"""What the front is held against: a constant, each objective's own teacher, and today's model."""

import numpy as np

from mol_core.errors import InputError
from mol_core.learning.algorithm import Fit, Learner
from mol_core.learning.measuring.held_out import Judged
from mol_core.problem.links import tilted
from mol_core.problem.problem import Problem

CONSTANT = "constant"
TEACHER = "teacher"


def own_predictions(
    learner: Learner, fit: Fit, fold: int | None, rows: np.ndarray
) -> dict[str, np.ndarray]:
    """(n, K, C) raw predictions on held-out `rows`, by a predictor of each objective's own."""
    problem, training = learner.problem, learner.training(fold)
    means = {CONSTANT: np.empty((len(rows), len(problem.objectives), problem.outputs))}
    for k, objective in enumerate(problem.objectives):
        weights = problem.label_weights(k, training, by_class=False)
        total, count = weights @ np.nan_to_num(problem.labels[objective.target]), weights.sum()
        # Half a row of each class keeps the loss of an unseen class finite.
        prior = 0.5 * weights[weights > 0].mean() if problem.classes else 0.0
        means[CONSTANT][:, k] = (total + prior) / (count + prior * len(problem.classes))
    if fit.faculty:
        wanted = problem.task_weights[rows] > 0
        taught = fit.faculty.means(problem.table.iloc[rows], learner.encoded[rows], wanted)
        means[TEACHER] = taught[:, problem.task_of]
    for mean in means.values():
        for k, objective in enumerate(problem.objectives):
            if objective.class_costs is not None:
                mean[:, k] = tilted(mean[:, k], np.asarray(problem.costs(k)))[1]
            mean[:, k] = problem.link.raw(mean[:, k])
    return means


def column_predictions(judged: Judged, name: str) -> np.ndarray:
    """(n, K, C) raw predictions from a column of numbers, probabilities or classes."""
    problem = judged.problem
    cells = problem.table[name].iloc[judged.rows]
    if cells.isna().any():
        raise InputError(
            f"The baseline {name!r} is empty on {cells.isna().sum():,} labeled rows; fill them in, "
            "so that it is measured on the same rows as the front."
        )
    if problem.columns[name].kind in ("number", "boolean") and problem.outputs == 1:
        mean = cells.to_numpy(dtype=float)[:, None]
        low, high = (-np.inf, np.inf) if problem.link.name == "identity" else (0, np.inf)
        usable = (mean >= low) & (mean <= (1 if problem.classes else high))
    else:
        usable = np.zeros(1, dtype=bool)
    if not usable.all() and _names_classes(problem, name, judged.rows):
        mean, usable = problem.coded(cells, problem.objectives[0].target), np.ones(1, dtype=bool)
    if not usable.all():
        wanted = "its predictions, in the target's units"
        if problem.classes:
            wanted = "its predicted class"
            wanted += f", or its probability of {problem.classes[1]!r}" * (problem.outputs == 1)
        raise InputError(
            f"The baseline {name!r} does not suit this study; the column must hold {wanted}."
        )
    return np.repeat(problem.link.raw(mean)[:, None], len(problem.objectives), axis=1)


def _names_classes(problem: Problem, name: str, rows: np.ndarray) -> bool:
    target = problem.table[problem.objectives[0].target]
    return bool(problem.classes) and bool(problem.table[name].iloc[rows].isin(target).all())
