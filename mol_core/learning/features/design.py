"""A chunk of rows as the solvers see it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

# A chunk times a batch of models stays near the processor's cache.
CHUNK_ROWS = 4096
# A sparse product jumps between the rows of its dense side. Beyond so many cells those leave the
# cache, and it is several times quicker to take some columns at a time.
CACHED_CELLS = 1_000_000
FEWEST_COLUMNS = 64
# A matrix product first copies its large side, which costs more than so many vector products.
FEW_COLUMNS = 3


def row_slices(count: int, size: int = CHUNK_ROWS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


@dataclass(frozen=True, eq=False)
class Design:
    """Dense features, the first of which is 1, and then sparse ones, such as tree leaves.

    `offset` (n, C) is added to every model's raw predictions.
    """

    dense: np.ndarray
    leaves: sparse.csr_array | None = None
    offset: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def width(self) -> int:
        return int(self.dense.shape[1] + (0 if self.leaves is None else self.leaves.shape[1]))

    def astype(self, dtype: type) -> "Design":
        return replace(self, dense=self.dense.astype(dtype, copy=False))

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """(P, C * M) to (n, C * M), in the coefficients' precision."""
        split = self.dense.shape[1]
        product = _product(self.dense, coefficients[:split])
        if self.leaves is not None:
            product += _in_blocks(self.leaves, coefficients[split:])
        if self.offset is not None:
            product += np.repeat(self.offset, product.shape[1] // self.offset.shape[1], axis=1)
        return np.asarray(product)

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        """(n, m) to (P, m), in the values' precision."""
        product = _product(self.dense.T, values)
        if self.leaves is None:
            return np.asarray(product)
        return np.vstack([product, _in_blocks(self.leaves.T, values)])

    def raw(self, stacked: np.ndarray) -> np.ndarray:
        """(P, C, M) coefficients to (n, C, M) raw predictions."""
        return self.times(stacked.reshape(len(stacked), -1)).reshape(len(self), *stacked.shape[1:])

    def gram(self, weights: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """X' diag(weights) X."""
        used = np.flatnonzero(weights)
        root = np.sqrt(weights[used]).astype(dtype)[:, None]
        own = self if len(used) == len(self) else self.take(used)
        dense: np.ndarray = own.dense.astype(dtype, copy=False)
        leaves = None if own.leaves is None else own.leaves.astype(dtype)
        even = len(used) and (root == root[0]).all()
        if not even:
            dense = np.multiply(dense, root, out=None if dense is self.dense else dense)
            if leaves is not None:
                leaves.data *= np.repeat(root, np.diff(leaves.indptr))
        gram = dense.T @ dense
        if leaves is not None:
            cross = leaves.T @ dense
            gram = np.block([[gram, cross.T], [cross, (leaves.T @ leaves).toarray()]])
        if even:
            gram *= root[0] ** 2
        return np.asarray(gram)

    def take(self, rows: np.ndarray | slice) -> "Design":
        leaves = None if self.leaves is None else self.leaves[rows]
        return Design(self.dense[rows], leaves, None if self.offset is None else self.offset[rows])

    def less_offset(self, raw: np.ndarray) -> np.ndarray:
        return raw if self.offset is None else raw - self.offset

    def select(self, columns: np.ndarray) -> "Design":
        """Keep these columns. The leaves stay or go together."""
        if len(columns) == self.width:
            return self
        dense = columns[columns < self.dense.shape[1]]
        leaves = self.leaves if len(dense) < len(columns) else None
        # Copying whole runs of columns is several times quicker than taking each.
        runs = np.split(dense, np.flatnonzero(np.diff(dense) != 1) + 1)
        parts = [self.dense[:, run[0] : run[-1] + 1] for run in runs]
        return Design(np.hstack(parts) if len(parts) > 1 else parts[0], leaves, self.offset)


def _product(dense: np.ndarray, values: np.ndarray) -> np.ndarray:
    dense = dense.astype(values.dtype, copy=False)
    if values.ndim == 2 and 1 < values.shape[1] <= FEW_COLUMNS:
        return np.column_stack([dense @ column for column in np.ascontiguousarray(values.T)])
    # For a transposed matrix, BLAS is quicker the other way round.
    return np.asarray(
        (values.T @ dense.T).T if dense.strides[0] < dense.strides[1] else dense @ values
    )


def _in_blocks(matrix: sparse.sparray, values: np.ndarray) -> np.ndarray:
    count = -(-len(values.T) * max(matrix.shape) // CACHED_CELLS)
    if values.ndim == 1 or (count := min(count, values.shape[1] // FEWEST_COLUMNS)) < 2:
        return np.asarray(matrix @ values)
    return np.hstack([matrix @ block for block in np.array_split(values, count, axis=1)])


def stack(coefficients: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """(M, P, C) coefficients, one model a row, to the (P, C, M) that `Design.raw` takes."""
    return np.ascontiguousarray(coefficients.transpose(1, 2, 0), dtype=dtype)
