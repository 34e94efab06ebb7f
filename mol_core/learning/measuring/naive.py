"""The forecasts that need no model. Like a model, they know only the labels before a period."""

import numpy as np
import pandas as pd

from mol_core.learning.measuring.held_out import HeldOutRows
from mol_core.problem.holding_out.series_keys import series_numbers
from mol_core.problem.series import Grid, by_season

NAIVE = ("last value", "seasonal repeat")


def naive_forecasts(held_out: HeldOutRows) -> dict[str, np.ndarray]:
    """(n, K, 1) raw predictions, of numbers in series. NaN for a series with no earlier label."""
    problem = held_out.problem
    if not problem.time or problem.classes or (key := problem.series) is None:
        return {}
    series = series_numbers(problem.table, key)
    if not (grid := Grid.of(problem, series, series.max() + 1)):
        return {}
    found = np.full((len(NAIVE), len(held_out.rows), len(problem.objectives), 1), np.nan)
    for split in held_out.splits:
        rows = held_out.rows[at := held_out.of(split)]
        for target, labels in problem.labels.items():
            known = grid.matrix(np.where(split.training, labels[:, 0], np.nan))
            season = _season(known, grid.seasons, np.ptp(grid.step[rows]) + 1)
            last = _latest(known, 1)[series[rows], 0]
            repeat = _latest(known, season)[series[rows], grid.step[rows] % season]
            both = np.array([last, np.where(np.isnan(repeat), last, repeat)])
            own = [k for k, each in enumerate(problem.objectives) if each.target == target]
            found[:, at[:, None], own] = problem.link.raw(both)[..., None, None]
    return dict(zip(NAIVE, found, strict=True))


def _latest(known: np.ndarray, season: int) -> np.ndarray:
    """(series, season) the last label at each step of a season."""
    seasons = by_season(known, season).swapaxes(0, 1)
    latest = pd.DataFrame(seasons.reshape(len(seasons), -1)).ffill().iloc[-1]
    return np.asarray(latest).reshape(len(known), season)


def _season(known: np.ndarray, seasons: tuple[int, ...], ahead: int) -> int:
    """The one that would have repeated best, halfway so far `ahead`. 1 if none has repeated."""
    errors = {}
    for season in seasons:
        lag = season * -(-ahead // (2 * season))
        misses = np.abs(known[:, lag:] - known[:, :-lag])
        if not np.isnan(misses).all():
            errors[season] = np.nanmean(misses)
    return min(errors, key=errors.__getitem__, default=1)
