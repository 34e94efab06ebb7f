"""How well a Pareto set was learned: the worst excess risk over the scalarizers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mol_core.demos.experiments.training import Trained, two_way
from mol_core.demos.experiments.world import World
from mol_core.front.scalarizers import Scales, corners
from mol_core.problem.recipe import Recipe

# Weights per objective, beside the corners.
WEIGHTS = 20


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Holds learned models against the best polynomials of `degree`, which know the truth."""

    world: World
    degree: int

    @cached_property
    def weights(self) -> np.ndarray:
        """(M, K), the corners first."""
        count = self.world.groups
        ends = corners(count, Recipe.min_weight)
        if count == 2:
            return np.vstack([ends, two_way(2 * WEIGHTS + 1)[1:-1]])
        return np.vstack(
            [ends, np.random.default_rng(0).dirichlet([1] * count, count * WEIGHTS) @ ends]
        )

    @cached_property
    def best(self) -> np.ndarray:
        """(M, K) the true front of the class."""
        return self.world.excess(self.world.best_polynomials(self.degree, self.weights))

    def __call__(self, trained: Trained) -> tuple[float, float]:
        """The worst excess over weighted sums, and over weighted sums and maxima together."""
        true = self.world.excess(trained.predict(self.world.everywhere))
        return worst_excess(self.weights, trained.solved.risks, true, self.best)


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
