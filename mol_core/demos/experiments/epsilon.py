"""How well a Pareto set was learned: the worst excess risk over the scalarizers."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mol_core.demos.experiments.exhibit import SUPERVISED
from mol_core.demos.experiments.training import two_way
from mol_core.demos.experiments.world import World, waves
from mol_core.front.scalarizers import Scales, corners
from mol_core.problem.recipe import Recipe

# Weights per objective, beside the corners.
WEIGHTS = 20


@dataclass(frozen=True)
class Setting:
    """A world of `waves`, the rows of each group, and the degree of the joint class."""

    loss: str = "square"
    groups: int = 2
    columns: int = 3
    bend: float = 0.0
    labels: int = 100
    unlabeled: int = 4000
    degree: int = 5


@lru_cache(maxsize=4096)
def epsilon(at: Setting, method: str, seed: int) -> tuple[float, float]:
    """The worst excess over weighted sums, and over weighted sums and maxima together.

    Cached, because every sweep passes through the default setting.
    """
    world, best = _true_front(at.loss, at.groups, at.columns, at.bend, at.degree)
    rows, weights = (at.labels, 0 if method == SUPERVISED else at.unlabeled), _weights(at.groups)
    trained = world.train(rows, weights, method, seed, model="polynomial", degree=at.degree)
    true = world.excess(trained.predict(world.everywhere))
    return worst_excess(weights, trained.solved.risks, true, best)


@lru_cache(maxsize=2)
def _true_front(
    loss: str, groups: int, columns: int, bend: float, degree: int
) -> tuple[World, np.ndarray]:
    """The world, and the (M, K) risks of its best polynomials, which know the truth."""
    world = waves(loss, groups=groups, columns=columns, bend=bend)
    return world, world.excess(world.best_polynomials(degree, _weights(groups)))


def _weights(count: int) -> np.ndarray:
    """(M, K), the corners first."""
    ends = corners(count, Recipe.min_weight)
    if count == 2:
        return np.vstack([ends, two_way(2 * WEIGHTS + 1)[1:-1]])
    mixtures = np.random.default_rng(0).dirichlet([1] * count, count * WEIGHTS)
    return np.vstack([ends, mixtures @ ends])


def worst_excess(
    weights: np.ndarray, estimated: np.ndarray, true: np.ndarray, best: np.ndarray
) -> tuple[float, float]:
    """All are (M, K), the corners first. A maximum's model is picked on the `estimated` risks."""

    def maxima(risks: np.ndarray, reference: np.ndarray) -> np.ndarray:
        excess = Scales.of_corners(reference[: weights.shape[1]]).apply(risks, "excess")
        return np.asarray((weights[:, None] * excess).max(axis=2))

    sums = float((weights * (true - best)).sum(axis=1).max())
    picked = maxima(estimated, estimated).argmin(axis=1)
    reached = maxima(true, best)[np.arange(len(weights)), picked]
    return sums, max(sums, float((reached - maxima(best, best).min(axis=1)).max()))
