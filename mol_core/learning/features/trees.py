"""Boosted trees as plain arrays, and the features that they give."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse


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
    def single_threshold(self) -> np.ndarray:
        """Rounded down to float32, a threshold splits float32 cells as it did before."""
        cut = self.threshold.astype(np.float32)
        return np.where(cut > self.threshold, np.nextafter(cut, np.float32(-np.inf)), cut)

    def check(self, inputs: int) -> None:
        """Compiled code in an export follows these indices unchecked, so check stored ones."""
        own = np.arange(len(self.left)) - self.starts[self.tree_of]
        size, inner = np.diff(self.starts)[self.tree_of], self.left != -1
        forward = all(((own < to) & (to < size))[inner].all() for to in (self.left, self.right))
        known = ((self.feature >= 0) & (self.feature < inputs))[inner].all()
        children = (self.starts[self.tree_of] + [self.left, self.right])[:, inner]
        whole = not self.starts[0] and (np.diff(self.starts) > 0).all()
        if not (whole and forward and known) or np.bincount(children.ravel()).max(initial=0) > 1:
            raise ValueError("a tree points outside of itself")

    @cached_property
    def _conditions(self) -> tuple[list[tuple[int, np.ndarray]], np.ndarray]:
        """Each feature with its distinct thresholds, and each node's position among them all."""
        # Complex numbers sort by one part and then by the other.
        distinct, position = np.unique(
            self.feature + 1j * self.single_threshold, return_inverse=True
        )
        features, starts = np.unique(distinct.real.astype(int), return_index=True)
        cuts = np.split(distinct.imag.astype(np.float32)[:, None], starts[1:])
        return list(zip(np.maximum(features, 0), cuts, strict=True)), position

    @cached_property
    def _leaves(self) -> np.ndarray:
        """(places, trees) each tree's leaves, filled up to a power of 2 with a node beyond all."""
        leaves = np.flatnonzero(self.left < 0)
        tree = self.tree_of[leaves]
        place = np.arange(len(leaves)) - np.searchsorted(tree, tree)
        table = np.full((1 << int(place.max()).bit_length(), len(self.free)), len(self.left))
        table[place, tree] = leaves
        return table

    def places(self, encoded: np.ndarray) -> np.ndarray:
        """(trees, n) which of its leaves each row reaches.

        A node's rows are a set of bits, so one operation takes 64 rows down one level.
        """
        count, (conditions, position), roots = len(encoded), self._conditions, self.starts[:-1]
        cells = np.pad(encoded.T.astype(np.float32, order="C"), ((0, 0), (0, -count % 64)))
        below = [np.packbits(cells[feature] <= cuts, axis=1) for feature, cuts in conditions]
        goes_left = np.vstack(below).view(np.uint64)
        rows = np.zeros((len(self.left) + 1, goes_left.shape[1]), dtype=np.uint64)
        rows[nodes := roots] = ~np.uint64(0)
        while len(nodes := nodes[self.left[nodes] >= 0]):
            children = roots[self.tree_of[nodes]] + [self.left[nodes], self.right[nodes]]
            rows[children[0]] = left = rows[nodes] & goes_left[position[nodes]]
            rows[children[1]] = rows[nodes] ^ left
            nodes = children.ravel()
        # Each bit of a leaf's place is set on the rows of the upper half of the places that remain.
        leaves = self._leaves
        rows, place = rows[leaves], np.zeros((len(roots), count), np.min_scalar_type(len(leaves)))
        while half := len(rows) // 2:
            upper = np.bitwise_or.reduce(rows[half:]).view(np.uint8)
            place += place
            place += np.unpackbits(upper, axis=1, count=count)
            rows = np.bitwise_or(rows[:half], rows[half:], out=rows[:half])
        return place

    def sums(self, places: np.ndarray) -> np.ndarray:
        """(n, width) each ensemble's."""
        sums, values = (
            np.zeros((self.width, places.shape[1])),
            self.value.take(self._leaves.T, mode="clip"),
        )
        for ensemble, own, place in zip(self.ensemble, values, places, strict=True):
            sums[ensemble] += own.take(place)
        return sums.T

    def transform(self, encoded: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        """Each ensemble's sum, and the indicators of the free leaves."""
        places = self.places(encoded)
        column = np.zeros(len(self.left), dtype=np.int32)
        column[self.free_leaves] = np.arange(len(self.free_leaves))
        columns = column[np.take_along_axis(self._leaves.T[self.free], places[self.free], axis=1)].T
        pointers = np.arange(len(encoded) + 1, dtype=np.int32) * np.int32(columns.shape[1])
        sizes = np.full(columns.size, self.leaf_size, dtype=np.float32)
        shape = (len(encoded), len(self.free_leaves))
        return self.sums(places), sparse.csr_array((sizes, columns.ravel(), pointers), shape=shape)

    def leaf_values(self, of_sums: np.ndarray, of_leaves: np.ndarray) -> np.ndarray:
        """(nodes, C) what each leaf adds to one model's raw prediction, from its coefficients."""
        values = self.value[:, None] * of_sums[self.ensemble[self.tree_of]]
        values[self.free_leaves] += np.float32(self.leaf_size) * of_leaves
        return np.asarray(values)
