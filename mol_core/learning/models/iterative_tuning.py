"""Trials of a penalty under a loss without moments. One L-BFGS run serves all folds and probes."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import linalg

from mol_core.learning.features.design import Design
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.tuning import INNER_FOLDS, WEAK_PENALTY_ROWS, Attempt, Trial
from mol_core.learning.solvers.algebra import cholesky, solve_with
from mol_core.learning.solvers.batched_loss import BatchedLoss, Chunk, squared_length
from mol_core.learning.solvers.cone import Cone
from mol_core.learning.solvers.iterative import IterativeSolver
from mol_core.learning.solvers.preconditioner import definite
from mol_core.learning.solvers.solver import Solver

# The share of the risk by which the sketch before the trials may stop short.
SKETCH_DECREMENT = 3e-3


class IterativeTuner:
    def __init__(
        self, folds: Sequence[Sequence[Chunk]], labeling: Labeling, probes: np.ndarray
    ) -> None:
        self.folds, self.labeling, self.probes = folds, labeling, probes
        self.weights, self.link = probes.mean(axis=0), labeling.losses[0].link
        self.overall = labeling.mean_label(self.weights)
        self.origin, kind = labeling.origin, labeling.kind
        constant = self.link.raw(self.overall)[..., None] - self.origin
        spread = labeling.distances(np.repeat(constant, len(labeling), axis=0))[0]
        self.size = float(self.weights @ (labeling.floor + spread))
        soft = labeling.soft(self.weights)
        self._linearize(partial(self._softened, kind.softening[0 if soft else 1]))
        self.curvature = float(self.systems[:, 0, 0].sum() / 2) * kind.penalty_scale(len(labeling))
        if not soft:
            # Hard labels say little about the curvature at the optimum; a rough model does.
            columns = np.arange(self.systems.shape[1])
            attempt = self._trials(columns, 1, self.weights[None], SKETCH_DECREMENT)
            sketch = attempt(self.curvature * WEAK_PENALTY_ROWS / len(labeling)).central
            sketch[0] -= self.origin
            single = sketch.astype(np.float32)
            origin = np.float64(self.origin) if self.origin else 0.0
            self._linearize(lambda chunk: self.link.mean(chunk[0].times(single) + origin))

    def _softened(self, softening: float, chunk: Chunk) -> np.ndarray:
        label = chunk[1].mixed(self.weights)[1]
        return np.asarray(label + softening * (self.overall - label))

    def _linearize(self, mean_of: Callable[[Chunk], np.ndarray]) -> None:
        """Per fold, (P, P + C) the normal equations for fitting the link of these means."""

        def system(chunk: Chunk) -> np.ndarray:
            (design, labeling), mean = chunk, mean_of(chunk)
            curvature = (labeling.information(mean) @ self.weights).mean(axis=1)
            raw = design.less_offset(self.link.raw(mean) - self.origin)
            side = (curvature[:, None] * raw).astype(np.float32)
            both = [design.gram(curvature, np.float32), design.transposed_times(side)]
            return np.hstack(both, dtype=np.float64)

        self.systems = np.array([BatchedLoss(fold).total(system) for fold in self.folds])

    def trials(self, columns: np.ndarray, folds: int) -> Attempt:
        return self._trials(columns, folds, self.probes, self.labeling.kind.trial_decrement)

    def _trials(
        self, columns: np.ndarray, folds: int, probes: np.ndarray, decrement: float
    ) -> Attempt:
        parts = [BatchedLoss(fold).select(columns) for fold in self.folds]
        rests = (self.systems.sum(axis=0) - self.systems[:folds])[:, columns]
        hessians, sides = rests[:, :, columns], rests[:, :, self.systems.shape[1] :]
        if folds == 1:
            loss = BatchedLoss([chunk for part in parts[1:] for chunk in part.chunks])
        else:
            loss = BatchedLoss([_without_each_fold(parts, self.labeling)])
        weights = linalg.block_diag(*[probes] * folds)
        fold_of = np.repeat(np.arange(folds), len(probes))
        last: np.ndarray | None = None

        def attempt(penalty: float) -> Trial:
            nonlocal last
            factors = [cholesky(matrix) for matrix in definite(hessians, penalty)]

            def precondition(open_: np.ndarray, gradient: np.ndarray) -> np.ndarray:
                solved = np.empty_like(gradient)
                for fold in np.unique(fold_of[open_]):
                    own = fold_of[open_] == fold
                    side = gradient[own].transpose(1, 0, 2)
                    step = solve_with(factors[fold], side.reshape(len(columns), -1))
                    solved[own] = step.reshape(side.shape).transpose(1, 0, 2)
                return solved

            def done(_: np.ndarray, __: np.ndarray, drop: np.ndarray) -> np.ndarray:
                return drop <= decrement * self.size

            if last is None:
                last = np.array(list(map(solve_with, factors, sides)))[fold_of]
                last[:, 0] += self.origin
            last = loss.minimize(weights, last, penalty, precondition, done, np.float32)[0]
            models = last.reshape(folds, len(probes), *last.shape[1:])
            losses = [
                (part.distances(own, np.float32) * probes).sum(axis=1).mean()
                for part, own in zip(parts, models, strict=False)
            ]
            term = penalty * squared_length(models[0]).mean() / INNER_FOLDS
            return Trial(penalty, np.array(losses), term, models[0].mean(axis=0), decrement)

        return attempt

    def solver(self, columns: np.ndarray, trial: Trial, cone: Cone | None) -> Solver:
        loss = BatchedLoss([chunk for fold in self.folds for chunk in fold]).select(columns)
        return IterativeSolver(loss, self.labeling.floor, trial.penalty, trial.central, cone)


def _without_each_fold(parts: Sequence[BatchedLoss], whole: Labeling) -> Chunk:
    """A small pool as one chunk, with a copy of the objectives for each fold that omits it."""
    designs, labelings = zip(*(chunk for part in parts for chunk in part.chunks), strict=True)
    fold = np.repeat(np.arange(len(parts)), [sum(len(d) for d, _ in part.chunks) for part in parts])
    order = np.searchsorted(whole.rows, np.concatenate([each.rows for each in labelings]))
    labeling = whole.take(order).without_each(fold, len(parts))
    offsets = [design.offset for design in designs if design.offset is not None]
    dense = np.vstack([design.dense for design in designs])
    return Design(dense, None, np.vstack(offsets) if offsets else None), labeling
