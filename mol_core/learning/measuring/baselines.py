"""What the front is held against: a constant, the teachers, naive forecasts, and today's model."""

from typing import TYPE_CHECKING

import numpy as np

from mol_core.errors import InputError
from mol_core.learning.labeling import best_constant
from mol_core.learning.measuring.held_out import HeldOutRows, Scored
from mol_core.learning.measuring.naive import NAIVE, naive_forecasts
from mol_core.problem.links import tilted

if TYPE_CHECKING:
    from mol_core.learning.setup import Setup

CONSTANT = "constant"
TEACHER = "teacher"
BUILT_IN = (CONSTANT, TEACHER, *NAIVE)


def own_predictions(setup: "Setup", held_out: HeldOutRows, scored: Scored) -> np.ndarray:
    """(n, K, C, 1 or 2) one split's raw predictions by each objective's constant and teacher.

    For a side, they are medians.
    """
    problem, training, teachers = setup.problem, scored.split.training, scored.refit.teachers
    rows = held_out.rows[held_out.of(scored.split)]
    means = {CONSTANT: np.empty((len(rows), len(problem.objectives), problem.outputs))}
    for k, objective in enumerate(problem.objectives):
        weights = problem.label_weights(k, training, by_class=False)
        label = problem.labels[objective.target]
        means[CONSTANT][:, k] = best_constant(problem.losses[k], label, weights)
    if teachers:
        wanted = problem.task_weights[rows] > 0
        frame, encoder = problem.table.iloc[rows], teachers.encoder
        shared = encoder is setup.encoder
        encoded = setup.encoded[rows] if shared else encoder.transform(frame, np.float32)
        means[TEACHER] = teachers.means(frame, encoded, wanted)[:, problem.task_of]
    for mean in means.values():
        for k, objective in enumerate(problem.objectives):
            if objective.class_costs is not None:
                mean[:, k] = tilted(mean[:, k], np.asarray(problem.costs(k)))[1]
            mean[:, k] = problem.link.raw(mean[:, k])
    return np.stack(list(means.values()), axis=3)


def named(
    held_out: HeldOutRows, own: np.ndarray, columns: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """All baselines by name, from `own_predictions` and from the user's columns."""
    renamed = {f"column {k}" if k in BUILT_IN else k: v for k, v in columns.items()}
    found = dict(zip((CONSTANT, TEACHER), np.moveaxis(own, 3, 0), strict=False))
    for name, raw in naive_forecasts(held_out).items():
        found[name] = np.where(np.isnan(raw), found[CONSTANT], raw)
    return found | renamed


def column_predictions(held_out: HeldOutRows, name: str) -> np.ndarray:
    """(n, K, C) raw predictions from a column of numbers, probabilities or classes."""
    problem = held_out.problem
    cells = problem.table[name].iloc[held_out.rows]
    if cells.isna().any():
        raise InputError(
            f"The baseline {name!r} is empty on {cells.isna().sum():,} labeled rows; fill them in, "
            "so that it is measured on the same rows as the front."
        )
    link, target = problem.link, problem.objectives[0].target
    numbers = problem.columns[name].kind in ("number", "boolean") and problem.outputs == 1
    if numbers and cells.astype(float).between(link.low, link.high).all():
        mean = cells.to_numpy(dtype=float)[:, None]
    elif problem.classes and cells.isin(problem.table[target]).all():
        mean = problem.coded(cells, target)
    else:
        wanted = "its predictions, in the target's units"
        if problem.classes:
            wanted = "its predicted class"
            wanted += f", or its probability of {problem.classes[1]!r}" * (problem.outputs == 1)
        raise InputError(
            f"The baseline {name!r} does not suit this study; the column must hold {wanted}."
        )
    return np.repeat(link.raw(mean)[:, None], len(problem.objectives), axis=1)
