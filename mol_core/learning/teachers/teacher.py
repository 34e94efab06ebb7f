"""Fitted teachers, and what they say on rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mol_core.learning.distributions import Distributions
from mol_core.learning.features.design import row_slices
from mol_core.learning.teachers.blend import Blend
from mol_core.learning.teachers.custom import Custom
from mol_core.problem.divergences import Divergence
from mol_core.problem.links import tilted


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A teacher's (n, C) means on the rows of the study's table, which a frame's index names."""

    means: np.ndarray
    shares: dict[str, float]

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.means[frame.index])


@dataclass(frozen=True, eq=False)
class Teacher:
    """`task_index` is the task's number within a blend. `factors` undo sampling by class."""

    model: Blend | Custom | Tabulated
    task_index: int
    loss: Divergence
    factors: np.ndarray | None

    def mean(self, frame: pd.DataFrame, encoded: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if not isinstance(self.model, Blend):
            return self.corrected(self.model(frame.iloc[rows]))
        parts = (rows[part] for part in row_slices(len(rows)))
        raw = [self.model(encoded[at], np.full(len(at), self.task_index)) for at in parts]
        return self.corrected(self.loss.link.mean(np.vstack(raw)))

    def corrected(self, mean: np.ndarray) -> np.ndarray:
        return mean if self.factors is None else tilted(mean, self.factors)[1]

    @property
    def shares(self) -> dict[str, float]:
        if isinstance(self.model, Custom):
            return {type(self.model.estimator).__name__: 1.0}
        return self.model.shares


@dataclass(frozen=True, eq=False)
class Teachers:
    """`floor` (K,) is each teacher's held-out risk. Under square loss, it can go to Dask.

    distributions: for sides, with the (n, T) place in them of each row of the table and each task.
    """

    per_task: tuple[Teacher, ...]
    task_of: np.ndarray
    costs: tuple[np.ndarray | None, ...]
    losses: tuple[Divergence, ...]
    floor: np.ndarray
    outputs: int
    distributions: tuple[Distributions, np.ndarray] | None = None

    def means(self, frame: pd.DataFrame, encoded: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """(n, T, C) each teacher's prediction where (n, T) `wanted`, and else a placeholder."""
        means = np.full((*wanted.shape, self.outputs), 1 / (self.outputs + 1))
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


@dataclass(frozen=True, eq=False)
class HeldOutMeans:
    """A teacher's means on its labeled rows; `unseen` and `reference` are as in `FittedBlend`.

    `trust` is the share of a row's own label in its pseudo-label.
    """

    rows: np.ndarray
    mean: np.ndarray
    unseen: np.ndarray
    reference: np.ndarray
    trust: float = 0.0
