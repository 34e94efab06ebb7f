"""The one measure that is no ratio of sums."""

import numpy as np

from mol_core.measures.intervals import Moments
from mol_core.measures.subjects import Subject


class Area:
    """The area under the ROC curve of (n, M) scores, with the attributes of a `Ratio`.

    A row counts as a case and as none, by its chance to be either. The variance is DeLong's,
    summed within units.
    """

    def __init__(self, subject: Subject, score: np.ndarray) -> None:
        chance, by_source = 1.0 * subject.is_positive, subject.cases.by_source
        member = np.array([1 - chance, chance])
        totals = member @ subject.cases.weight
        value, rarer = np.full((2, score.shape[1]), np.nan)
        self.counted = np.full(score.shape[1], len(score))
        self.influence = np.full((by_source.shape[0], score.shape[1]), np.nan)
        if totals.all():
            member /= totals[:, None]
            shares = member * subject.cases.weight
            rarer[:] = (1 / np.square(shares).sum(axis=1)).min()
            for model, column in enumerate(np.ascontiguousarray(score.T)):
                levels, rank = np.unique(column, return_inverse=True)
                at = np.array([np.bincount(rank, share, len(levels)) for share in shares])
                # The share of each class that scores below each level; a tie counts half.
                below = np.cumsum(at, axis=1) - at / 2
                value[model] = at[1] @ below[0]
                wins = np.array([1 - below[1, rank], below[0, rank]]) - value[model]
                self.influence[:, model] = by_source @ (wins * member).sum(axis=0)
        self.moments = Moments(value, np.square(self.influence).sum(axis=0), rarer, rarer - 1)
