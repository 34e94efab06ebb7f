"""The one measure that is no ratio of sums."""

import numpy as np

from mol_core.measures.intervals import Cases, Moments


def auc(positive: np.ndarray, score: np.ndarray, cases: Cases) -> Moments:
    """The area under the ROC curve. Its variance is DeLong's, summed within units."""
    weights = np.array([cases.weight * ~positive, cases.weight * positive])
    totals = weights.sum(axis=1)
    value, variance = np.full((2, score.shape[1]), np.nan)
    if not totals.all():
        return Moments(value, value, value)
    shares = weights / totals[:, None]
    for model, column in enumerate(np.ascontiguousarray(score.T)):
        levels, rank = np.unique(column, return_inverse=True)
        at = np.array([np.bincount(rank, share, len(levels)) for share in shares])
        # The share of each class that scores below each level; a tie counts half.
        below = np.cumsum(at, axis=1) - at / 2
        value[model] = at[1] @ below[0]
        wins = np.where(positive, below[0, rank], 1 - below[1, rank])
        influence = (wins - value[model]) / np.where(positive, totals[1], totals[0])
        variance[model] = np.square(cases.by_unit @ influence).sum()
    rarer = (1 / np.square(shares).sum(axis=1)).min()
    return Moments(value, variance, np.full_like(value, rarer))
