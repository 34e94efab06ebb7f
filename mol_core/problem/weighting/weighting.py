"""The weights with which labeled rows stand for the pool."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from mol_core.errors import Message


@dataclass(frozen=True, eq=False)
class Drawn:
    """The (n,) `rows` that sheets asked for, at random within each (n,) `cell`."""

    rows: np.ndarray
    cell: np.ndarray


@dataclass(frozen=True, eq=False)
class Weighting:
    """A labeled row counts `weight[cell]`. Those of one target have a mean of 1.

    cell: (targets, n). weight: (cells,).
    shifts: (R, cells) independent ways in which estimated weights may be off. Each is one standard
        error, as a share of the weight.
    by_class: the weights hold estimated class shares.
    doubts: why no weights can be trusted, and what the user can do about it.
    """

    cell: np.ndarray
    weight: np.ndarray
    shifts: np.ndarray
    by_class: bool = False
    doubts: tuple[Message, ...] = ()

    @classmethod
    def of(cls, weights: np.ndarray, shifts: list[np.ndarray] | None = None) -> "Weighting":
        """From (targets, n) weights, and for each target its (R, n) shifts."""
        shifts = shifts or [np.empty((0, weights.shape[1]))] * len(weights)
        cell, weight = np.empty(weights.shape, dtype=np.int32), list[float]()
        blocks = []
        for at, (own, moves) in enumerate(zip(weights, shifts, strict=True)):
            values, cell[at] = np.unique(np.vstack([own, moves]), axis=1, return_inverse=True)
            cell[at] += len(weight)
            weight += values[0].tolist()
            blocks.append(values[1:])
        return cls(cell, np.array(weight), linalg.block_diag(*blocks))

    def weights(self, target: int) -> np.ndarray:
        """(n,)."""
        return np.asarray(self.weight[self.cell[target]])

    def shifts_at(self, target: int, rows: np.ndarray) -> np.ndarray:
        """(R, len(rows))."""
        return np.asarray(self.shifts[:, self.cell[target, rows]])
