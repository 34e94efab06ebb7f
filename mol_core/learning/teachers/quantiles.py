"""From a teacher's mean to a distribution, which is what a side's risk depends on.

A forest finds each row's neighbors: labeled rows on which the teacher was about as far off. Three
candidates' quantiles are then averaged, by shares that held-out labels choose:

1. the mean, plus the neighbors' mean absolute residual times the shape of all residuals;
2. the same with the shape of the neighbors' residuals;
3. the neighbors' labels themselves, which keep zeros, caps and whole numbers where they are.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse, special
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from mol_core.learning.distributions import EDGE, levels, mean_of
from mol_core.learning.features.design import row_slices
from mol_core.learning.teachers.data import TeacherData, with_tasks
from mol_core.learning.teachers.trees import COLUMNS_TRIED, TREE_ROWS

QUANTILES = 25
TREES = 24
BAG = 0.7
LEAF_ROWS = (10, 20)
FEWEST_TRIED = 6
# How much the label counts in a split, beside the size of the residual.
LABEL_SIZE = 0.3
# The neighbors are joined by this share of all rows, so that no spread and no chance is 0.
PRIOR = 0.05
# Shares are multiples of one part in so many, and are judged on at most so many rows.
PARTS = 4
JUDGED_ROWS = 2000
# A tail beyond the labels falls off like that of the outermost share of them.
TAIL = 0.1


def interp_rows(at: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp` on each row of (n, Q) values. Levels are from 0 to 1, so rows go end to end."""
    shift = 2 * np.arange(len(values))[:, None]
    return np.interp(at + shift, (known + shift).ravel(), values.ravel())


@dataclass(frozen=True, eq=False)
class Shape:
    """The quantile function of some values, and each one's bin between `levels`."""

    logits: np.ndarray
    values: np.ndarray
    bins: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weight: np.ndarray, rng: np.random.Generator) -> "Shape":
        order = np.lexsort((rng.random(len(values)), values))
        ordered, total = values[order], np.cumsum(weight[order])
        # A new value falls into each gap between these with the same chance, the outer ones too.
        level = (total + (weight.mean() - weight[order]) / 2) / (total[-1] + weight.mean())
        bins = np.empty(len(values), dtype=np.intp)
        bins[order] = np.searchsorted(levels(QUANTILES), level) - 1
        outer, beyond = max(int(TAIL * len(values)), 1), -special.logit(EDGE)
        down = ordered[:outer].mean() - ordered[outer]
        up = ordered[-outer:].mean() - ordered[~outer]
        logits = special.logit(level)
        return cls(
            np.r_[logits[0] - beyond, logits, logits[-1] + beyond],
            np.r_[ordered[0] + beyond * down, ordered, ordered[-1] + beyond * up],
            bins,
        )

    def at(self, level: np.ndarray) -> np.ndarray:
        return np.interp(special.logit(np.clip(level, EDGE, 1 - EDGE)), self.logits, self.values)

    def among(self, chances: np.ndarray) -> np.ndarray:
        """(n, Q) quantiles, if the bins have these (n, Q - 1) chances."""
        known = levels(QUANTILES)
        total = np.pad(np.cumsum(chances + PRIOR * np.diff(known), axis=1), ((0, 0), (1, 0)))
        inner, values = np.clip(known, EDGE, 1 - EDGE), np.broadcast_to(known, total.shape)
        return self.at(interp_rows(inner, total / total[:, -1:], values))


