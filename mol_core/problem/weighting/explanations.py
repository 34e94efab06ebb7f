"""Why a target's labels differ from its unlabeled rows.

Two explanations are tried: they were drawn by class, or by a few columns. Those that fit give the
weights, and what sets them apart counts as error. If none fits, or some rows have no labels like
them, the study has a doubt.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from mol_core.errors import Message, Option, caution, grave, listed
from mol_core.problem.links import per_class
from mol_core.problem.problem import Problem
from mol_core.problem.weighting.by_class import by_class, class_scores
from mol_core.problem.weighting.by_columns import (
    ByColumns,
    by_columns,
    raked,
)
from mol_core.problem.weighting.comparison import TwoSamples

# A part of the pool that is smaller than this share cannot move a measure much.
NEGLIGIBLE = 0.02
# Shares are estimated if luck would move the scores so far less often than this.
SUSPECT = 0.03
# The odds that labels were drawn at random, and not by class so slightly that it barely shows.
AT_RANDOM = 5.0
# From this chance on, luck is named as a cause.
PLAUSIBLE = 0.05
# An explanation is given up if luck would leave so much unexplained less often than this.
REFUTED = 0.002
# Where the truth is one of several weightings, its distance from their mean is no random error.
# Counted as a standard error this many times as large, it keeps a test's level.
AMBIGUITY = 2.5
# Classes with equally many labels were drawn by class, from this many labels on.
TIED_LABELS = 100


@dataclass(frozen=True, eq=False)
class Reweighting:
    """Of one target: (n,) `weight`, and (R, n) `shifts` as shares of it.

    uneven: the labels are no random draw from the pool. by_class: the weights depend on the class.
    evident: the rows show that, and not only a tie among the labels, which may be luck.
    """

    weight: np.ndarray
    shifts: np.ndarray
    uneven: bool = False
    by_class: bool = False
    evident: bool = False
    notes: list[Message] = field(default_factory=list)
    doubts: list[Message] = field(default_factory=list)


class Explanations:
    """Of why the labeled among some (m,) `rows` differ. `rest` (m,) is the unlabeled share."""

    def __init__(
        self,
        problem: Problem,
        target: str,
        rows: np.ndarray,
        comparison: TwoSamples,
        rest: np.ndarray,
    ) -> None:
        self.problem, self.target, self.rows = problem, target, rows
        self.comparison, self.rest = comparison, rest
        self.even = raked(comparison, [], np.ones(len(rows)))
        label = problem.labels[target][rows]
        # A number's upper half stands in for a class.
        label = label if problem.classes else 1.0 * (label > np.median(label[comparison.labeled]))
        self.label = np.nan_to_num(per_class(label))
        self.scores = class_scores(comparison, self.label)

    def _tied(self) -> bool:
        """Whether the classes have equally many labels, in all or in every stratum."""
        labeled = self.comparison.labeled
        each = [self.label[rows & labeled].sum(axis=0) for rows in self.comparison.strata]
        tied = not np.ptp(np.sum(each, axis=0)) or not np.ptp(each, axis=1).any()
        return bool(self.problem.classes and tied and labeled.sum() >= TIED_LABELS)

    def _luck(self) -> float:
        """The chance that labels which look uneven were drawn at random all the same.

        A p-value overstates the evidence; -e p log(p) is its Bayes factor (Sellke et al. 2001).
        """
        comparison = self.comparison
        cut = comparison.sharpest(self.even, comparison.regions)
        p = min(
            comparison.chance_of(self.scores, self.even, []), cut.chance if cut else 1, 1 / math.e
        )
        odds = AT_RANDOM * math.e * special.entr(p)
        return float(odds / (1 + odds))

    def weigh(self, found: Reweighting) -> Reweighting:
        comparison, given = self.comparison, self.problem.class_shares is not None
        columns = by_columns(comparison, self.even)
        left = comparison.chance_of(self.scores, columns.odds, columns.sets)
        tied = self._tied()
        # For a number there are no shares to estimate, and a suspicion would end in a doubt.
        evident = bool(columns.names) or left < (SUSPECT if self.problem.classes else REFUTED)
        if not (evident or tied):
            return found
        found = replace(found, uneven=True, evident=evident)
        classes = by_class(comparison, self.label, self.scores)
        cut = comparison.sharpest(classes.odds, comparison.regions)
        class_fits = (chance := cut.chance if cut else 1.0) >= REFUTED
        columns_fit = columns.enough and left >= REFUTED and bool(columns.names)
        if columns.several and chance >= SUSPECT:
            # Several columns can mimic the class, which is the simpler explanation.
            columns_fit = False
        if class_fits and given:
            return found
        if class_fits and (self.problem.classes or columns_fit):
            # Such labels were either taken out of this pool, or came from elsewhere.
            readings = [self._factor(classes.odds, self.rest), self._factor(classes.odds, 1.0)]
            if columns_fit and not tied:
                readings += [self._factor(columns.odds, self.rest)] * 2
            errors = classes.shifts * (1 + self.rest) / 2 / np.maximum(self.even, 1e-300)
            # An estimate that is only made where it is large is too large, if it was luck.
            luck, mean = 0.0 if tied else self._luck(), np.mean(readings, axis=0)
            either = np.sqrt(luck * (1 - luck)) * (mean - 1)
            readings = [luck + (1 - luck) * each for each in readings]
            found = self._with(found, readings, np.vstack([errors + classes.parts * mean, either]))
            return self._noted(replace(found, by_class=bool(self.problem.classes)), columns, luck)
        if doubt := self._doubt(columns, columns_fit, class_fits):
            return replace(found, doubts=[doubt])
        reading, none = self._factor(columns.odds, self.rest), np.empty((0, len(self.rows)))
        return self._noted(self._with(found, [reading], none), columns)

    def _factor(self, odds: np.ndarray, rest: np.ndarray | float) -> np.ndarray:
        """(m,) on a row's weight by its stratum. A label stands for itself too."""
        tilt = np.divide(odds, self.even, np.ones(len(odds)), where=self.even > 0)
        return np.where(self.comparison.labeled, 1 + rest * (tilt - 1), 1.0)

    def _with(
        self, found: Reweighting, readings: list[np.ndarray], errors: np.ndarray
    ) -> Reweighting:
        mean = np.maximum(np.mean(readings, axis=0), 1e-6)
        apart = AMBIGUITY * (np.array(readings) - mean) / np.sqrt(len(readings))
        weight = found.weight.copy()
        shifts = np.zeros((len(apart) + len(errors), len(weight)))
        weight[self.rows] *= mean
        shifts[:, self.rows] = np.vstack([apart, errors]) / mean
        return replace(found, weight=weight, shifts=shifts[np.abs(shifts).max(axis=1) > 1e-5])

    def _doubt(self, columns: ByColumns, columns_fit: bool, class_fits: bool) -> Message | None:
        unlabeled = ~self.comparison.labeled
        share = np.mean(self.rest[unlabeled] * (columns.odds[unlabeled] == 0))
        if share > NEGLIGIBLE:
            return bare_doubt(columns.bare, float(share))
        if columns_fit:
            return None
        how = f"differ from the unlabeled ones in {listed(columns.names)} and more"
        if class_fits or not columns.names:
            how = f"look drawn by the value of {self.target!r}"
        return grave(
            f"The labeled rows {how}, which no weights undo. So measured numbers speak only for "
            f"rows like them, and no rule is vouched for; label some rows at random, and give "
            f"them as {Option('test')}."
        )

    def _noted(self, found: Reweighting, columns: ByColumns, luck: float = 0.0) -> Reweighting:
        if not found.by_class:
            note = Message(
                f"The labels were not drawn evenly over {listed(columns.names)}. Every measured "
                "number weights them to the pool."
            )
            return replace(found, notes=[note])
        rows = self.rows[self.comparison.labeled]
        label = self.label[self.comparison.labeled]
        drawn, true = label.mean(axis=0), np.average(label, axis=0, weights=found.weight[rows])
        at = int(np.argmax(drawn - true))
        if not found.evident:
            note = Message(
                "The classes have equally many labels, as if drawn by class. So measured numbers "
                f"use the pool's estimated shares, and their error; {Option('class_shares')} "
                "replaces those."
            )
            return replace(found, notes=[note])
        how = "look drawn by class"
        if luck >= PLAUSIBLE:
            how = "differ from the unlabeled rows, by luck or because they were drawn by class"
        note = caution(
            f"The labels {how}: {str(self.problem.classes[at])!r} is {drawn[at]:.0%} "
            f"of them, and an estimated {true[at]:.0%} of the pool. Every measured number uses "
            f"that estimate and allows for its error. If you know the shares, give "
            f"{Option('class_shares')}."
        )
        return replace(found, notes=[note])


def bare_doubt(names: list[str], share: float) -> Message:
    return grave(
        f"For some values of {listed(names)}, next to no row is labeled: {share:.0%} of the pool. "
        "Measured numbers say nothing about those rows, so no rule is vouched for. Label some of "
        "them, or leave them out of the table."
    )
