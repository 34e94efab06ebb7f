"""The product's own learning, without the cross-validation that a known truth makes needless."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mol_core.learning.builtin import BuiltIn
from mol_core.learning.fitting import Learner
from mol_core.learning.labeling import Labeling
from mol_core.learning.solver import Solutions
from mol_core.learning.stages import Clock
from mol_core.problem.prepare import prepare
from mol_core.problem.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Trained:
    """One model for each of the weights that were asked for."""

    learner: Learner
    labeling: Labeling
    joint: BuiltIn
    solved: Solutions

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """(n, 1, M) raw predictions."""
        return self.joint.predict_frame(self.solved.models, frame, self.learner.encoder)

    def with_penalty(self, factor: float) -> "Trained":
        """Solved again, with the tuned penalty times `factor`."""
        joint, weights = (
            replace(self.joint, penalty=factor * self.joint.penalty),
            self.solved.weights,
        )
        pool = self.learner.encoded[self.labeling.rows]
        solver = joint.solver(pool, self.labeling, weights, self.solved.models)
        return replace(self, joint=joint, solved=solver.solve(weights, np.inf))


def train(table: pd.DataFrame, weights: np.ndarray, **keywords: Any) -> Trained:
    """`weights` are (M, K) and raw. `keywords` are those of `learn`."""
    prepared = prepare(Recipe(table, **keywords))
    learner = Learner(prepared.problem, prepared.recipe, Clock())
    fit = learner.fit()
    assert isinstance(fit.joint, BuiltIn)
    return Trained(learner, fit.labeling, fit.joint, fit.solver.solve(weights, np.inf))


def two_way(count: int) -> np.ndarray:
    """(count, 2) evenly spaced weights, from one corner of a study to the other."""
    first = np.linspace(1 - Recipe.min_weight, Recipe.min_weight, count)
    return np.column_stack([first, 1 - first])
