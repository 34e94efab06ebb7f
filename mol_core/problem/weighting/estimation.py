"""Find how each target's labels were drawn, and weight them to the pool.

Labels are always weighted to the pool's mix of groups. Within the groups they are compared with
the unlabeled rows. If they differ, two explanations are tried: they were drawn by class, or by a
few columns. Those that fit give the weights, and what sets them apart counts as error. If none
fits, or some rows have no labels like them, the study has a doubt.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from mol_core.errors import Message, Option, caution, grave, listed
from mol_core.problem.links import per_class
from mol_core.problem.problem import Problem
from mol_core.problem.weighting.binning import binned
from mol_core.problem.weighting.by_class import by_class, class_scores
from mol_core.problem.weighting.by_columns import (
    RAKING_ROUNDS,
    SIGNIFICANT,
    ByColumns,
    by_columns,
    raked,
)
from mol_core.problem.weighting.comparison import FEWEST_ROWS, Comparison
from mol_core.problem.weighting.weighting import Weighting

# A part of the pool that is smaller than this share cannot move a measure much.
NEGLIGIBLE = 0.02
# Shares are estimated if luck would move the scores so far less often than this. That is cheap
# if it was luck after all.
SUSPECT = 0.03
# An explanation is given up if luck would leave so much unexplained less often than this.
REFUTED = 0.002
# Where the truth is one of several weightings, its distance from their mean is no random error.
# Counted as a standard error this many times as large, it keeps a test's level.
AMBIGUITY = 2.5
# Classes with equally many labels were drawn by class, from this many labels on.
TIED_LABELS = 100
# No more cells than this are compared, unless that leaves a side under so many rows.
MOST_CELLS, ENOUGH_ROWS = 2_000_000, 3000

WAY_OUT = f"label some rows at random, and give them as {Option('test')}"


@dataclass(frozen=True, eq=False)
class Finding:
    """Of one target: (n,) `weight`, and (R, n) `shifts` as shares of it.

    uneven: the labels are no random draw from the pool. by_class: the weights depend on the class.
    """

    weight: np.ndarray
    shifts: np.ndarray
    uneven: bool = False
    by_class: bool = False
    notes: list[Message] = field(default_factory=list)
    doubts: list[Message] = field(default_factory=list)


def weighted(problem: Problem) -> tuple[Problem, list[Finding]]:
    """With its `weighting`, and with `class_shares` if labels turn out to be drawn by class."""
    found = [_of_target(problem, target) for target in problem.targets]
    weighting = replace(
        Weighting.of(np.array([each.weight for each in found]), [each.shifts for each in found]),
        by_class=any(each.by_class for each in found),
        doubts=tuple(dict.fromkeys(doubt for each in found for doubt in each.doubts)),
    )
    problem = replace(problem, weighting=weighting)
    if weighting.by_class:
        problem = replace(problem, class_shares=_shares_by_task(problem))
    return problem, found


def _shares_by_task(problem: Problem) -> np.ndarray:
    shares = []
    for t, task in enumerate(problem.tasks):
        own = (problem.task_weights[:, t] > 0) & problem.labeled(task.target) & ~problem.rows.test
        counts = problem.stands_for(t, own)[own] @ per_class(problem.labels[task.target][own])
        # A class with no label here keeps a trace, so that no loss is infinite.
        shares.append((counts + 1e-3) / (counts + 1e-3).sum())
    return np.array(shares)


def _of_target(problem: Problem, target: str) -> Finding:
    """A test table stands as it is, unless it may have been cut from labels that do not."""
    labeled, test = problem.labeled(target), problem.rows.test
    found = _of_labels(problem, target, labeled & ~test)
    if not problem.tested:
        return found
    if not found.uneven:
        return replace(found, weight=np.where(test, 1.0, found.weight))
    tested = _of_labels(problem, target, labeled & test)
    weight = np.where(test, tested.weight, found.weight)
    return replace(tested, weight=weight, uneven=True, by_class=found.by_class)


def strata_of(problem: Problem, target: str) -> np.ndarray:
    """(n,) from 1 on for each combination of the target's tasks that a row is in; 0 for none."""
    member = problem.task_weights[:, [task.target == target for task in problem.tasks]] > 0
    return np.unique(np.r_[0, member @ 2 ** np.arange(member.shape[1])], return_inverse=True)[1][1:]


