"""Linear algebra on penalized Gram matrices."""

import numpy as np
from scipy import linalg

# Keeps a matrix definite against rounding, as a share of its largest diagonal entry.
JITTER = 1e-14


def ridged(gram: np.ndarray, penalty: float) -> np.ndarray:
    """Add the penalty to the diagonal of (..., P, P), the intercept's entry excepted."""
    index = np.arange(1, gram.shape[-1])
    result = gram.copy()
    result[..., index, index] += penalty
    return result


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor. NumPy's routine, unlike SciPy's, lets other threads run meanwhile."""
    padded = matrix.copy()
    padded.flat[:: len(matrix) + 1] += JITTER * matrix.diagonal().max()
    # The matrix is symmetric, and LAPACK reads its transpose without reordering it.
    return np.linalg.cholesky(padded.T)


def solve_with(factor: np.ndarray, right: np.ndarray) -> np.ndarray:
    if right.ndim == 1:
        # LAPACK takes a vector for a matrix, and copies the factor into blocks for it.
        return np.asarray(linalg.blas.dtrsv(factor.T, linalg.blas.dtrsv(factor.T, right, trans=1)))
    return np.asarray(linalg.cho_solve((factor.T, False), right, check_finite=False))


def common_basis(matrices: np.ndarray, mix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A basis V (P, P) that diagonalizes both the mean and the `mix` of (K, P, P) matrices.

    Also returns the (K, P) diagonals of V' H_k V. For two matrices they are all there is.
    """
    factor = cholesky(matrices.mean(axis=0))
    inverse = linalg.lapack.dtrtri(factor, lower=True)[0]
    if (matrices == matrices[0]).all():
        return inverse.T, np.ones(matrices.shape[:2])
    values, vectors = np.linalg.eigh(inverse @ np.tensordot(mix, matrices, 1) @ inverse.T)
    basis = inverse.T @ vectors
    if len(matrices) == 2:
        diagonals = np.linalg.solve(np.array([[0.5, 0.5], mix]), [np.ones(len(values)), values])
    else:
        diagonals = np.array([np.einsum("pq,pq->q", basis, each @ basis) for each in matrices])
    return basis, np.maximum(diagonals, JITTER)
