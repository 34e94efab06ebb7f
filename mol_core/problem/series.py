"""Many series in one table: the columns that name them, and their labels on a grid of times."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from mol_core.problem.holding_out.cases import equal_rows
from mol_core.problem.problem import Problem

# A series has a row at this share of the times or more, and this share of the rows is alone there.
FILLED = 0.5
ALONE = 0.98
# So many columns are tried, and so many together, as a store and a product.
TRIED, TOGETHER = 8, 3
FEWEST_TIMES = 8
# It tells a day's rows apart too, but its neighboring values are alike, so it stays a number.
TIME_OF_DAY = re.compile(r"hour|minute|slot|period|^hr$", re.IGNORECASE)
DAY = 86_400
# The steps in a season, where times are plain numbers: from quarters in a year to days in one.
SEASONS = (4, 7, 12, 24, 52, 168, 364)
MOST_CELLS = 5_000_000


def series_columns(problem: Problem) -> tuple[str, ...] | None:
    """The fewest that leave one row per time: none for a single series, and None if none do."""
    dated = ~np.isnan(problem.times) & ~problem.rows.test
    table, times = problem.table[dated], problem.times[dated]
    rows, count = problem.rows.sample_weight[dated].sum(), len(np.unique(times))
    if count < FEWEST_TIMES:
        return None
    names = list(_codes(problem, table, rows / (FILLED * count)))[:TRIED]
    for key in (key for size in range(TOGETHER + 1) for key in combinations(names, size)):
        series = equal_rows(table[list(key)]) if key else np.zeros(len(table), dtype=int)
        alone = len(np.unique(series * (times.max() + 1) + times)) >= ALONE * len(table)
        if alone and rows >= FILLED * count * (series.max() + 1):
            return key
    return None


def _codes(problem: Problem, table: pd.DataFrame, most: float) -> Iterator[str]:
    """Columns of at most so many names or whole numbers: the model's own first, and names first."""
    others = (c for c in problem.columns.values() if c.name not in (*problem.targets, problem.time))
    for column in sorted(others, key=lambda c: (c not in problem.features, not c.categorical)):
        cells = table[column.name]
        whole = column.kind in ("number", "boolean") and not (cells % 1 > 0).any()
        if (column.categorical or whole) and cells.notna().all() and 1 < cells.nunique() <= most:
            yield column.name


def numbered_series(problem: Problem) -> tuple[str, ...]:
    """The features that name a series, and were read as numbers."""
    numbers = [column.name for column in problem.features if column.kind == "number"]
    named = (name for name in series_columns(problem) or () if not TIME_OF_DAY.search(name))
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
        times = time_numbers(problem)
        gaps = np.diff(known := np.unique(times[~np.isnan(times)]))
        # Months differ in length, and a weekend is a gap of several steps.
        usual = np.quantile(gaps, 0.5, method="lower")
        size = float(gaps[np.abs(gaps - usual) <= usual / 4].mean())
        if np.ptp(known) / size * count > MOST_CELLS:
            return None
        seasons: tuple[int, ...] = SEASONS
        if problem.columns[str(problem.time)].kind == "date":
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


def time_numbers(problem: Problem) -> np.ndarray:
    """(n,) with dates as seconds since 1970, and NaN for an empty cell."""
    cells = problem.table[str(problem.time)]
    if problem.columns[str(problem.time)].kind == "date":
        cells = (cells - pd.Timestamp(0)).dt.total_seconds()
    return np.asarray(cells, dtype=float)


def by_season(matrix: np.ndarray, season: int) -> np.ndarray:
    """(series, seasons, steps of one), filled up with NaN."""
    padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % season)), constant_values=np.nan)
    return padded.reshape(len(matrix), -1, season)
