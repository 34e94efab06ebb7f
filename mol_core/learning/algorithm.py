"""The pseudo-label algorithm of Wegel, So, Park and Yang (arXiv 2508.17152).

Objective k has the risk R_k(g) = E loss_k(Y, g(X)), and its best predictor is f*_k. For a Bregman
loss the risk splits into noise and a distance, and the distance needs no labels:

    R_k(g) = E loss_k(Y, f*_k(X)) + E loss_k(f*_k(X), g(X))

A teacher f_k stands in for f*_k, its held-out risk for the noise, and the pool for the expectation:

    estimated_k(g) = floor_k + sum_i mass_ki loss_k(f_k(x_i), g(x_i)) + penalty(g)

The Pareto set has, for each weight vector w, the model of the joint class G that minimizes

    sum_k w_k estimated_k(g)

A side's loss does not split. Its teacher gives a distribution, and its estimated risk is the loss
expected under that, with no floor.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from mol_core.learning.models.joint import Fit
from mol_core.learning.setup import Setup
from mol_core.learning.teachers.pseudo_labeling import fit_teachers, pseudo_label
from mol_core.learning.teachers.sides import blurred_labels

Solved = TypeVar("Solved")


def pseudo_labeling(setup: Setup, training: np.ndarray, solve: Callable[[Fit], Solved]) -> Solved:
    """Learn from the (n,) `training` rows. `solve` covers the front, or has its own weights."""
    teachers = fit_teachers(setup, training)
    labeling = pseudo_label(setup, training, teachers)
    joint, solver = setup.scored(labeling).joint_class.fit(labeling, noisy=False)
    return solve(Fit(teachers, labeling, joint, solver))


def supervised(setup: Setup, training: np.ndarray, solve: Callable[[Fit], Solved]) -> Solved:
    """The last two steps on the true labels alone."""
    labeling = blurred_labels(setup, training)
    joint, solver = setup.scored(labeling).joint_class.fit(labeling, noisy=True)
    return solve(Fit(None, labeling, joint, solver))


# What each method runs. "auto" may then fall back on the labels alone.
ALGORITHMS = {"auto": pseudo_labeling, "pseudo-label": pseudo_labeling, "supervised": supervised}
