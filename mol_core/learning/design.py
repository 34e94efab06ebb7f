"""A chunk of rows as the solvers see it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

# A chunk times a batch of models stays near the processor's cache.
CHUNK_ROWS = 4096


def chunks(count: int, size: int = CHUNK_ROWS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


@dataclass(frozen=True, eq=False)
class Design:
    """Dense features, the first of which is 1, and then the sparse indicators of tree leaves."""

    dense: np.ndarray
    leaves: sparse.csr_array | None = None

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def width(self) -> int:
        return int(self.dense.shape[1] + (0 if self.leaves is None else self.leaves.shape[1]))

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """(P, m) to (n, m), in the coefficients' precision."""
        split = self.dense.shape[1]
        product = self.dense.astype(coefficients.dtype, copy=False) @ coefficients[:split]
        if self.leaves is not None:
            product += self.leaves @ coefficients[split:]
        return np.asarray(product)

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        """(n, m) to (P, m), in the values' precision."""
        product = self.dense.astype(values.dtype, copy=False).T @ values
        return product if self.leaves is None else np.vstack([product, self.leaves.T @ values])

    def raw(self, stacked: np.ndarray) -> np.ndarray:
        """(P, C, M) coefficients to (n, C, M) raw predictions."""
        return self.times(stacked.reshape(len(stacked), -1)).reshape(len(self), *stacked.shape[1:])

    def gram(self, weights: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """X' diag(weights) X."""
        used = np.flatnonzero(weights)
        root = np.sqrt(weights[used]).astype(dtype)[:, None]
        dense: np.ndarray = self.dense.take(used, axis=0).astype(dtype, copy=False)
        if self.leaves is None and len(used) and (root == root[0]).all():
            return np.asarray(dense.T @ dense * root[0] ** 2)
        dense *= root
        if self.leaves is None:
            return np.asarray(dense.T @ dense)
        leaves = self.leaves[used].multiply(root).tocsr()
        cross = leaves.T @ dense
        return np.block([[dense.T @ dense, cross.T], [cross, (leaves.T @ leaves).toarray()]])

    def take(self, rows: np.ndarray) -> "Design":
        return Design(self.dense[rows], None if self.leaves is None else self.leaves[rows])

    def select(self, columns: np.ndarray) -> "Design":
        """Keep these columns. The leaves stay or go together."""
        if len(columns) == self.width:
            return self
        dense = columns[columns < self.dense.shape[1]]
        leaves = self.leaves if len(dense) < len(columns) else None
        return Design(self.dense.take(dense, axis=1), leaves)


def stack(coefficients: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """(M, P, C) coefficients, one model a row, to the (P, C, M) that `Design.raw` takes."""
    return np.ascontiguousarray(coefficients.transpose(1, 2, 0), dtype=dtype)
