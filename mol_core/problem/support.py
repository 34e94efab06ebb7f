"""The ends that a number is seen to have, such as a count's 0 or a cap."""

import numpy as np

Support = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)
# Labels pile up at an end if so many equal it, and they are this share of all, or this many times
# those at the next value.
PILE_ROWS = 3
PILE_SHARE = 0.05
PILE_FACTOR = 3


def support_of(labels: np.ndarray) -> Support:
    """Where labels pile up; or else 0, if none lies beyond it; or else infinite."""
    values, counts = np.unique(labels[~np.isnan(labels)], return_counts=True)

    def piled(end: np.ndarray) -> bool:
        enough = min(PILE_SHARE * counts.sum(), PILE_FACTOR * end[1:2].sum())
        return bool(end[0] >= max(PILE_ROWS, enough))

    low = values[0] if piled(counts) else 0.0 if values[0] >= 0 else -np.inf
    high = values[-1] if piled(counts[::-1]) else 0.0 if values[-1] <= 0 else np.inf
    return float(low), float(high)
