"""The product's own learning, without the cross-validation that a known truth makes needless."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mol_core.learning.algorithm import Learner
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.progress import Clock
from mol_core.learning.solvers.solver import Joint, Solutions
from mol_core.problem.prepare import prepare
from mol_core.problem.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Trained:
    """One model for each of the weights that were asked for."""

    encoder: Encoder
    joint: Joint
    solved: Solutions

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """(n, 1, M) raw predictions."""
        return self.joint.predict_frame(self.solved.models, frame, self.encoder)


def train(table: pd.DataFrame, weights: np.ndarray, **keywords: Any) -> Trained:
    """`weights` are (M, K) and raw. `keywords` are those of `learn`."""
    prepared = prepare(Recipe(table, **keywords))
    learner = Learner(prepared.problem, prepared.recipe, Clock())
    fit = learner.fit()
    return Trained(learner.encoder, fit.joint, fit.solver.solve(weights, np.inf))


def two_way(count: int, least: float = Recipe.min_weight) -> np.ndarray:
    """(count, 2) evenly spaced weights, from one corner of a study to the other."""
    first = np.linspace(1 - least, least, count)
    return np.column_stack([first, 1 - first])
