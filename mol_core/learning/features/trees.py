"""Boosted trees as plain arrays, and the features that they give."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

# Up to here NumPy walks the trees sooner than scikit-learn is imported.
FEW_ROWS = 32


@dataclass(frozen=True, eq=False)
class Trees:
    """Nodes of all trees end to end; tree t has those from `starts[t]` to `starts[t + 1]`.

    Per node: a row goes `left` if its `feature`, as float32, is at most `threshold`, and otherwise
    `right`. Children count from the tree's first node, and are -1 at a leaf.
    Per tree: the sum that its leaves' `value` adds to (`ensemble`), and whether each of its leaves
    is also a feature of its own (`free`), of size `leaf_size`.
    """

    starts: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray
    ensemble: np.ndarray
    free: np.ndarray
    leaf_size: np.ndarray

    @property
    def width(self) -> int:
        """The number of sums."""
        return int(self.ensemble.max()) + 1

    @cached_property
    def tree_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.free)), np.diff(self.starts))

    @cached_property
    def free_leaves(self) -> np.ndarray:
        """The nodes that are features of their own, in the order of their columns."""
        return np.flatnonzero((self.left < 0) & self.free[self.tree_of])

    @cached_property
    def compiled(self) -> list[Any]:
        """The same trees as scikit-learn's, which the export holds too."""
        from sklearn.tree._tree import NODE_DTYPE, Tree

        nodes = np.zeros(len(self.left), dtype=NODE_DTYPE)
        nodes["left_child"], nodes["right_child"] = self.left, self.right
        nodes["feature"], nodes["threshold"] = self.feature, self.threshold
        nodes["n_node_samples"] = nodes["weighted_n_node_samples"] = 1
        built = []
        for start, stop in pairwise(self.starts):
            tree = Tree(int(self.feature.max()) + 1, np.ones(1, dtype=np.intp), 1)
            tree.__setstate__(
                {
                    "max_depth": (stop - start) // 2,
                    "node_count": stop - start,
                    "nodes": nodes[start:stop],
                    "values": np.ascontiguousarray(self.value[start:stop, None, None]),
                }
            )
            built.append(tree)
        return built

    def check(self, inputs: int) -> None:
        """Compiled code follows these indices unchecked, so a stored study's are checked here."""
        own = np.arange(len(self.left)) - self.starts[self.tree_of]
        size, inner = np.diff(self.starts)[self.tree_of], self.left != -1
        forward = all(((own < to) & (to < size))[inner].all() for to in (self.left, self.right))
        known = ((self.feature >= 0) & (self.feature < inputs))[inner].all()
        if self.starts[0] or (np.diff(self.starts) < 1).any() or not forward or not known:
            raise ValueError("a tree points outside of itself")

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "compiled"}

    def reached(self, encoded: np.ndarray) -> np.ndarray:
        """(trees, n) the leaf that each row reaches."""
        single = np.ascontiguousarray(encoded, dtype=np.float32)
        first = self.starts[:-1, None]
        if len(single) > FEW_ROWS:
            return np.asarray(np.stack([tree.apply(single) for tree in self.compiled]) + first)
        at, rows = np.repeat(first, len(single), axis=1), np.arange(len(single))
        while (inner := self.left[at] >= 0).any():
            goes_left = single[rows, np.maximum(self.feature[at], 0)] <= self.threshold[at]
            at = np.where(inner, first + np.where(goes_left, self.left[at], self.right[at]), at)
        return at

    def transform(self, encoded: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        """Each ensemble's sum, and the indicators of the free leaves."""
        reached = self.reached(encoded)
        sums = (np.arange(self.width)[:, None] == self.ensemble) @ self.value[reached]
        column = np.zeros(len(self.left), dtype=np.int32)
        column[self.free_leaves] = np.arange(len(self.free_leaves))
        columns = column[reached[self.free]].T
        pointers = np.arange(len(encoded) + 1, dtype=np.int32) * np.int32(columns.shape[1])
        sizes = np.full(columns.size, self.leaf_size, dtype=np.float32)
        shape = (len(encoded), len(self.free_leaves))
        return sums.T, sparse.csr_array((sizes, columns.ravel(), pointers), shape=shape)

    def leaf_values(self, of_sums: np.ndarray, of_leaves: np.ndarray) -> np.ndarray:
        """(nodes, C) what each leaf adds to one model's raw prediction, from its coefficients."""
        values = self.value[:, None] * of_sums[self.ensemble[self.tree_of]]
        values[self.free_leaves] += np.float32(self.leaf_size) * of_leaves
        return np.asarray(values)
