"""Weight each target's labels to the pool.

They always get the pool's mix of groups. Within the groups, they are compared with the unlabeled
rows, for any other way in which they were drawn.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from mol_core.problem.links import per_class
from mol_core.problem.problem import Problem
from mol_core.problem.weighting.binning import binned
from mol_core.problem.weighting.by_columns import (
    RAKING_ROUNDS,
    SIGNIFICANT,
)
from mol_core.problem.weighting.comparison import FEWEST_ROWS, TwoSamples
from mol_core.problem.weighting.drawn import joined
from mol_core.problem.weighting.explanations import (
    NEGLIGIBLE,
    Explanations,
    Reweighting,
    bare_doubt,
)
from mol_core.problem.weighting.weighting import Drawn, Weighting

# No more cells than this are compared, unless that leaves a side under so many rows.
MOST_CELLS, ENOUGH_ROWS = 2_000_000, 3000
# Sheets that came back with fewer labels than this share may have skipped rows for a reason.
COMPLETE = 1 - NEGLIGIBLE


def weighted(problem: Problem, drawn: Drawn | None = None) -> tuple[Problem, list[Reweighting]]:
    """With its `weighting`, and with `class_shares` if labels turn out to be drawn by class."""
    found = [_of_target(problem, target, drawn) for target in problem.targets]
    weighting = replace(
        Weighting.of(np.array([each.weight for each in found]), [each.shifts for each in found]),
        by_class=any(each.by_class for each in found),
        doubts=tuple(dict.fromkeys(doubt for each in found for doubt in each.doubts)),
    )
    problem = replace(problem, weighting=weighting)
    # Teachers would follow the noise of an estimate that nothing called for.
    if any(each.by_class and each.evident for each in found):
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


def _of_target(problem: Problem, target: str, drawn: Drawn | None) -> Reweighting:
    """A test table stands as it is, unless it may have been cut from labels that do not."""
    labeled, test = problem.labeled(target), problem.rows.test
    found = drawn and _of_both_kinds(problem, target, labeled & ~test, drawn)
    found = found or _of_labels(problem, target, labeled & ~test)
    if not problem.tested:
        return found
    if not found.uneven:
        return replace(found, weight=np.where(test, 1.0, found.weight))
    tested = _of_labels(problem, target, labeled & test)
    weight = np.where(test, tested.weight, found.weight)
    return replace(
        tested, weight=weight, uneven=True, by_class=found.by_class, evident=found.evident
    )


def _of_both_kinds(
    problem: Problem, target: str, labels: np.ndarray, drawn: Drawn
) -> Reweighting | None:
    """None unless some were asked for, and the others can be weighted without them."""
    stratum = strata_of(problem, target)
    asked, others = (labels & (stratum > 0) & each for each in (drawn.rows, ~drawn.rows))
    if not (asked.any() and others.any()) or (own := _of_labels(problem, target, others)).doubts:
        return None
    if not own.by_class:
        # Class shares that the user gave tell how the others were drawn.
        tasks = [t for t, task in enumerate(problem.tasks) if task.target == target]
        inside = [problem.task_weights[:, t] > 0 for t in tasks]
        balance = np.select(inside, [problem.balance(t, others, own.weight) for t in tasks], 1)
        own = replace(own, weight=own.weight * balance)
    cells = np.unique(np.c_[stratum, drawn.cell], axis=0, return_inverse=True)[1]
    stratum = np.where(stratum > 0, cells + 1, 0)
    sheets = Reweighting(np.ones(len(labels)), np.empty((0, len(labels))))
    if asked.sum() < COMPLETE * drawn.rows.sum():
        within = np.where(np.isin(stratum, stratum[asked]), stratum, 0)
        sheets = _of_labels(replace(problem, class_shares=None), target, asked, within)
    kinds = [(own, others), (sheets, asked)]
    return joined(kinds, _cells(problem, stratum), _pool(problem, labels) * (stratum > 0))


def strata_of(problem: Problem, target: str) -> np.ndarray:
    """(n,) from 1 on for each combination of the target's tasks that a row is in; 0 for none."""
    member = problem.task_weights[:, [task.target == target for task in problem.tasks]] > 0
    return np.unique(np.r_[0, member @ 2 ** np.arange(member.shape[1])], return_inverse=True)[1][1:]


def _cells(problem: Problem, stratum: np.ndarray) -> np.ndarray:
    """In time, what is measured stands for the rows of its own periods."""
    return 2 * stratum + ((problem.rows.fold >= 0) & bool(problem.time and not problem.tested))


def by_groups(
    problem: Problem, target: str, labels: np.ndarray, stratum: np.ndarray | None = None
) -> Reweighting:
    """Weights that give the (n,) `labels` the pool's mix of strata."""
    stratum = strata_of(problem, target) if stratum is None else stratum
    cell, pool = _cells(problem, stratum), _pool(problem, labels)
    labels, weight = labels & (stratum > 0), np.ones(len(labels))
    mass = np.bincount(cell, pool * (stratum > 0))
    t = [task.target for task in problem.tasks].index(target)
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
    found = Reweighting(weight, np.empty((0, len(weight))), bool(uneven))
    if uneven and (share := mass[count == 0].sum() / mass.sum()) > NEGLIGIBLE:
        names = dict.fromkeys(name for task in problem.tasks for name in task.rows or ())
        found.doubts.append(bare_doubt(list(names), share))
    return found


def _pool(problem: Problem, labels: np.ndarray) -> np.ndarray:
    """(n,) how many rows of the pool each row is. In time, only those amid the labels count."""
    pool = problem.rows.sample_weight
    if problem.time is None or problem.rows.test[labels].any():
        return pool
    times = problem.times
    return np.where(
        (times < np.nanmin(times[labels])) | (times > np.nanmax(times[labels])), 0, pool
    )


def _of_labels(
    problem: Problem, target: str, labels: np.ndarray, stratum: np.ndarray | None = None
) -> Reweighting:
    stratum = strata_of(problem, target) if stratum is None else stratum
    found = by_groups(problem, target, labels, stratum)
    labels, pool = labels & (stratum > 0), _pool(problem, labels) * (stratum > 0)
    # Test rows are no part of the pool, so they are compared with all of it.
    apart = problem.rows.test[labels].any()
    others = (pool > 0) & ~labels & np.isin(stratum, stratum[labels])
    few = min(labels.sum(), others.sum()) < 2 * FEWEST_ROWS
    if found.doubts or few or pool[others].sum() < NEGLIGIBLE * pool.sum():
        return found
    rows = np.flatnonzero(labels | _some(others, len(problem.columns)))
    comparison = TwoSamples(
        binned(problem, rows, labels[rows]), stratum[rows], labels[rows], problem.rows.unit[rows]
    )
    if not comparison.binned.names:
        return found
    # The share of its stratum that is unlabeled, which is all that the odds are about.
    rest = np.bincount(stratum, pool * others) / np.maximum(np.bincount(stratum, pool), 1e-9)
    of_rows = np.where(apart, 1, rest[stratum[rows]])
    return Explanations(problem, target, rows, comparison, of_rows).weigh(found)


def _some(rows: np.ndarray, columns: int) -> np.ndarray:
    most = max(MOST_CELLS // columns, ENOUGH_ROWS)
    return rows & (np.random.default_rng(0).random(len(rows)) * rows.sum() < most)