class QuantileTeacher:
    """`mean` (n,) is the teacher's on each row of `data`, held out, and `residual` how far off.

    The `judged` rows (n,) choose the shares.
    """

    def __init__(
        self,
        data: TeacherData,
        mean: np.ndarray,
        residual: np.ndarray,
        judged: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.tasks, self.center, label = data.tasks, float(mean.mean()), data.label[:, 0]
        self.unit, size = float(label.std()) or 1.0, np.abs(residual)
        self.least = PRIOR * (float(size.mean()) or 1e-9 * self.unit)
        inputs = self._inputs(data.encoded, data.task, mean)
        targets = [size / (size.std() or 1), LABEL_SIZE * (label - self.center) / self.unit]
        bags = self._grow(inputs, np.column_stack(targets).astype(np.float32), data, rng)
        leaves = self._leaves(inputs)
        members = self._average(leaves, bags * data.weight[:, None], axis=0).T
        # The rare row that is in every bag keeps all trees.
        self.out_of_bag = ~bags | bags.all(axis=1, keepdims=True)
        neighbors = self._average(leaves, self.out_of_bag, axis=1)
        self.spreads = members @ size
        scaled = residual / (neighbors @ self.spreads + self.least)
        self.shapes = [Shape.of(values, data.weight, rng) for values in (scaled, label)]
        self.chances = [members @ np.eye(QUANTILES - 1)[shape.bins] for shape in self.shapes]
        rows = rng.permutation(np.flatnonzero(judged))[:JUDGED_ROWS]
        self.shares = _shares(self._candidates(neighbors[rows], mean[rows]), data.take(rows))

    def __call__(
        self, encoded: np.ndarray, task: np.ndarray, mean: np.ndarray, *, own: bool = False
    ) -> np.ndarray:
        """(n, Q) quantiles. On its `own` rows, only the trees that did not see a row count."""
        quantiles = np.empty((len(mean), QUANTILES))
        for rows in row_slices(len(mean)):
            leaves = self._leaves(self._inputs(encoded[rows], task[rows], mean[rows]))
            voting = self.out_of_bag[rows] if own else np.ones(leaves.shape)
            neighbors = self._average(leaves, voting, axis=1)
            quantiles[rows] = np.tensordot(self.shares, self._candidates(neighbors, mean[rows]), 1)
        return quantiles

    def _inputs(self, encoded: np.ndarray, task: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """A spread mostly follows the mean, so a quarter of the columns are copies of it."""
        copies = np.repeat((mean[:, None] - self.center) / self.unit, 1 + encoded.shape[1] // 3, 1)
        return np.hstack([copies, with_tasks(encoded, task, self.tasks)], dtype=np.float32)

    def _grow(
        self, inputs: np.ndarray, targets: np.ndarray, data: TeacherData, rng: np.random.Generator
    ) -> np.ndarray:
        """Returns which of the (n, trees) rows each tree has seen."""
        units, unit = np.unique(data.unit, return_inverse=True)
        drawn = max(1, int(len(units) * min(BAG, TREE_ROWS / len(data))))
        bags = np.column_stack([(rng.permutation(len(units)) < drawn)[unit] for _ in range(TREES)])
        settings = {
            "max_features": min(COLUMNS_TRIED, max(inputs.shape[1] // 2, FEWEST_TRIED)),
            "min_samples_leaf": int(np.clip(np.sqrt(len(data)) / 2, *LEAF_ROWS)),
            "random_state": np.random.RandomState(rng.integers(2**31)),
        }
        with config_context(skip_parameter_validation=True):
            self.trees = [
                ExtraTreeRegressor(**settings).fit(
                    inputs[bag], targets[bag].astype(float), data.weight[bag], check_input=False
                )
                for bag in bags.T
            ]
        self.starts = np.cumsum([0, *(tree.tree_.node_count for tree in self.trees)])
        return bags

    def _leaves(self, inputs: np.ndarray) -> np.ndarray:
        each = [tree.apply(np.ascontiguousarray(inputs), check_input=False) for tree in self.trees]
        return np.asarray(np.column_stack(each) + self.starts[:-1])

    def _average(self, leaves: np.ndarray, amounts: np.ndarray, axis: int) -> sparse.csr_array:
        """(n, nodes) these (n, trees) amounts, summing to 1 along the axis."""
        totals = np.bincount(leaves.ravel(), amounts.ravel())[leaves]
        totals = amounts.sum(axis=1, keepdims=True) if axis else totals
        starts, shape = np.arange(len(leaves) + 1) * TREES, (len(leaves), self.starts[-1])
        return sparse.csr_array(((amounts / totals).ravel(), leaves.ravel(), starts), shape)

    def _candidates(self, neighbors: sparse.csr_array, mean: np.ndarray) -> np.ndarray:
        """(3, n, Q)."""
        spread, mean = (neighbors @ self.spreads + self.least)[:, None], mean[:, None]
        near, labels = (
            shape.among(neighbors @ chances)
            for shape, chances in zip(self.shapes, self.chances, strict=True)
        )
        everywhere = self.shapes[0].at(levels(QUANTILES))
        return np.array([mean + spread * everywhere, mean + spread * near, labels])


def _shares(candidates: np.ndarray, data: TeacherData) -> np.ndarray:
    """Few rows cannot tell the best shares, so each choice counts by its held-out likelihood."""
    choices = [parts for parts in product(range(PARTS + 1), repeat=3) if sum(parts) == PARTS]
    errors, known = candidates - data.label, levels(QUANTILES)
    losses = np.empty(len(choices))
    for at, shares in enumerate(choices):
        error = np.tensordot(shares, errors, 1)
        losses[at] = data.weight @ mean_of(error * ((error > 0) - known))
    # The rows of a unit say more than one row, and less than as many that are independent.
    count = np.sqrt(len(np.unique(data.unit)) * len(data))
    evidence = special.softmax(-count * losses / (losses.min() or 1))
    return np.asarray(evidence @ choices / PARTS)
