"""Square loss. Each objective reduces to moments, and no solve looks at a row again.

risk_k(b) = floor_k + square_k - 2 cross_k . b + b' gram_k b + penalty |b[1:]|^2
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mol_core.learning.features.design import Design
from mol_core.learning.labeling import Labeling
from mol_core.learning.solvers.algebra import cholesky, common_basis, ridged, solve_with
from mol_core.learning.solvers.cone import Cone, multipliers
from mol_core.learning.solvers.solver import Solutions, log_ratios, spread

# One eigendecomposition costs about as much as this many Cholesky factors.
FACTORS_PER_BASIS = 16
# Exact solves whose solutions and derivatives span the reduced basis, and the highest order of
# those derivatives. Fewer objectives have fewer of each order, so they can afford higher ones.
ANCHORS = {2: (3, 6), 3: (9, 2)}
MANY_ANCHORS = (25, 1)
# Those counts serve weights within this factor of each other; a wider front takes more anchors.
ANCHORED_RATIO = 100
# Up to this many features, exact solves cost no more than a reduced basis does.
FEW_FEATURES = 100


@dataclass(frozen=True, eq=False)
class GramMoments:
    """Sums over rows, weighted by mass: gram (K, P, P), cross (K, P) and square (K,).

    Labels count from `center`, which keeps a large mean from cancelling the risks' digits.
    """

    gram: np.ndarray
    cross: np.ndarray
    square: np.ndarray
    center: float

    @classmethod
    def of(cls, design: Design, labeling: Labeling, center: float) -> "GramMoments":
        mass, label = labeling.mass, design.less_offset(labeling.label[..., 0]) - center
        # Objectives on the same rows, such as one per target, share a Gram matrix.
        distinct = {column.tobytes(): column for column in mass.T}
        grams = {key: design.gram(column) for key, column in distinct.items()}
        gram = np.stack([grams[column.tobytes()] for column in mass.T])
        cross, square = design.transposed_times(mass * label).T, (mass * label**2).sum(axis=0)
        return cls(gram, cross, square, center)

    def __add__(self, other: "GramMoments") -> "GramMoments":
        gram, cross = self.gram + other.gram, self.cross + other.cross
        return GramMoments(gram, cross, self.square + other.square, self.center)

    def scaled(self, factors: np.ndarray) -> "GramMoments":
        gram, cross = self.gram * factors[:, None, None], self.cross * factors[:, None]
        return GramMoments(gram, cross, self.square * factors, self.center)

    def select(self, columns: np.ndarray) -> "GramMoments":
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

    def __init__(
        self, moments: GramMoments, floor: np.ndarray, penalty: float, cone: Cone | None = None
    ) -> None:
        self.moments = replace(moments, gram=ridged(moments.gram, penalty)) if penalty else moments
        self.floor, self.cone = floor, cone

    def fit(self, weights: np.ndarray) -> np.ndarray:
        reduced = self._reduced(weights)
        return self._models(self._exact(weights) if reduced is None else reduced)

    def solve(self, weights: np.ndarray, slack: float | np.ndarray = 0.0) -> Solutions:
        # A rough look at two objectives is followed by exact solves, which share one basis.
        rough = weights.shape[1] > 2 and not np.isfinite(slack).any()
        reduced = self._reduced(weights) if rough else None
        centered = self._exact(weights) if reduced is None else reduced
        risks = self.floor + self.moments.distances(centered)
        proven = np.full(len(weights), 0.0 if reduced is None else np.inf)
        return Solutions(weights, risks, proven, self._models(centered))

    def _models(self, centered: np.ndarray) -> np.ndarray:
        models = centered[..., None].copy()
        models[:, 0] += self.moments.center
        return self.cone.entered(models) if self.cone else models

    def _exact(self, weights: np.ndarray) -> np.ndarray:
        count, objectives = weights.shape
        if self.cone:
            pushing = np.zeros(len(self.cone.matrix), dtype=bool)
            return np.array([self._within(row, self.cone.matrix, pushing) for row in weights])
        if objectives == 2 and (count > FACTORS_PER_BASIS or "_pencil" in vars(self)):
            basis, diagonals = self._pencil
            turned = weights @ self.moments.cross @ basis / (weights @ diagonals)
            return np.asarray(turned @ basis.T)
        return np.array([self._factored(row)[1] for row in weights])

    def _within(self, weights: np.ndarray, matrix: np.ndarray, pushing: np.ndarray) -> np.ndarray:
        factor, free = self._factored(weights)
        pushes = solve_with(factor, matrix.T)
        return np.asarray(free + pushes @ multipliers(matrix @ pushes, matrix @ free, pushing))

    @cached_property
    def _pencil(self) -> tuple[np.ndarray, np.ndarray]:
        return common_basis(self.moments.gram, np.array([1.0, 0.0]))

    def _factored(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        factor = cholesky(np.tensordot(weights, self.moments.gram, 1))
        return factor, solve_with(factor, weights @ self.moments.cross)

    def _reduced(self, weights: np.ndarray) -> np.ndarray | None:
        """Solve within the span of some exact solutions and of their derivatives in the weights.

        None where that would save nothing.
        """
        gram, cross, (count, objectives) = self.moments.gram, self.moments.cross, weights.shape
        anchors, order = ANCHORS.get(objectives, MANY_ANCHORS)
        reach = max(1.0, np.ptp(np.log(weights)) / np.log(ANCHORED_RATIO))
        anchors = min(round(anchors * reach ** (objectives - 1)), MANY_ANCHORS[0])
        if (
            self.cone
            or count <= 2 * anchors
            or cross.shape[1] <= max(FEW_FEATURES, anchors * objectives)
        ):
            return None
        directions = []
        for anchor in weights[spread(log_ratios(weights), anchors)]:
            factor, solution = self._factored(anchor)
            directions += [solution[:, None], solve_with(factor, (cross - gram @ solution)[1:].T)]
            for _ in range(order - 1):
                directions.append(solve_with(factor, np.hstack(gram[1:] @ directions[-1])))
        basis = np.linalg.qr(np.hstack(directions))[0]
        small, right = basis.T @ (gram @ basis), weights @ cross @ basis
        solved = [
            solve_with(cholesky(np.tensordot(row, small, 1)), side)
            for row, side in zip(weights, right, strict=True)
        ]
        return np.asarray(np.array(solved) @ basis.T)
