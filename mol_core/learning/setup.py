"""What all fits of one study share: the problem, its encoded rows and the joint class."""

from dataclasses import dataclass

import numpy as np

from mol_core.learning.features.encoding import Encoder, fit_encoder
from mol_core.learning.models.estimator import OwnEstimator
from mol_core.learning.models.joint import JointClass
from mol_core.learning.models.selection import BuiltInClass
from mol_core.problem.pool import Mapper
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.problem.splits import FULL, Split


@dataclass(frozen=True, eq=False)
class Setup:
    """`encoded` (n, d) has every row of the problem's table."""

    problem: Problem
    recipe: Recipe
    encoder: Encoder
    encoded: np.ndarray
    joint_class: JointClass
    jobs: int
    backend: str | None

    def of(self, split: Split) -> "Setup":
        """Folds share the encoder, which uses no label. A period's must not see later rows."""
        if self.problem.time is None or split.name == FULL:
            return self
        return set_up(self.problem, self.recipe, self.jobs, self.backend, split)


def set_up(
    problem: Problem,
    recipe: Recipe,
    jobs: int = 1,
    backend: str | None = None,
    split: Split | None = None,
    mapper: Mapper = map,
) -> Setup:
    """Refuses what cannot work. `jobs` and `backend` are joblib's, for a user's estimator."""
    training = (split if split and problem.time else problem.full).training
    encoder = fit_encoder(problem.table[training], problem.features, mapper)
    encoded = encoder.transform(problem.table, np.float32, mapper)
    joint_class: JointClass
    if isinstance(recipe.model, str):
        joint_class = BuiltInClass(problem, recipe, encoder, encoded)
    else:
        joint_class = OwnEstimator(recipe.model, problem, encoder, recipe.seed, jobs, backend)
    return Setup(problem, recipe, encoder, encoded, joint_class, jobs, backend)
