"""What a study asks of its cover, beyond the bound: its scale, and weights that people want."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from mol_core.front.scalarizers import Scale, trim
from mol_core.learning.labeling import Labeling
from mol_core.problem.objectives import Value
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.problem.service import ServiceLevels, service_levels

# Factors on one objective's share of the rows, for the models around Pooled.
LEANS = (0.4, 0.6, 0.8, 0.9, 1.15, 1.35, 1.7, 2.2)
# The same where the objective's class keeps its share, so that the other groups give way.
TRANSFERS = np.exp(np.linspace(0.08, 1.6, 20))
# Every whole percent, and toward both ends every half.
SERVICE_LEVELS = np.r_[2:20, 20:180:2, 180:199] / 200
# From this service level on, each group also gets odds that are higher by this logarithm.
FAVORED_FROM = 0.8
FAVOR = 0.35
# One solve's slack, as a share of the tolerance. Service levels lie so close together that they
# leave most of the tolerance to the solves.
SLACK = 0.05
LEVELS_SLACK = 0.6
# Weights this close are the same trade-off.
SAME = 1e-12


@dataclass(frozen=True, eq=False)
class CoverSettings:
    """`shares` (K,) of the rows give the Pooled preset; `order` (K,) sorts objectives by name.

    `classes` has each objective's class, or None. `levels` is there if they are pairs of sides.
    """

    shares: np.ndarray
    order: np.ndarray
    classes: tuple[Value | None, ...]
    recipe: Recipe
    scale: Scale
    levels: ServiceLevels | None

    @classmethod
    def of(cls, problem: Problem, recipe: Recipe, labeling: Labeling) -> "CoverSettings":
        """From the full fit's labeling. An objective of one class has that class's share."""
        training, counts = problem.full.training, []
        for k, objective in enumerate(problem.objectives):
            rows = problem.rows.sample_weight
            if recipe.method == "supervised":
                rows = 1.0 * (training & problem.labeled(objective.target))
            weights = rows * problem.task_weights[:, problem.task_of[k]]
            total = weights @ problem.balance(problem.task_of[k], training)
            share = 1.0 if objective.of_class is None else labeling.size[k] / total
            counts.append(share * rows[weights > 0].sum())
        classes = tuple(objective.of_class for objective in problem.objectives)
        shares = np.array(counts) / np.sum(counts)
        by_class = any(own is not None for own in classes)
        scale: Scale = "raw" if by_class or labeling.one_unit else "range"
        return cls(shares, problem.order, classes, recipe, scale, service_levels(problem, shares))

    @property
    def slack(self) -> float:
        return LEVELS_SLACK if self.levels and len(self.shares) == 2 else SLACK

    def wanted(self, budget: int) -> list[np.ndarray]:
        """Families of (M, K) weights, as far as there is room. For two objectives, one in order."""
        if self.levels:
            return self._climb(self.levels, budget)
        if len(self.shares) > 2 and any(own is not None for own in self.classes):
            return self._around_pooled(budget)
        return []

    def _around_pooled(self, budget: int) -> list[np.ndarray]:
        """Classes: accuracy is highest near Pooled, and changes by less than the bound notices.

        Leaning on one objective moves a threshold. Moving a class's weight from some groups to
        another closes the gap between their error rates, at the least cost in accuracy.
        """
        leans, transfers = [], []
        for k in self.order:
            own = np.arange(len(self.shares)) == k
            leans += [self.shares * factor**own for factor in LEANS]
            alike = np.array([each == self.classes[k] for each in self.classes])
            for factor in TRANSFERS if self.classes[k] is not None and alike.sum() > 1 else ():
                weights = self.shares * factor**own
                weights[alike] *= self.shares[alike].sum() / weights[alike].sum()
                transfers.append(weights)
        return [
            np.array([trim(weights, self.recipe.min_weight) for weights in family])
            for family in (leans, transfers)
            if 0 < len(family) <= budget // 4
        ]

    def _climb(self, levels: ServiceLevels, budget: int) -> list[np.ndarray]:
        """The usual service levels. Each of several groups is also served a little better."""
        count, reach = len(self.shares), 0.5 - self.recipe.min_weight - SAME
        wanted = SERVICE_LEVELS[np.abs(SERVICE_LEVELS - 0.5) < reach]
        if count > 2:
            wanted = wanted[:: -(-3 * len(wanted) // budget)]
        if len(wanted) + count > budget:
            return []
        families = [levels.weights(wanted[:, None])]
        groups, high = np.unique(levels.group), wanted[wanted >= FAVORED_FROM][::2, None]
        if len(groups) > 1 and 0 < len(groups) * len(high) <= budget // 4:
            odds = [special.logit(high) + FAVOR * (levels.group == group) for group in groups]
            families.append(levels.weights(special.expit(np.vstack(odds))))
        return families
