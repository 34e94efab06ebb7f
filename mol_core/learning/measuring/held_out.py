"""Step 4: risks on true labels that a model did not see, and a band around them.

The band is a studentized bootstrap of the log risk. Its critical values are quantiles of the
largest error over the models, so it holds for whichever model is picked after looking.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from mol_core.learning.features.design import chunks
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.solvers.solver import Joint
from mol_core.problem.problem import Problem

LEVEL = 0.95
DRAWS = 2000
# Units beyond this many are summed into blocks, which are as independent and far fewer.
MAX_BLOCKS = 600
# Neighboring models have nearly the same errors, so this many stand for all.
BAND_MODELS = 100
# With a handful of labels the bootstrap's quantiles explode; the band stops at this factor.
WIDEST = np.log(1e3)

#: Positions among the judged rows, and their (n, C, M) raw predictions.
Part = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Judged:
    """The labeled rows that are held out once: their positions, and (n, K) their weights."""

    problem: Problem

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self._everywhere.any(axis=1))

    @cached_property
    def _everywhere(self) -> np.ndarray:
        held = self.problem.rows.fold >= 0
        count = len(self.problem.objectives)
        return np.column_stack([self.problem.label_weights(k, held) for k in range(count)])

    @cached_property
    def weights(self) -> np.ndarray:
        return np.asarray(self._everywhere[self.rows])

    @cached_property
    def labels(self) -> np.ndarray:
        """(n, K, C), NaN where an objective's target is empty."""
        labels = self.problem.labels
        return np.stack([labels[o.target][self.rows] for o in self.problem.objectives], axis=1)

    @cached_property
    def fold(self) -> np.ndarray:
        return np.asarray(self.problem.rows.fold[self.rows])

    @cached_property
    def blocks(self) -> list[sparse.csc_array]:
        """Per objective, (blocks, n) weights that sum the rows of independent blocks."""
        matrices = []
        for weights in self.weights.T:
            own = np.flatnonzero(weights)
            unit = np.unique(self.problem.rows.unit[self.rows[own]], return_inverse=True)[1]
            shape = (min(unit.max() + 1, MAX_BLOCKS), len(weights))
            matrices.append(sparse.csc_array((weights[own], (unit % MAX_BLOCKS, own)), shape=shape))
        return matrices

    def held(self, fold: int | None) -> np.ndarray:
        """The positions that judge a fold's fit, or with None the full fit on a test table."""
        return np.flatnonzero(self.fold == (fold or 0))

    def parts(
        self, fold: int | None, joint: Joint, models: np.ndarray, encoder: Encoder
    ) -> Iterator[Part]:
        held = self.held(fold)
        for part in chunks(len(held)):
            frame = self.problem.table.iloc[self.rows[held[part]]]
            yield held[part], joint.predict_frame(models, frame, encoder)

    def tally(self, predictions: Iterable[Part]) -> "Tally":
        sums: list[np.ndarray] = []
        for at, raw in predictions:
            sums = sums or [np.zeros((block.shape[0], raw.shape[2])) for block in self.blocks]
            for k, loss in enumerate(self.problem.losses):
                own = self.weights[at, k] > 0
                if own.any():
                    sums[k] += self.blocks[k][:, at[own]] @ loss.value(
                        self.labels[at[own], k], raw[own]
                    )
        return Tally(sums, [block.sum(axis=1) for block in self.blocks])


@dataclass(frozen=True, eq=False)
class Tally:
    """Per objective: (blocks, M) weighted sums of losses, and (blocks,) sums of weights."""

    losses: list[np.ndarray]
    weights: list[np.ndarray]

    def __add__(self, other: "Tally") -> "Tally":
        return Tally([a + b for a, b in zip(self.losses, other.losses, strict=True)], self.weights)

    @cached_property
    def risks(self) -> np.ndarray:
        """(M, K)."""
        pairs = zip(self.losses, self.weights, strict=True)
        return np.column_stack([losses.sum(axis=0) / weights.sum() for losses, weights in pairs])

    def _deviations(self, k: int) -> np.ndarray:
        """(blocks, M) each block's part in the relative error of the risk."""
        total = self.losses[k].sum(axis=0)
        shares = np.divide(self.losses[k], total, np.zeros_like(self.losses[k]), where=total > 0)
        return np.asarray(shares - np.outer(self.weights[k] / self.weights[k].sum(), total > 0))

    @cached_property
    def errors(self) -> np.ndarray:
        """(M, K) standard errors of the log risks."""
        count = len(self.losses)
        return np.column_stack([np.linalg.norm(self._deviations(k), axis=0) for k in range(count)])

    def critical_values(self, models: np.ndarray, seed: int) -> np.ndarray:
        """(2, K) how many standard errors the band reaches down and up, for these models."""
        count = len(self.losses)
        tail = (1 - LEVEL ** (1 / count)) / 2
        critical = np.empty((2, count))
        for k, weights in enumerate(self.weights):
            size, deviations = len(weights), self._deviations(k)[:, models].astype(np.float32)
            share = (weights / weights.sum()).astype(np.float32)[:, None]
            drawn = np.random.default_rng(seed).integers(size, size=(DRAWS, size))
            drawn += size * np.arange(DRAWS)[:, None]
            counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
            times = counts.astype(np.float32)
            total = times @ share
            shift = times @ deviations / total
            squares = times @ deviations**2 - 2 * shift * (times @ (deviations * share))
            squares += shift**2 * (times @ share**2)
            ratio = np.maximum(1 + shift, 1e-6)
            error = np.sqrt(np.maximum(squares, 1e-18)) / (total * ratio)
            studentized = np.log(ratio) / error
            extremes = np.array([studentized.max(axis=1), -studentized.min(axis=1)])
            student = -special.stdtrit(max(size - 1, 1), tail) * np.sqrt(size / max(size - 1, 1))
            critical[:, k] = np.maximum(np.quantile(extremes, 1 - tail, axis=1), student)
        return critical


def joined(parts: Sequence[Part]) -> np.ndarray:
    """(n, C, M) from parts that cover the judged rows."""
    at, raw = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return np.asarray(raw[np.argsort(at)])


def band(
    risks: np.ndarray, errors: np.ndarray, critical: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    down, up = np.minimum(critical[:, None] * errors, WIDEST)
    return risks * np.exp(-down), risks * np.exp(up)
