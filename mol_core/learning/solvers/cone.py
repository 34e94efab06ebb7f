"""Coefficients that must keep a sign or an order. They form a convex cone, A b >= 0.

So a weighted sum is still a convex problem, and all that the cache proves stays true. Every solver
steps to the least of a quadratic within the cone. With H its Hessian and b its free minimum, that
is b + inv(H) A' m, for the multipliers m >= 0 that minimize m' A inv(H) A' m / 2 + m' A b.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from mol_core.learning.solvers.algebra import cholesky, solve_with

# As shares of a model's largest coefficient: a constraint with less room is met exactly, and
# ordered coefficients stay so far apart that the rounding of a sum cannot swap them.
TIGHT = 1e-11
APART = 1e-14
GUESSES = 8


@dataclass(frozen=True, eq=False)
class Cone:
    """Over (P, C) coefficients b, each of whose (C', C) `contrasts` is held alike.

    The contrasts of b[j] have the sign of `signs[j]` (P,), unless that is 0. For each of the (m, 2)
    `pairs`, which come in rising order, those of the second row are at least the first's.
    """

    signs: np.ndarray
    pairs: np.ndarray
    contrasts: np.ndarray

    @cached_property
    def matrix(self) -> np.ndarray:
        """A, on flattened coefficients."""
        signed, places = np.flatnonzero(self.signs), np.arange(len(self.signs))
        rising = 1.0 * (places == self.pairs[:, 1:]) - (places == self.pairs[:, :1])
        return np.kron(
            np.vstack([(places == signed[:, None]) * self.signs, rising]), self.contrasts
        )

    def room(self, points: np.ndarray) -> np.ndarray:
        """A b for (M, P C) points in the cone, and 0 on its faces."""
        room = points @ self.matrix.T
        return np.where(room > TIGHT * np.abs(points).max(axis=1, keepdims=True), room, 0)

    def entered(self, models: np.ndarray) -> np.ndarray:
        """(M, P, C) models, moved into the cone with no rounding left."""
        size = np.abs(models).max(axis=(1, 2))[:, None]
        before, signs = models @ self.contrasts.T, self.signs[:, None]
        after = np.where((signs != 0) & (signs * before <= TIGHT * size[..., None]), 0, before)
        for low, high in self.pairs:
            after[:, high] = np.maximum(after[:, high], after[:, low] + APART * size)
        back = self.contrasts if models.shape[2] == 1 else np.linalg.pinv(self.contrasts).T
        return np.asarray(models + (after - before) @ back)


def multipliers(spread: np.ndarray, room: np.ndarray, pushing: np.ndarray) -> np.ndarray:
    """m, from A inv(H) A' and A b. `pushing` guesses where it is above 0, and is corrected."""
    for _ in range(GUESSES):
        found = np.zeros(len(room))
        if len(own := np.flatnonzero(pushing)):
            found[own] = solve_with(cholesky(spread.take(own, 0).take(own, 1)), -room[own])
        if not (wrong := np.where(pushing, found, room + spread @ found) < 0).any():
            return found
        pushing ^= wrong
    from scipy.optimize import nnls

    # Swapping all that are wrong can go in circles. This cannot.
    factor = cholesky(spread)
    side = linalg.solve_triangular(factor, -room, lower=True, check_finite=False)
    found = nnls(factor.T, side, maxiter=30 * len(room))[0]
    pushing[:] = found > 0
    return np.asarray(found)
