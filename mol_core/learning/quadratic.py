"""Square loss. Each objective reduces to moments, and no solve looks at a row again.

risk_k(b) = floor_k + square_k - 2 cross_k . b + b' gram_k b + penalty |b[1:]|^2
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mol_core.learning.algebra import cholesky, common_basis, ridged, solve_with
from mol_core.learning.design import Design
from mol_core.learning.labeling import Labeling
from mol_core.learning.solver import Solutions, log_ratios, spread

# One eigendecomposition costs about as much as this many Cholesky factors.
FACTORS_PER_BASIS = 16
# Exact solves whose solutions and derivatives span the reduced basis.
ANCHORS = 25


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums over rows, weighted by mass: gram (K, P, P), cross (K, P) and square (K,).

    Labels count from `center`, which keeps a large mean from cancelling the risks' digits.
    """

    gram: np.ndarray
    cross: np.ndarray
    square: np.ndarray
    center: float

    @classmethod
    def of(cls, design: Design, labeling: Labeling, center: float) -> "Moments":
        mass, label = labeling.mass, labeling.label[..., 0] - center
        # Objectives on the same rows, such as one per target, share a Gram matrix.
        distinct = {column.tobytes(): column for column in mass.T}
        grams = {key: design.gram(column) for key, column in distinct.items()}
        return cls(
            np.stack([grams[column.tobytes()] for column in mass.T]),
            design.transposed_times(mass * label).T,
            (mass * label**2).sum(axis=0),
            center,
        )

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.gram + other.gram,
            self.cross + other.cross,
            self.square + other.square,
            self.center,
        )

    def scaled(self, factors: np.ndarray) -> "Moments":
        gram, cross = self.gram * factors[:, None, None], self.cross * factors[:, None]
        return Moments(gram, cross, self.square * factors, self.center)

    def select(self, columns: np.ndarray) -> "Moments":
        gram = self.gram.take(columns, axis=1).take(columns, axis=2)
        return replace(self, gram=gram, cross=self.cross[:, columns])

    def distances(self, centered: np.ndarray) -> np.ndarray:
        """(M, K) mean squared distances of (M, P) coefficients whose intercept omits `center`."""
        curved = [np.einsum("mp,mp->m", centered @ gram, centered) for gram in self.gram]
        distances = self.square - 2 * centered @ self.cross.T + np.column_stack(curved)
        return np.asarray(np.maximum(distances, 0))


class QuadraticSolver:
    convex = True
    cheap = True

    def __init__(self, moments: Moments, floor: np.ndarray, penalty: float) -> None:
        self.moments = replace(moments, gram=ridged(moments.gram, penalty))
        self.floor = floor

    def fit(self, weights: np.ndarray) -> np.ndarray:
        return self._models(self._centered(weights, exact=False)[0])

    def solve(self, weights: np.ndarray, slack: float | np.ndarray = 0.0) -> Solutions:
        centered, exact = self._centered(weights, exact=bool(np.isfinite(slack).any()))
        risks = self.floor + self.moments.distances(centered)
        proven = np.full(len(weights), 0.0 if exact else np.inf)
        return Solutions(weights, risks, proven, self._models(centered))

    def _models(self, centered: np.ndarray) -> np.ndarray:
        models = centered[..., None].copy()
        models[:, 0] += self.moments.center
        return models

    def _centered(self, weights: np.ndarray, *, exact: bool) -> tuple[np.ndarray, bool]:
        count, objectives = weights.shape
        if objectives == 2 and (count > FACTORS_PER_BASIS or "_pencil" in vars(self)):
            basis, diagonals = self._pencil
            return (weights @ self.moments.cross @ basis / (weights @ diagonals)) @ basis.T, True
        if exact or count <= 2 * ANCHORS or self.moments.cross.shape[1] <= ANCHORS * objectives:
            return np.array([self._factored(row)[1] for row in weights]), True
        return self._reduced(weights), False

    @cached_property
    def _pencil(self) -> tuple[np.ndarray, np.ndarray]:
        return common_basis(self.moments.gram, np.array([1.0, 0.0]))

    def _factored(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        factor = cholesky(np.tensordot(weights, self.moments.gram, 1))
        return factor, solve_with(factor, weights @ self.moments.cross)

    def _reduced(self, weights: np.ndarray) -> np.ndarray:
        """Solve within the span of some exact solutions and of their derivatives in the weights."""
        gram, cross = self.moments.gram, self.moments.cross
        directions = []
        for anchor in weights[spread(log_ratios(weights), ANCHORS)]:
            factor, solution = self._factored(anchor)
            directions += [solution, *solve_with(factor, (cross - gram @ solution)[1:].T).T]
        basis = np.linalg.qr(np.column_stack(directions))[0]
        small, right = basis.T @ (gram @ basis), weights @ cross @ basis
        solved = [
            solve_with(cholesky(np.tensordot(row, small, 1)), side)
            for row, side in zip(weights, right, strict=True)
        ]
        return np.asarray(np.array(solved) @ basis.T)
