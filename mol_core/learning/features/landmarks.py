"""A kernel's landmarks that are nobody's row, since an exported model carries them."""

import numpy as np

# A landmark is the mean of rows of this many units, and no row is in two of them.
ROWS_PER_LANDMARK = 5
# The rows among which neighbors are sought.
SEARCHED_ROWS = 2000


def centers(
    encoded: np.ndarray,
    unit: np.ndarray,
    relevance: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """(count, d) points, averaged on the scale of arcsinh, which is the kernel's.

    Few rows have too few centers, so the others are drawn around them by each column's spread.
    """
    sample = rng.permutation(len(encoded))[:SEARCHED_ROWS]
    squashed, unit = np.arcsinh(encoded[sample].astype(np.float64)), unit[sample]
    points, free = squashed * relevance, np.ones(len(sample), dtype=bool)
    # The mean of a row's copies is that row.
    kind = np.unique(points @ rng.normal(size=len(relevance)), return_inverse=True)[1]
    lengths, groups = (points**2).sum(axis=1), list[list[int]]()
    while len(groups) < count and free.any():
        distance = np.where(free, lengths - 2 * points @ points[free.argmax()], np.inf)
        group: list[int] = []
        while len(group) < ROWS_PER_LANDMARK and distance[at := int(distance.argmin())] < np.inf:
            group.append(at)
            distance[(unit == unit[at]) | (kind == kind[at])] = np.inf
        if len(group) < ROWS_PER_LANDMARK:
            break
        free[group] = False
        groups.append(group)
    members = squashed[groups or [list(range(len(sample)))]]
    means, spread = members.mean(axis=1), np.sqrt(members.var(axis=1).mean(axis=0))
    around = means[np.arange(count - len(means)) % len(means)]
    return np.asarray(np.sinh(np.vstack([means, rng.normal(around, spread)])))
