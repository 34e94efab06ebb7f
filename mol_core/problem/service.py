"""Where objectives come in pairs of sides, weights are service levels.

If a unit too low costs a and a unit too high costs b, the best prediction is the quantile at
a / (a + b), and covers that share of the rows.
"""

from dataclasses import dataclass

import numpy as np

from mol_core.problem.problem import Problem


@dataclass(frozen=True, eq=False)
class ServiceLevels:
    """All (K,): whether an objective is a shortfall, its pair, and the pair's share of the rows."""

    low: np.ndarray
    group: np.ndarray
    share: np.ndarray

    def weights(self, levels: np.ndarray) -> np.ndarray:
        """(M, K) raw weights for (M, 1) levels, or (M, K) that are equal within a pair."""
        return np.asarray(self.share * np.where(self.low, levels, 1 - levels))

    def of(self, weights: np.ndarray) -> np.ndarray:
        """(K,) the level of each objective's pair, under (K,) raw weights."""
        low, both = np.bincount(self.group, weights * self.low), np.bincount(self.group, weights)
        return np.asarray((low / both)[self.group])


def percent(share: float) -> str:
    """With enough digits that 99.99% does not read as 100%."""
    rest = 1 - share
    return f"{100 * share:.{max(3, round(-np.log10(rest)) + 1) if rest > 1e-12 else 3}g}%"


def service_levels(problem: Problem, shares: np.ndarray) -> ServiceLevels | None:
    """`shares` (K,) are those of the rows."""
    sides, group = np.array([str(each.side) for each in problem.objectives]), problem.task_of
    if any(sorted(sides[group == task]) != ["high", "low"] for task in group):
        return None
    return ServiceLevels(sides == "low", group, np.bincount(group, shares)[group])
