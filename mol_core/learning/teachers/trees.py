"""Boosted trees and a forest as teachers. Both see the task as a feature."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from mol_core.learning.features.boosting import (
    Boosted,
    Growth,
    binned,
    bins_for,
    boost,
    rows_per_tree,
)
from mol_core.learning.features.design import row_slices
from mol_core.learning.features.tree_features import as_arrays
from mol_core.learning.features.trees import Trees
from mol_core.learning.labeling import Labeling
from mol_core.learning.teachers.data import BaseLearner, TeacherData, with_tasks
from mol_core.problem.holding_out.splits import split_units
from mol_core.problem.links import Link

# Up to this many labels, or units, every row is held out once. Beyond, one fold is enough.
ROWS_FOR_ALL_FOLDS = 1500
UNITS_FOR_ALL_FOLDS = 200
INNER_FOLDS = 4
HELD_OUT_ROWS = 4000
# On few rows, trees that start with under this share of a linear model's gain do not catch up.
KEEPING_UP = 1 / 3
# From so many rows on, turning boosted trees into arrays costs less than it saves. Those take a bit
# for each node and row, and so many of them at once.
ROWS_FOR_ARRAYS = 3000
NODE_ROWS = 200_000_000
# Rows that the forest draws in all, within these counts of trees and of rows a tree.
FOREST_DRAWS = 80_000
FEWEST_TREES, MOST_TREES = 20, 100
TREE_ROWS = 5000
# Each tree learns from this share of the units, and predicts the others out of bag.
BAG = 0.75
COLUMNS_TRIED = 24
# A forest's probability or rate is taken this far toward the mean, so that its link is finite.
SOFTENING = 0.02


@dataclass(frozen=True, eq=False)
class Boosting:
    fitted: Boosted
    start: np.ndarray
    tasks: int

    @cached_property
    def arrays(self) -> Trees:
        return as_arrays(self.fitted)

    def __call__(self, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
        inputs = with_tasks(encoded, task, self.tasks)
        if len(inputs) < ROWS_FOR_ARRAYS or not self.fitted.rounds:
            return np.asarray(self.start + self.fitted.predict(inputs))
        trees = self.arrays
        parts = row_slices(len(inputs), max(NODE_ROWS // len(trees.left), 64))
        sums = np.vstack([trees.sums(trees.places(inputs[rows])) for rows in parts])
        return np.asarray(self.start + sums)


def boosted(
    data: TeacherData, rng: np.random.Generator, linear_gain: float = 0.0
) -> tuple[BaseLearner, np.ndarray, np.ndarray]:
    """The candidate, the (n,) rows that it really held out, and each encoded column's gain.

    `linear_gain` is the share of a constant's held-out risk that a linear model removes.
    """
    count, outputs = data.label.shape
    most_units = UNITS_FOR_ALL_FOLDS if count > ROWS_FOR_ALL_FOLDS else count
    if data.latest is not None:
        # The first booster says when to stop. The second knows the latest rows too, and teaches.
        held = [data.latest, np.zeros(count, dtype=bool)]
    elif len(np.unique(data.unit)) <= most_units:
        fold = split_units(data.unit, data.task, INNER_FOLDS, rng)
        held = [fold == number for number in np.unique(fold)]
    else:
        held = [split_units(data.unit, data.task, max(7, count // HELD_OUT_ROWS), rng) == 0]
    rows_each = rows_per_tree(count, outputs)
    growth = Growth(
        rounds=max(400 // outputs, 60),
        rate=0.1,
        leaves=int(np.clip(np.sqrt(rows_each) / 2.5, 4, 63)),
        leaf_rows=int(np.clip(count // 30, 2, 10)),
        column_share=0.5,
        early_gain=KEEPING_UP * linear_gain if count <= ROWS_FOR_ALL_FOLDS else 0.0,
    )
    labeling = Labeling.single(data.weight / data.weight.sum(), data.label, data.loss)
    start = data.loss.link.raw(data.mean)
    inputs = with_tasks(data.encoded, data.task, data.tasks)
    seed = int(rng.integers(2**31))
    rows = binned(inputs, bins_for(rows_each))
    fitted = boost(rows, labeling, np.ones(1), np.repeat(start, count, axis=0), held, growth, seed)
    if data.latest is not None:
        fitted = replace(fitted, boosters=fitted.boosters[1:])
    predict = Boosting(fitted, start, data.tasks)
    gains = fitted.gains(inputs.shape[1])[: data.encoded.shape[1]]
    return BaseLearner("boosting", predict, fitted.raw), np.any(held, axis=0), gains


@dataclass(frozen=True, eq=False)
class Forest:
    """The trees predict (label - mean) / spread."""

    trees: list[ExtraTreeRegressor]
    mean: np.ndarray
    spread: float
    link: Link
    tasks: int

    def __call__(self, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
        inputs = np.ascontiguousarray(with_tasks(encoded, task, self.tasks), dtype=np.float32)
        total = sum(tree.predict(inputs, check_input=False) for tree in self.trees)
        return self.raw(np.reshape(total, (len(task), self.mean.size)) / len(self.trees))

    def raw(self, average: np.ndarray) -> np.ndarray:
        keep = 1 - SOFTENING if self.link.bounded else 1.0
        return self.link.raw(self.mean + keep * self.spread * average)


def forest(data: TeacherData, rng: np.random.Generator, most: int = MOST_TREES) -> BaseLearner:
    """Extremely randomized trees, bagged by unit so that duplicates are out of bag together."""
    inputs = with_tasks(data.encoded, data.task, data.tasks)
    inputs = np.ascontiguousarray(inputs, dtype=np.float32)
    spread = float((data.label - data.mean).std()) or 1.0
    # Rounding makes the splits the same at any scale of the target.
    label = ((data.label - data.mean) / spread).astype(np.float32).astype(np.float64)
    units, unit = np.unique(data.unit, return_inverse=True)
    drawn = max(1, int(len(units) * min(BAG, TREE_ROWS / len(data))))
    count = int(np.clip(FOREST_DRAWS * len(units) / (drawn * len(data)), FEWEST_TREES, most))
    settings = {
        "max_features": min(COLUMNS_TRIED, max(1, round(inputs.shape[1] * 0.6))),
        # A leaf of one row would give a probability of 0 or 1.
        "min_samples_leaf": 2 if data.loss.link.classifies else 1,
        "min_samples_split": 4,
        "random_state": np.random.RandomState(rng.integers(2**31)),
    }
    trees, total, votes = [], np.zeros(label.shape), np.zeros((len(label), 1))
    with config_context(skip_parameter_validation=True):
        for _ in range(count):
            bag = (rng.permutation(len(units)) < drawn)[unit]
            tree = ExtraTreeRegressor(**settings)
            trees.append(tree.fit(inputs[bag], label[bag], data.weight[bag], check_input=False))
            total += tree.predict(inputs, check_input=False).reshape(label.shape) * ~bag[:, None]
            votes += ~bag[:, None]
    fitted = Forest(trees, data.mean, spread, data.loss.link, data.tasks)
    return BaseLearner("forest", fitted, fitted.raw(total / np.maximum(votes, 1)))
