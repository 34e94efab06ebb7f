"""Passes over the pool for many models at once, each a matrix product per chunk."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import TypeVar

import numpy as np

from mol_core.learning.features.design import Design, row_slices, stack
from mol_core.learning.labeling import Labeling
from mol_core.learning.sides import Means
from mol_core.learning.solvers.cone import Cone
from mol_core.learning.solvers.lbfgs import Done, Interrupt, Precondition, lbfgs
from mol_core.problem.preparing.pool import Mapper

# Raw predictions per row in one product: enough for BLAS to be efficient, and no more.
BATCH = 128
# The most rounding in a summed loss, in units of the precision's epsilon.
ROUNDING = 2000

Chunk = tuple[Design, Labeling]
Result = TypeVar("Result")


@dataclass(eq=False)
class BatchedLoss:
    """Coefficients are (M, P, C) and weights (M, K). Nothing here includes floors."""

    chunks: Sequence[Chunk]
    mapper: Mapper = map

    @property
    def kind(self) -> Means:
        return self.chunks[0][1].kind

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.asarray(sum(labeling.offsets for _, labeling in self.chunks))

    def select(self, columns: np.ndarray) -> "BatchedLoss":
        return replace(self, chunks=[(d.select(columns), labeling) for d, labeling in self.chunks])

    def total(self, function: Callable[[Chunk], Result]) -> Result:
        """Sums in the chunks' order, so that the result does not depend on the threads."""
        return reduce(add, self.mapper(function, self.chunks))

    def _batches(self, coefficients: np.ndarray, dtype: type) -> Iterator[tuple[slice, np.ndarray]]:
        count = -(-coefficients[:, 0].size // BATCH)
        if origin := self.chunks[0][1].origin:
            coefficients = coefficients.copy()
            coefficients[:, 0] -= origin
        for batch in row_slices(len(coefficients), -(-len(coefficients) // count)):
            yield batch, stack(coefficients[batch], dtype)

    def gradients(
        self, weights: np.ndarray, coefficients: np.ndarray, penalty: float, dtype: type
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each model's penalized weighted sum, less offsets, and its gradient."""
        batches = list(self._batches(coefficients, dtype))

        def of_chunk(chunk: Chunk) -> np.ndarray:
            design, labeling = chunk[0].astype(dtype), chunk[1]
            sums = np.empty((len(weights), 1 + coefficients[0].size))
            for batch, stacked in batches:
                with np.errstate(over="ignore", invalid="ignore", under="ignore"):
                    value, residual = labeling.weighted(weights[batch], design.raw(stacked))
                    gradient = design.transposed_times(residual.reshape(len(design), -1))
                sums[batch, 0], sums[batch, 1:] = value, gradient.reshape(-1, len(value)).T
            return sums

        sums = self.total(of_chunk)
        gradient = sums[:, 1:].reshape(coefficients.shape)
        gradient[:, 1:] += 2 * penalty * coefficients[:, 1:]
        return sums[:, 0] + penalty * squared_length(coefficients), gradient

    def distances(self, coefficients: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """(M, K) mean losses against the labels."""
        batches = [stacked for _, stacked in self._batches(coefficients, dtype)]
        return self.total(lambda p: np.vstack([p[1].distances(p[0].raw(each)) for each in batches]))

    def minimize(
        self,
        weights: np.ndarray,
        start: np.ndarray,
        penalty: float,
        precondition: Precondition,
        done: Done,
        dtype: type,
        interrupt: Interrupt | None = None,
        cone: Cone | None = None,
        *,
        last_step_free: bool = True,
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `lbfgs`; `precondition` and `done` see gradients shaped like the coefficients."""
        shape = (-1, *start.shape[1:])
        noise = np.zeros(len(start))

        def evaluate(open_: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            value, gradient = self.gradients(weights[open_], points.reshape(shape), penalty, dtype)
            if not noise.any():
                size = np.abs(value) + weights @ np.abs(self.offsets)
                noise[:] = ROUNDING * np.finfo(dtype).eps * size
            return value, gradient.reshape(points.shape)

        points, unfinished = lbfgs(
            start.reshape(len(start), -1),
            evaluate,
            lambda open_, rows: precondition(open_, rows.reshape(shape)).reshape(rows.shape),
            lambda open_, rows, decrement: done(open_, rows.reshape(shape), decrement),
            noise,
            last_step_free=last_step_free,
            interrupt=interrupt,
            cone=cone,
        )
        return points.reshape(shape), unfinished


def squared_length(coefficients: np.ndarray) -> np.ndarray:
    """(M,) what the penalty multiplies."""
    return np.asarray(np.einsum("mpc,mpc->m", coefficients[:, 1:], coefficients[:, 1:]))
