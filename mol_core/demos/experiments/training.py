"""The product's own learning, without the cross-validation that a known truth makes needless."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mol_core.learning.algorithm import ALGORITHMS
from mol_core.learning.models.joint import Joint
from mol_core.learning.setup import set_up
from mol_core.learning.solvers.solver import Solutions
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Trained:
    """One model for each of the weights that were asked for."""

    joint: Joint
    solved: Solutions

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """(n, 1, M) raw predictions."""
        return self.joint.predict(self.solved.models, frame)


def train(table: pd.DataFrame, weights: np.ndarray, **keywords: Any) -> Trained:
    """`weights` are (M, K) and raw. `keywords` are those of `learn`."""
    prepared = prepare(Recipe(table, **keywords))
    setup, algorithm = set_up(prepared.problem, prepared.recipe), ALGORITHMS[prepared.recipe.method]
    training = prepared.problem.full.training
    return algorithm(
        setup, training, lambda fit: Trained(fit.joint, fit.solver.solve(weights, np.inf))
    )


def two_way(count: int, least: float = Recipe.min_weight) -> np.ndarray:
    """(count, 2) evenly spaced weights, from one corner of a study to the other."""
    first = np.linspace(1 - least, least, count)
    return np.column_stack([first, 1 - first])
