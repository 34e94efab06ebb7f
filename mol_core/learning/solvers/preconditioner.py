"""Approximate inverse Hessians of weighted sums.

Most models are served by their weighted sum of the objectives' Hessians at one central model.
Where that serves badly, as it does near a class's corner, a model's own Hessian is computed, and
then serves its neighbors too.
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from mol_core.learning.solvers.algebra import cholesky, common_basis, ridged
from mol_core.learning.solvers.batched_loss import BatchedLoss, Chunk
from mol_core.learning.solvers.lbfgs import Precondition
from mol_core.learning.solvers.solver import apart, log_ratios, spread

# A Hessian summed in float32 is definite only with this share of its diagonal added.
HESSIAN_JITTER = 1e-6
# In log ratios of weights: a local Hessian serves this far, and needs no other this near.
REACH = 2.5
NEAR = 1.0
# Local Hessians added at once, and the most entries that all of them may hold.
AT_ONCE = 4
MOST_CELLS = 20_000_000


class Preconditioner:
    def __init__(self, loss: BatchedLoss, penalty: float, central: np.ndarray) -> None:
        self.loss, self.penalty, self.central = loss, penalty, central
        curvature = loss.total(lambda chunk: _curvature(chunk, central).sum(axis=0)).mean()
        #: The penalty is too weak for float32, as on classes that are almost separable.
        self.weak = HESSIAN_JITTER * curvature > 3 * penalty
        self.forget()

    @property
    def dtype(self) -> type:
        return np.float64 if self.weak else np.float32

    def refine(self) -> bool:
        """Take the penalty for weak, since a solve has stalled. False if it was taken so before."""
        if self.weak:
            return False
        self.weak = True
        self.forget()
        vars(self).pop("_basis", None)
        return True

    def forget(self) -> None:
        self._places = np.empty((0, len(self.loss.offsets)))
        self._roots: list[np.ndarray] = []

    def start_near(self, weights: np.ndarray, models: np.ndarray) -> None:
        """For a lone model near its optimum, its own Hessian is cheaper than the shared basis."""
        if len(models) == 1 and not self._roots and "_basis" not in vars(self):
            self.improve(weights, models)

    def at(self, weights: np.ndarray) -> Precondition:
        """For the (P, C) gradients of models with these (M, K) weights."""
        distances = np.hstack([np.full((len(weights), 1), REACH), self._distances(weights)])
        nearest = distances.argmin(axis=1) - 1

        def precondition(open_: np.ndarray, gradient: np.ndarray) -> np.ndarray:
            rows, solved = gradient.transpose(0, 2, 1), np.empty_like(gradient)
            for local in np.unique(nearest[open_]):
                own = nearest[open_] == local
                basis = self._basis[0] if local < 0 else self._roots[local]
                turned = (rows[own].reshape(-1, len(basis)) @ basis).reshape(-1, *rows.shape[1:])
                if local < 0:
                    turned /= (weights[open_[own]] @ self._basis[1])[:, None]
                back = turned.reshape(-1, len(basis)) @ basis.T
                solved[own] = back.reshape(turned.shape).transpose(0, 2, 1)
            return solved

        return precondition

    def improve(self, weights: np.ndarray, models: np.ndarray) -> bool:
        """Add the Hessians of some of these slow models. False if none would be new."""
        before = len(self._roots)
        far = np.flatnonzero((self._distances(weights) > NEAR).all(axis=1))
        for at in far[spread(log_ratios(weights[far]), AT_ONCE)] if len(far) else ():
            room = len(self._roots) * len(self.central) ** 2 < MOST_CELLS
            if room and (self._distances(weights[[at]]) > NEAR).all():
                factor = cholesky(self._hessians(models[at], weights[[at]])[0])
                self._roots.append(linalg.lapack.dtrtri(factor, lower=True)[0].T)
                self._places = np.vstack([self._places, log_ratios(weights[[at]])])
        return len(self._roots) > before

    def _distances(self, weights: np.ndarray) -> np.ndarray:
        return apart(log_ratios(weights), self._places)

    @cached_property
    def _basis(self) -> tuple[np.ndarray, np.ndarray]:
        count = self._places.shape[1]
        return common_basis(self._hessians(self.central, np.eye(count)), np.linspace(1, 0, count))

    def _hessians(self, model: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(M, P, P) at one model, averaged over its outputs."""

        def of_chunk(chunk: Chunk) -> np.ndarray:
            columns = weights @ _curvature(chunk, model).T
            # The two sides of a target have the same curvature.
            distinct = {column.tobytes(): column for column in columns}
            grams = {key: chunk[0].gram(column, self.dtype) for key, column in distinct.items()}
            return np.array([grams[column.tobytes()] for column in columns], dtype=float)

        total = self.loss.total(of_chunk)
        return ridged(total, 2 * self.penalty) if self.weak else definite(total, self.penalty)


def _curvature(chunk: Chunk, model: np.ndarray) -> np.ndarray:
    """(n, K) each row's share of each objective's second derivative."""
    design, labeling = chunk
    origin, model = labeling.origin, model.copy()
    model[0] -= origin
    raw = design.times(model.astype(np.float32)).astype(np.float64) + origin
    curvature = labeling.information(labeling.losses[0].link.mean(raw)).mean(axis=1)
    # Smaller values would be denormal in float32, and slow.
    return np.where(curvature > 1e-20, curvature, 0)


def definite(hessians: np.ndarray, penalty: float) -> np.ndarray:
    """(..., P, P) Hessians of the loss from float32, with the penalty's added."""
    matrices = ridged(hessians, 2 * penalty)
    index = np.arange(matrices.shape[-1])
    matrices[..., index, index] *= 1 + HESSIAN_JITTER * np.sqrt(len(index))
    matrices[..., 0, 0] += HESSIAN_JITTER * penalty
    return matrices
