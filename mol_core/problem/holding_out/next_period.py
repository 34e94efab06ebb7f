"""In time, a number is a promise about the next period, which is one more draw of a period.

So the cases are the periods, and their spread does not shrink with more rows. Only the part of it
that comes from having few labels is taken out, since the next period has all of its rows.
"""

import numpy as np

from mol_core.problem.holding_out.splits import FOLDS
from mol_core.problem.problem import Problem


def period_numbers(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """(len(rows),) their folds. Other rows, such as a test table's, are cut into like periods."""
    fold, unit = problem.rows.fold[rows], problem.rows.unit[rows]
    if not problem.tested and (fold >= 0).all():
        return np.asarray(fold)
    count = FOLDS if problem.rows.test[rows].all() else 2 * FOLDS
    return np.searchsorted(np.sort(unit)[len(unit) * np.arange(1, count) // count], unit, "right")


def labeled_share(problem: Problem, rows: np.ndarray) -> float:
    """Of all rows of their periods, the share that these are."""
    among = np.isin(problem.rows.fold, problem.rows.fold[rows])
    return len(rows) / max(problem.rows.sample_weight[among].sum(), len(rows))


def next_variance(
    by_period: np.ndarray, by_row: np.ndarray, periods: np.ndarray | float, labeled: float
) -> np.ndarray:
    """Of the next period's value around the measured one. One period shows no spread at all.

    The first two are the measured value's own variance, with periods and with rows as its cases.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        noise = by_row * periods
        spread = np.maximum(by_period * periods**2 / np.subtract(periods, 1), noise)
        variance = spread - noise * (1 - labeled) + spread / periods
    return np.where(np.less(periods, 1 + 1e-9), np.inf, variance)
