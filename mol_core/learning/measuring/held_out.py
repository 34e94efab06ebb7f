"""The labeled rows that risks are measured on, and the one way to refit and score on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from mol_core.learning.features.design import row_slices
from mol_core.learning.measuring.band import LossSums
from mol_core.learning.models.joint import Joint, ParetoSet
from mol_core.problem.holding_out.next_period import labeled_share, period_numbers
from mol_core.problem.holding_out.splits import FOLDS, Split
from mol_core.problem.preparing.pool import Mapper
from mol_core.problem.problem import Problem

# Units beyond this many are summed into blocks, which are as independent and far fewer.
MAX_BLOCKS = 600
# With so many, a resample of them is nearly normal.
PAIRS_PER_SHIFT = 8

#: Positions among the held-out rows, and their (n, C, M) raw predictions.
Predictions = tuple[np.ndarray, np.ndarray]


class HeldOutRows:
    """`rows` (n,) are the labeled rows that some split holds out, and `weights` is (n, K)."""

    def __init__(self, problem: Problem, splits: Sequence[Split]) -> None:
        self.problem, self.splits = problem, splits
        self.mask = np.any([split.held_out for split in splits], axis=0)
        weights = problem.label_matrix(self.mask)
        self.rows = np.flatnonzero(weights.any(axis=1))
        self.weights = weights[self.rows]

    @cached_property
    def labels(self) -> np.ndarray:
        """(n, K, C), NaN where an objective's target is empty."""
        labels = self.problem.labels
        return np.stack([labels[o.target][self.rows] for o in self.problem.objectives], axis=1)

    @cached_property
    def blocks(self) -> list[sparse.csc_array]:
        """Per objective, (blocks, n) weights that sum the rows of independent blocks."""
        matrices = []
        for k, weights in enumerate(self.weights.T):
            own = np.flatnonzero(weights)
            unit = np.unique(self.problem.rows.unit[self.rows[own]], return_inverse=True)[1]
            if self.problem.time:
                # A period's rows are dealt out at random, to each block whose number ends so.
                period = period_numbers(self.problem, self.rows)[own]
                unit = np.random.default_rng(0).permutation(len(own)) * FOLDS + period
            shape = (min(unit.max() + 1, MAX_BLOCKS), len(weights))
            blocks = sparse.csc_array((weights[own], (unit % MAX_BLOCKS, own)), shape=shape)
            matrices.append(_with_shifts(blocks, self.problem.label_shifts(k, self.rows), weights))
        return matrices

    def of(self, split: Split) -> np.ndarray:
        """The positions that this split holds out."""
        return np.flatnonzero(split.held_out[self.rows])

    def predict(self, split: Split, joint: Joint, models: np.ndarray) -> Iterator[Predictions]:
        held = self.of(split)
        for at in (held[part] for part in row_slices(len(held))):
            yield at, joint.predict(models, self.problem.table.iloc[self.rows[at]])

    def joined(self, predictions: Iterable[Predictions]) -> np.ndarray:
        """(n, ...) from predictions that cover the rows."""
        whole = None
        for at, raw in predictions:
            whole = np.empty((len(self.rows), *raw.shape[1:])) if whole is None else whole
            whole[at] = raw
        return np.asarray(whole)

    def losses(self, k: int, at: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """(len(at), M) objective k's loss on each row; 0 on a row that is not its own."""
        losses, own = np.zeros((len(at), raw.shape[2])), self.weights[at, k] > 0
        if own.any():
            losses[own] = self.problem.losses[k].value(self.labels[at[own], k], raw[own])
        return losses

    def sums(self, predictions: Iterable[Predictions]) -> LossSums:
        """Predictions are (n, K, C, M) if each objective has its own."""
        sums, misses = list[np.ndarray](), dict[int, np.ndarray]()
        for at, raw in predictions:
            sums = sums or [np.zeros((block.shape[0], raw.shape[-1])) for block in self.blocks]
            for k, block in enumerate(self.blocks):
                losses = self.losses(k, at, raw[:, k] if raw.ndim == 4 else raw)
                sums[k] += block[:, at] @ losses
                if self.problem.objectives[k].side:
                    counts = np.count_nonzero(losses, axis=0), np.count_nonzero(self.weights[at, k])
                    misses[k] = misses.get(k, 0) + np.array(np.broadcast_arrays(*counts))
        weights = [block.sum(axis=1) for block in self.blocks]
        if not self.problem.time:
            return LossSums(sums, weights, misses)
        periods = [np.arange(len(own)) % FOLDS for own in weights]
        return LossSums(sums, weights, misses, periods, labeled_share(self.problem, self.rows))


def _with_shifts(
    blocks: sparse.csc_array, shifts: np.ndarray | None, weights: np.ndarray
) -> sparse.csc_array:
    """Estimated weights add blocks of no weight, which cancel in a risk and vary as it would."""
    if shifts is None:
        return blocks
    moves = (shifts - (shifts @ weights / weights.sum())[:, None]) * weights
    if not (moves := moves[np.abs(moves).max(axis=1) > 1e-9 * weights.max()]).size:
        return blocks
    pairs = sparse.csc_array(np.vstack([moves, -moves]) / np.sqrt(2 * PAIRS_PER_SHIFT))
    return sparse.vstack([blocks, *[pairs] * PAIRS_PER_SHIFT], format="csc")


@dataclass(frozen=True, eq=False)
class Scored:
    """One split's models and their held-out losses. `predictions` are those that were kept."""

    split: Split
    refit: ParetoSet
    sums: LossSums
    predictions: list[Predictions]


def refit_and_score(
    held_out: HeldOutRows,
    splits: Sequence[Split],
    refit: Callable[[Split], ParetoSet],
    mapper: Mapper = map,
    keep: Callable[[], list[int]] | None = None,
) -> Iterable[Scored]:
    """For each split, learn from its training rows and score on its held-out rows.

    `keep` tells, after learning, whose predictions are wanted; by default every model's.
    """

    def score(split: Split) -> Scored:
        learned, kept = refit(split), []

        def predictions() -> Iterator[Predictions]:
            for at, raw in held_out.predict(split, learned.joint, learned.models):
                kept.append((at, raw[..., keep()] if keep else raw))
                yield at, raw

        return Scored(split, learned, held_out.sums(predictions()), kept)

    return mapper(score, splits)
