"""Fitted teachers, and what they say on rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mol_core.learning.distributions import Distributions
from mol_core.learning.features.encoding import Encoder
from mol_core.problem.divergences import Divergence
from mol_core.problem.links import tilted

#: From a clean frame, the same encoded, and (n,) positions in them, to (n, C) means.
Model = Callable[[pd.DataFrame, np.ndarray, np.ndarray], np.ndarray]


def tabulated(means: np.ndarray) -> Model:
    """From (n, C) means on the rows of the study's table, which a frame's index names."""
    return lambda frame, _, rows: means[frame.index[rows]]


def corrected(mean: np.ndarray, factors: np.ndarray | None) -> np.ndarray:
    """With each class's chance multiplied by its factor, if there are any."""
    return mean if factors is None else tilted(mean, factors)[1]


@dataclass(frozen=True, eq=False)
class Teacher:
    """One task's. `shares` say what the model is made of, and `factors` undo sampling by class.

    `held_out`, `unseen` and `reference` are as in `FittedBlend`, but means, on its labeled `rows`.
    `trust` is the share of such a row's own label in its pseudo-label.
    """

    model: Model
    shares: dict[str, float]
    factors: np.ndarray | None
    rows: np.ndarray
    held_out: np.ndarray
    unseen: np.ndarray
    reference: np.ndarray
    trust: float = 0.0

    def mean(self, frame: pd.DataFrame, encoded: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return corrected(self.model(frame, encoded, rows), self.factors)


@dataclass(frozen=True, eq=False)
class Teachers:
    """`floor` (K,) is each teacher's held-out risk. They read rows as `encoder` writes them.

    portable: whether they can label rows beyond the study's table, and go to Dask for that.
    distributions: for sides, with the (n, T) place in them of each row of the table and each task.
    """

    per_task: list[Teacher]
    encoder: Encoder
    task_of: np.ndarray
    costs: tuple[np.ndarray | None, ...]
    losses: tuple[Divergence, ...]
    floor: np.ndarray
    portable: bool
    distributions: tuple[Distributions, np.ndarray] | None = None

    def means(self, frame: pd.DataFrame, encoded: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """(n, T, C) each teacher's prediction where (n, T) `wanted`, and else a placeholder."""
        outputs = self.per_task[0].held_out.shape[1]
        means = np.full((*wanted.shape, outputs), 1 / (outputs + 1))
        for t, teacher in enumerate(self.per_task):
            if (own := wanted[:, t]).any():
                means[own, t] = teacher.mean(frame, encoded, np.flatnonzero(own))
        return means

    def per_objective(
        self, means: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each objective's (n, K) amounts and (n, K, C) labels, from (n, T) weights and means."""
        amounts, label = weights[:, self.task_of], means[:, self.task_of]
        for k, costs in enumerate(self.costs):
            if costs is not None:
                share, label[:, k] = tilted(label[:, k], costs)
                amounts[:, k] *= share
        return amounts, label
