"""A measure as a ratio of weighted sums over held-out rows, kept apart by resampling unit.

With a_u and b_u the sums within unit u, the measure is r = sum a_u / sum b_u, and the unit's
influence on it is (a_u - r b_u) / sum b_u. Resampling the units gives two measures the covariance
sum_u influence_u influence'_u, so none has to be drawn.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mol_core.analysis.compare.comparison import Lineup
from mol_core.analysis.explore.scorecard import Measure
from mol_core.measures.intervals import Cases, Interval, Tally
from mol_core.measures.subjects import Subject

RMSE = Measure("rmse", "RMSE")
MAE = Measure("mae", "MAE")
ERROR = Measure("error", "Error rate", percent=True)
SELECTED = Measure("selected", "Selection rate", percent=True)
RECALL = Measure("recall", "Recall", higher=True, percent=True)
PRECISION = Measure("precision", "Precision", higher=True, percent=True)
FALSE_ALARMS = Measure("alarms", "False-alarm rate", percent=True)


@dataclass(frozen=True, eq=False)
class Ratio:
    """`above` and `below` are (n, M). A percentage is a share, and RMSE is a ratio's root."""

    measure: Measure
    above: np.ndarray
    below: np.ndarray
    cases: Cases

    def among(self, rows: np.ndarray) -> "Ratio":
        cases = Cases(self.cases.weight[rows], self.cases.unit[rows])
        return Ratio(self.measure, self.above[rows], self.below[rows], cases)

    @cached_property
    def _tally(self) -> Tally:
        return Tally.of([self.above, self.below], self.cases)

    def interval(self, stretch: float = 1.0) -> Interval:
        """At 95%, or with the normal quantile multiplied by `stretch`."""
        tally = replace(self._tally, products=self._tally.products * stretch**2)
        with np.errstate(invalid="ignore", divide="ignore"):
            found = (tally.share if self.measure.percent else tally.mean)(*np.eye(2))
        if not self.measure.percent:
            # One unit shows no spread at all, which is not the same as none.
            lone = self.units < 1 + 1e-9
            ends = (np.where(lone, 0, found.low), np.where(lone, np.inf, found.high))
            found = Interval(found.value, *ends)
        return found.root() if self.measure == RMSE else found

    @cached_property
    def units(self) -> np.ndarray:
        """(M,) how many equal units the measure's rows are worth."""
        squares = self._tally.products[1, 1]
        return np.asarray(self._tally.totals[1] ** 2 / np.where(squares > 0, squares, np.nan))

    @cached_property
    def influence(self) -> np.ndarray:
        """(units, M), in the order of the units' numbers. NaN where the measure is undefined."""
        above, below = self._tally.totals
        below = np.where(below > 0, below, np.nan)
        value = above / below
        influence = self.cases.by_unit @ (self.above - value * self.below) / below
        if self.measure == RMSE:
            influence /= 2 * np.sqrt(np.where(value > 0, value, 1))
        return np.asarray(influence)


def ratio_of(lineup: Lineup, subject: Subject, measure: Measure) -> Ratio:
    """`measure` is one of this module's, or has the key "risk"."""
    raw, label = lineup.held_out[subject.rows], subject.label[:, None]
    said = lineup.said(raw)
    flagged, positive = said == subject.sought, label == subject.sought
    everyone = np.ones(said.shape)
    match measure.key:
        case "risk":
            labels = lineup.record.judged.labels[subject.rows, subject.objective]
            parts = lineup.record.problem.losses[subject.objective].value(labels, raw), everyone
        case RMSE.key:
            parts = (said - label) ** 2, everyone
        case MAE.key:
            parts = np.abs(said - label), everyone
        case ERROR.key:
            parts = said != label, everyone
        case SELECTED.key:
            parts = flagged, everyone
        case RECALL.key:
            parts = flagged & positive, positive * everyone
        case PRECISION.key:
            parts = flagged & positive, flagged
        case FALSE_ALARMS.key:
            parts = flagged & ~positive, ~positive * everyone
    return Ratio(measure, 1.0 * parts[0], 1.0 * parts[1], subject.cases)
