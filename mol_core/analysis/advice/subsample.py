"""A study's problem with fewer labels or a smaller pool. Held-out rows are never touched."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mol_core.problem.links import per_class
from mol_core.problem.problem import Problem

# What every task keeps of each class, so that its teacher can still hold a unit out.
FEWEST_UNITS = 3


@dataclass(frozen=True, eq=False)
class Subsampler:
    """Draws whole units of the (n,) `training` rows. A smaller share lies within a larger one."""

    problem: Problem
    training: np.ndarray
    seed: int

    @cached_property
    def _random_keys(self) -> np.ndarray:
        """(2, n) the order in which rows are kept: as labels, and in the pool."""
        unit = self.problem.rows.unit
        return np.random.default_rng(self.seed).random((2, unit.max() + 1))[:, unit]

    def fewer_labels(self, share: float, task: int | None) -> Problem:
        """One task, or each, keeps a share of its labels. The other rows stay in the pool."""
        problem = self.problem
        table, sample_weight = problem.table.copy(), problem.rows.sample_weight
        for target in problem.labels:
            hidden, spared = np.zeros((2, len(table)), dtype=bool)
            balance = np.ones(len(table))
            for t in (t for t, each in enumerate(problem.tasks) if each.target == target):
                own = problem.task_weights[:, t] > 0
                balance[own] = problem.balance(t, self.training)[own]
                for rows in self._labeled_by_class(t):
                    spared |= _first(rows, self._random_keys[0], 0)
                    if task in (t, None):
                        hidden |= rows & ~_first(rows, self._random_keys[0], share)
            hidden &= ~spared
            table[target] = table[target].mask(hidden)
            # Rows that were sampled by class must not tilt the pool once their class is hidden.
            sample_weight = sample_weight * np.where(hidden, balance, 1)
        weighted = replace(problem.rows, sample_weight=sample_weight)
        return replace(problem, table=table, rows=weighted)

    def smaller_pool(self, share: float) -> Problem:
        """The model learns from a share of the pool, while the teachers keep all their labels."""
        rows, kept = self.problem.rows, ~self.training
        pool = self.training & (rows.sample_weight > 0)
        for own in self.problem.task_weights.T > 0:
            kept |= _first(own & pool, self._random_keys[1], share)
        return replace(self.problem, rows=replace(rows, sample_weight=rows.sample_weight * kept))

    def _labeled_by_class(self, task: int) -> list[np.ndarray]:
        problem, target = self.problem, self.problem.tasks[task].target
        rows = self.training & problem.labeled(target) & (problem.task_weights[:, task] > 0)
        if not problem.classes:
            return [rows]
        return [rows & (of_class > 0) for of_class in per_class(problem.labels[target]).T]


def _first(rows: np.ndarray, keys: np.ndarray, share: float) -> np.ndarray:
    """(n,) true on the share of `rows`' units that have the lowest keys."""
    drawn = np.unique(keys[rows])
    return rows & np.isin(keys, drawn[: max(FEWEST_UNITS, round(share * len(drawn)))])
