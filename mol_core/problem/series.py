"""Many series in one table: the numbers that name them, and their labels on a grid of times."""

import re
from dataclasses import dataclass

import numpy as np

from mol_core.problem.problem import Problem
from mol_core.problem.values import numbers_of

# It tells a day's rows apart too, but its neighboring values are alike, so it stays a number.
TIME_OF_DAY = re.compile(r"hour|minute|slot|period|^hr$", re.IGNORECASE)
DAY = 86_400
# The steps in a season, where times are plain numbers: from quarters in a year to days in one.
SEASONS = (4, 7, 12, 24, 52, 168, 364)
MOST_CELLS = 5_000_000


def numbered_series(problem: Problem) -> tuple[str, ...]:
    """The features that name a series, and were read as numbers."""
    numbers = [column.name for column in problem.features if column.kind == "number"]
    named = (name for name in problem.series or () if not TIME_OF_DAY.search(name))
    # As a category, a column of cases would be kept from the model.
    return tuple(name for name in named if name in numbers and name != problem.keep_together)


@dataclass(frozen=True, eq=False)
class Grid:
    """Each row's `series` of `count` and its `step`, both (n,); the step is -1 without a time.

    Steps count from the time `first`, are `size` apart, and may repeat after any of `seasons`.
    """

    series: np.ndarray
    count: int
    step: np.ndarray
    first: float
    size: float
    seasons: tuple[int, ...]

    @classmethod
    def of(cls, problem: Problem, series: np.ndarray, count: int) -> "Grid | None":
        """None if it would be too large."""
        column = problem.columns[str(problem.time)]
        times = numbers_of(problem.table[column.name], column)
        gaps = np.diff(known := np.unique(times[~np.isnan(times)]))
        # Months differ in length, and a weekend is a gap of several steps.
        usual = np.quantile(gaps, 0.5, method="lower")
        size = float(gaps[np.abs(gaps - usual) <= usual / 4].mean())
        if np.ptp(known) / size * count > MOST_CELLS:
            return None
        seasons: tuple[int, ...] = SEASONS
        if column.kind == "date":
            # 52 weeks keep the weekday.
            seasons = tuple(dict.fromkeys(round(days * DAY / size) for days in (1, 7, 364)))
        step = np.nan_to_num(np.rint((times - known[0]) / size), nan=-1).astype(int)
        return cls(series, count, step, known[0], size, tuple(n for n in seasons if n > 1))

    def matrix(self, values: np.ndarray) -> np.ndarray:
        """(series, steps) from (n,) values, as far as the last one. NaN stands for none."""
        known = ~np.isnan(values) & (self.step >= 0)
        matrix = np.full((self.count, self.step[known].max() + 1), np.nan)
        matrix[self.series[known], self.step[known]] = values[known]
        return matrix


def by_season(matrix: np.ndarray, season: int) -> np.ndarray:
    """(series, seasons, steps of one), filled up with NaN."""
    padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % season)), constant_values=np.nan)
    return padded.reshape(len(matrix), -1, season)
