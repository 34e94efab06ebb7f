"""Where a forecast starts: a trend, and each series' level and season.

Trees and kernels go flat beyond the times that they have seen. So these three are fitted to the
labels first, and teachers and models learn what they leave.
"""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class History:
    """Adds a line with these (d,) `slopes`, and an entry of each table, to a raw prediction.

    `series` (d,) takes encoded columns to a row of the tables. `clock` is the factor and the shift
    that take the encoded column `time` to steps. `levels` (series, knots) has a knot each `span`
    steps, and stays at the last. `seasons` (series, steps + 1) repeats. Between two entries, a
    table is a line.
    """

    slopes: np.ndarray
    time: np.ndarray
    series: np.ndarray
    clock: np.ndarray = field(default_factory=lambda: np.zeros(2))
    span: np.ndarray = field(default_factory=lambda: np.ones(()))
    levels: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    seasons: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))

    @property
    def tables(self) -> list[tuple[str, np.ndarray, np.ndarray]]:
        """Each one's name, its entries, and the clock that counts its columns."""
        both = ("level", self.levels, self.clock / self.span), ("season", self.seasons, self.clock)
        return [each for each in both if each[1].size]

    def __call__(self, encoded: np.ndarray) -> np.ndarray:
        """(n, 1)."""
        own = encoded[:, : len(self.slopes)].astype(float)
        total, row, time = own @ self.slopes, own @ self.series, own[:, self.time]
        for name, table, (factor, shift) in self.tables:
            place, last = time * factor + shift, table.shape[1] - 1
            place = place % last if name == "season" else np.clip(place, 0, last)
            total += np.interp(row * (last + 1) + place, np.arange(table.size), table.ravel())
        return np.asarray(total[:, None])
