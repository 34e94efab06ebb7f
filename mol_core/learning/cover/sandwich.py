"""A proven limit on how far the best cached model is from the optimum of any weighted sum.

Work on the range scale, with weights u that sum to 1. The optimal value v(u) is concave, so
within a cell whose vertices are solved it is at least their interpolation. The best cached model
is at least as good as any mixture of the vertices' models. Both sides are linear in u, so their
largest difference over the cell is at a vertex; a small linear program finds the best mixture.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import optimize, sparse

from mol_core.front.scalarizers import Scales
from mol_core.learning.solvers.solver import Solutions

Edge = tuple[int, int]


def on_range_scale(weights: np.ndarray, scales: Scales) -> np.ndarray:
    stretched = weights * scales.span
    return np.asarray(stretched / stretched.sum(axis=-1, keepdims=True))


def on_raw_scale(weights: np.ndarray, scales: Scales) -> np.ndarray:
    shrunk = weights / scales.span
    return np.asarray(shrunk / shrunk.sum(axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Vertices:
    """Solutions on the range scale: (M, K) weights and risks, and (M,) lower limits of v."""

    weights: np.ndarray
    risks: np.ndarray
    lowest: np.ndarray

    @classmethod
    def of(cls, solutions: Solutions, scales: Scales) -> "Vertices":
        weights = on_range_scale(solutions.weights, scales)
        risks = scales.apply(solutions.risks, "range")
        slack = solutions.slack / (solutions.weights @ scales.span)
        return cls(weights, risks, (weights * risks).sum(axis=1) - slack)

    def gaps(self, cells: np.ndarray) -> np.ndarray:
        """(S,) the proven gap within each of the (S, K) cells."""
        count, size = cells.shape
        regret = self.weights[cells] @ self.risks[cells].transpose(0, 2, 1)
        regret -= self.lowest[cells][..., None]
        scaled = regret / np.maximum(np.abs(regret).max(axis=(1, 2), keepdims=True), 1e-300)
        blocks = np.concatenate([scaled, -np.ones((count, size, 1))], axis=2)
        last, index = np.eye(size + 1)[-1], np.arange(count + 1)
        found = optimize.linprog(
            np.tile(last, count),
            A_ub=sparse.bsr_array((blocks, index[:-1], index)).tocsr(),
            b_ub=np.zeros(count * size),
            A_eq=sparse.kron(sparse.eye_array(count), [1 - last]),
            b_eq=np.ones(count),
        )
        # Any mixture proves a gap, so the proof does not rest on the program's accuracy.
        mixture = np.maximum(found.x.reshape(count, -1)[:, :size], 1e-300) if found.success else 1
        mixture = np.ones((count, size)) * mixture
        mixture /= mixture.sum(axis=1, keepdims=True)
        return np.asarray(np.maximum((regret @ mixture[..., None]).max(axis=(1, 2)), 0))

    def worst_edges(self, cells: np.ndarray) -> list[Edge]:
        """In each cell, the edge along which the front bends most."""
        pairs = np.sort(cells[:, list(combinations(range(cells.shape[1]), 2))], axis=2)
        step = np.diff(self.weights[pairs], axis=2)[:, :, 0]
        bend = -(step * np.diff(self.risks[pairs], axis=2)[:, :, 0]).sum(axis=2)
        # On a flat front, length decides.
        worst = (bend + 1e-6 * (step**2).sum(axis=2)).argmax(axis=1)
        return [(int(a), int(b)) for a, b in pairs[np.arange(len(cells)), worst]]


def split(cells: np.ndarray, edges: list[Edge], middles: dict[Edge, int]) -> np.ndarray:
    """Halve each cell at the middle of its edge."""
    ends, middle = np.array(edges), np.array([middles[edge] for edge in edges])[:, None]
    return np.vstack([np.where(cells == ends[:, [side]], middle, cells) for side in (0, 1)])
