"""What all fits of one study share: the problem, its encoded rows and the joint class."""

from dataclasses import dataclass

import numpy as np

from mol_core.learning.features.encoding import Encoder, fit_encoder
from mol_core.learning.models.estimator import OwnEstimator
from mol_core.learning.models.joint import JointClass
from mol_core.learning.models.selection import BuiltInClass
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Setup:
    """`encoded` (n, d) has every row of the problem's table."""

    problem: Problem
    recipe: Recipe
    encoder: Encoder
    encoded: np.ndarray
    joint_class: JointClass


def set_up(problem: Problem, recipe: Recipe, jobs: int = 1, backend: str | None = None) -> Setup:
    """Refuses what cannot work. `jobs` and `backend` are joblib's, for a user's estimator."""
    encoder = fit_encoder(problem.table[problem.full.training], problem.features)
    encoded = encoder.transform(problem.table, np.float32)
    joint_class: JointClass
    if isinstance(recipe.model, str):
        joint_class = BuiltInClass(problem, recipe, encoder, encoded)
    else:
        joint_class = OwnEstimator(recipe.model, problem, encoder, recipe.seed, jobs, backend)
    return Setup(problem, recipe, encoder, encoded, joint_class)
