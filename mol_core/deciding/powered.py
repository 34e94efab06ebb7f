"""Prediction-powered tests of two classes (PPI++, Angelopoulos et al. 2023).

A row's influence on a measure is a + b y, where a and b depend on whether it is flagged. With its
teacher's chance p in place of y, that needs no label, so the pool tells its mean. The best multiple
of how far the labeled rows are from that mean is taken off, with the variance that it explains.
However wrong the teacher is, this adds no bias: both sides use the same fold's teacher and model.
"""

import numpy as np

from mol_core.learning.measuring.baselines import TEACHER
from mol_core.measures import cutoffs
from mol_core.measures.definitions import Measure
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.held_out import RowSet
from mol_core.measures.intervals import Cases, Moments
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.policies import Candidates
from mol_core.measures.subjects import Subject

# The multiple is fitted to the cases, and with fewer it would fit their luck.
FEWEST_CASES = 50


def powered(evaluator: Evaluator, table: MeasureTable) -> Moments:
    """The table's measured moments, made sharper where its labels are a plain draw of the pool."""
    measure, measured, candidates = table.measure, table.measured, table.candidates
    whole = not any(group.by_class or group.balanced for group in table.groups)
    if measure.scored or measure.label_free or not (whole and evaluator.fold_pools and table.plain):
        return measured
    on_grid, found = cutoffs.places_of(candidates) >= 0, np.array(measured)
    for at, (group, labeled) in enumerate(zip(table.groups, table.subjects, strict=True)):
        pools = [(pool, pool.subject(group)) for pool in evaluator.fold_pools]
        weight = np.concatenate([own.cases.weight for _, own in pools])
        if len(weight) < FEWEST_CASES:
            continue
        raw = evaluator.held_out.baseline(TEACHER, group)[labeled.rows, 0, 0]
        y, p = labeled.label, evaluator.record.link.mean(raw)
        own = _sums(table.rows, labeled, [y**0, p, p * p, y, y * p], candidates)
        pool = sum(
            _sums(rows, each, [each.label[:, 1] ** power for power in range(3)], candidates)
            for rows, each in pools
        )
        share = _count(labeled.cases.weight) / _count(weight)
        shift, left = _corrected(
            measure, labeled, own / labeled.cases.weight.sum(), pool / weight.sum(), share
        )
        used = on_grid & (measured.units[at] >= FEWEST_CASES) & (left > 0) & (left < 1)
        found[0, at, used] += shift[used]
        found[1, at, used] *= left[used]
    return Moments(*found)


def _count(weight: np.ndarray) -> float:
    return float(weight.sum() ** 2 / (weight @ weight))


def _sums(
    rows: RowSet, subject: Subject, terms: list[np.ndarray], candidates: Candidates
) -> np.ndarray:
    """(terms, 2, N) weighted, over the rows that are not flagged and over those that are."""
    models, each = np.unique(candidates.models, return_inverse=True)
    amounts = np.array(terms) * subject.cases.weight
    bins = (rows.bins(models[chunk])[:, subject.rows] for chunk in rows.chunks(len(models), 2))
    flagged = np.hstack([cutoffs.from_the_top(own, amounts) for own in bins])
    flagged = flagged[:, each, cutoffs.places_of(candidates)]
    return np.stack([amounts.sum(axis=1)[:, None] - flagged, flagged], axis=1)


def _corrected(
    measure: Measure, subject: Subject, own: np.ndarray, pool: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """(N,) what is added to the value, and the share of its variance that is left.

    `own` has the means of 1, p, p p, y and y p, and `pool` of the first three. The labeled rows are
    this `share` of the pool's.
    """
    both = np.arange(2)
    rows = Subject(both, both, Cases(both, both), subject.loss, subject.positive_class)
    events = np.array(np.broadcast_arrays(*measure.events(rows, np.tile(both, (2, 1)))), float)
    # By class and by whether the row is flagged.
    above, below = (
        np.tensordot(each[: len(events)], events, 1)[..., None]
        for each in (measure.above / measure.most, measure.below)
    )
    one, p, _, y, yp = own
    counted = (below * [one - y, y]).sum(axis=(0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        a, of_second = above - below * (above * [one - y, y]).sum(axis=(0, 1)) / counted
        b = of_second - a

        def mean_and_variance(one: np.ndarray, x: np.ndarray, xx: np.ndarray) -> np.ndarray:
            mean = (a * one + b * x).sum(axis=0)
            return np.array([mean, (a * a * one + 2 * a * b * x + b * b * xx).sum(0) - mean**2])

        guessed, known = mean_and_variance(*own[:3]), mean_and_variance(*pool)
        covariance = (a * a * one + a * b * (y + p) + b * b * yp).sum(axis=0)
        factor = np.clip(covariance / (guessed[1] + share * known[1]), 0, 1)
        explained = factor * covariance / mean_and_variance(one, y, y)[1]
        return factor * (known[0] - guessed[0]) / counted, 1 - explained