def by_groups(problem: Problem, target: str, labels: np.ndarray) -> Finding:
    """Weights that give the (n,) `labels` the pool's mix of strata."""
    stratum, pool = strata_of(problem, target), _pool(problem, labels)
    # In time, what is measured stands for the rows of its own periods.
    cell = 2 * stratum + ((problem.rows.fold >= 0) & bool(problem.time and not problem.tested))
    labels, weight = labels & (stratum > 0), np.ones(len(labels))
    mass, t = (
        np.bincount(cell, pool * (stratum > 0)),
        [task.target for task in problem.tasks].index(target),
    )
    # One set of class shares for all groups is a second margin to rake to.
    raking = problem.class_shares is not None and problem.class_shares.ndim == 1
    for _ in range(RAKING_ROUNDS if raking else 1):
        count = np.bincount(cell, labels * (problem.balance(t, labels, weight) if raking else 1))
        # Labels whose part of the pool is gone, or fell outside its sample, still count a little.
        weight = np.where(labels, (np.maximum(mass, 1) / np.maximum(count, 1e-9))[cell], 1.0)
    weight[labels] /= weight[labels].mean()
    mass, count = (np.bincount(stratum, each * (stratum > 0)) for each in (pool, labels))
    expected = np.maximum(mass / mass.sum() * count.sum(), 1e-9)
    statistic = 2 * special.kl_div(count, expected).sum()
    uneven = special.chdtrc(max(np.count_nonzero(mass) - 1, 1), statistic) < SIGNIFICANT
    found = Finding(weight, np.empty((0, len(weight))), bool(uneven))
    if uneven and (share := mass[count == 0].sum() / mass.sum()) > NEGLIGIBLE:
        names = dict.fromkeys(name for task in problem.tasks for name in task.rows or ())
        found.doubts.append(_bare(list(names), share))
    return found


def _pool(problem: Problem, labels: np.ndarray) -> np.ndarray:
    """(n,) how many rows of the pool each row is. In time, those after the last label are none."""
    pool = problem.rows.sample_weight
    if problem.time is None or problem.rows.test[labels].any():
        return pool
    times = problem.times
    return np.where(
        (times < np.nanmin(times[labels])) | (times > np.nanmax(times[labels])), 0, pool
    )


def _of_labels(problem: Problem, target: str, labels: np.ndarray) -> Finding:
    stratum, found = strata_of(problem, target), by_groups(problem, target, labels)
    labels, pool = labels & (stratum > 0), _pool(problem, labels) * (stratum > 0)
    # Test rows are no part of the pool, so they are compared with all of it.
    apart = problem.rows.test[labels].any()
    others = (pool > 0) & ~labels & np.isin(stratum, stratum[labels])
    few = min(labels.sum(), others.sum()) < 2 * FEWEST_ROWS
    if found.doubts or few or pool[others].sum() < NEGLIGIBLE * pool.sum():
        return found
    rows = np.flatnonzero(labels | _some(others, len(problem.columns)))
    comparison = Comparison(
        binned(problem, rows, labels[rows]), stratum[rows], labels[rows], problem.rows.unit[rows]
    )
    if not comparison.binned.names:
        return found
    # The share of its stratum that is unlabeled, which is all that the odds are about.
    rest = np.bincount(stratum, pool * others) / np.maximum(np.bincount(stratum, pool), 1e-9)
    return _Explanations(
        problem, target, rows, comparison, np.where(apart, 1, rest[stratum[rows]])
    ).weigh(found)


def _some(rows: np.ndarray, columns: int) -> np.ndarray:
    most = max(MOST_CELLS // columns, ENOUGH_ROWS)
    return rows & (np.random.default_rng(0).random(len(rows)) * rows.sum() < most)


class _Explanations:
    """Of why the labeled among some (m,) `rows` differ. `rest` (m,) is the unlabeled share."""

    def __init__(
        self,
        problem: Problem,
        target: str,
        rows: np.ndarray,
        comparison: Comparison,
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

    def weigh(self, found: Finding) -> Finding:
        comparison, given = self.comparison, self.problem.class_shares is not None
        columns = by_columns(comparison, self.even)
        left = comparison.chance_of(self.scores, columns.odds, columns.sets)
        tied = self._tied()
        # For a number there are no shares to estimate, and a suspicion would end in a doubt.
        if not (columns.names or tied) and left >= (SUSPECT if self.problem.classes else REFUTED):
            return found
        found = replace(found, uneven=True)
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
            found = self._with(found, readings, errors + classes.parts * np.mean(readings, axis=0))
            return self._noted(replace(found, by_class=bool(self.problem.classes)), columns)
        if doubt := self._doubt(columns, columns_fit, class_fits):
            return replace(found, doubts=[doubt])
        none = np.empty((0, len(self.rows)))
        return self._noted(
            self._with(found, [self._factor(columns.odds, self.rest)], none), columns
        )

    def _factor(self, odds: np.ndarray, rest: np.ndarray | float) -> np.ndarray:
        """(m,) on a row's weight by its stratum. A label stands for itself too."""
        tilt = np.divide(odds, self.even, np.ones(len(odds)), where=self.even > 0)
        return np.where(self.comparison.labeled, 1 + rest * (tilt - 1), 1.0)

    def _with(self, found: Finding, readings: list[np.ndarray], errors: np.ndarray) -> Finding:
        mean = np.maximum(np.mean(readings, axis=0), 1e-6)
        apart = AMBIGUITY * (np.array(readings) - mean) / np.sqrt(len(readings))
        weight, shifts = (
            found.weight.copy(),
            np.zeros((len(apart) + len(errors), len(found.weight))),
        )
        weight[self.rows] *= mean
        shifts[:, self.rows] = np.vstack([apart, errors]) / mean
        return replace(found, weight=weight, shifts=shifts[np.abs(shifts).max(axis=1) > 1e-5])

    def _doubt(self, columns: ByColumns, columns_fit: bool, class_fits: bool) -> Message | None:
        unlabeled = ~self.comparison.labeled
        share = np.mean(self.rest[unlabeled] * (columns.odds[unlabeled] == 0))
        if share > NEGLIGIBLE:
            return _bare(columns.bare, float(share))
        if columns_fit:
            return None
        how = f"differ from the unlabeled ones in {listed(columns.names)} and more"
        if class_fits or not columns.names:
            how = f"look drawn by the value of {self.target!r}"
        return grave(
            f"The labeled rows {how}, which no weights undo. So measured numbers speak only for "
            f"rows like them, and no rule is vouched for; {WAY_OUT}."
        )

    def _noted(self, found: Finding, columns: ByColumns) -> Finding:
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
        note = caution(
            f"The labels look drawn by class: {str(self.problem.classes[at])!r} is {drawn[at]:.0%} "
            f"of them, and an estimated {true[at]:.0%} of the pool. Every measured number uses "
            f"that estimate and allows for its error. If you know the shares, give "
            f"{Option('class_shares')}."
        )
        return replace(found, notes=[note])


def _bare(names: list[str], share: float) -> Message:
    return grave(
        f"For some values of {listed(names)}, next to no row is labeled: {share:.0%} of the pool. "
        "Measured numbers say nothing about those rows, so no rule is vouched for. Label some of "
        "them, or leave them out of the table."
    )
