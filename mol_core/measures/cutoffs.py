"""The sums of a classifier's events under every policy of a grid, in one pass over the rows.

A row is flagged at all cutoffs up to its score. So its part in any sum goes into one bin, and
the bins are summed from the top. Within a resampling unit of several rows, a product of two
sums grows by a cross term whenever one more of its rows is flagged.
"""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
from scipy import sparse, special

from mol_core.measures import definitions
from mol_core.measures.definitions import ALARM, CASE, MISSED, NEGATIVE, POSITIVE, Measure
from mol_core.measures.intervals import EventSums, Moments
from mol_core.measures.policies import PLAIN, REVIEW, Candidates, Cutoff, Policy, Review, band_of
from mol_core.measures.subjects import Subject

# Cutoffs are whole multiples of one part in this many, finer toward both ends.
PARTS = 10_000
_LOWER = np.r_[2:20:2, 20:200:10, 200:1000:50, 1000:5000:100]
_STEPS = np.r_[_LOWER, PARTS // 2, PARTS - _LOWER[::-1]]
_BIN = np.searchsorted(_STEPS, np.arange(PARTS + 1), side="right").astype(np.uint8)
CUTOFFS = tuple(Cutoff(step / PARTS) for step in _STEPS.tolist())
#: What is searched. In the middle is no cutoff: the second class is predicted above 1/2.
GRID = tuple(PLAIN if cutoff.threshold == 0.5 else cutoff for cutoff in CUTOFFS)
PLACES = {policy: at for at, policy in enumerate(GRID)}
# The events of `mistakes`, and of `detections` of the first class, from those of the second.
AS_MISTAKES = np.array([MISSED + ALARM, CASE, 0 * CASE])
AS_FIRST_CLASS = np.array([NEGATIVE - ALARM, MISSED, NEGATIVE, POSITIVE, 0 * CASE, 0 * CASE])
# The first bin of the scores from each threshold on.
FIRST_BIN = {0.0: 0} | {cutoff.threshold: at for at, cutoff in enumerate(CUTOFFS, 1)}


def places_of(candidates: Candidates) -> np.ndarray:
    """(N,) each one's place in the grid, or -1."""
    places = np.array([PLACES.get(policy, -1) for policy in candidates.policies])
    return np.asarray(places[candidates.policy_of])


def on_the_grid(measure: Measure, subject: Subject, bins: np.ndarray) -> Moments:
    """By model and then by cutoff, from `binned` predictions."""
    if measure.events is definitions.mistakes or subject.positive_class == 0:
        basis = AS_MISTAKES if measure.events is definitions.mistakes else AS_FIRST_CLASS
        measure = replace(measure, above=measure.above @ basis, below=measure.below @ basis)
    return measure.moments(detection_sums(subject, bins))


def binned(raw: np.ndarray) -> np.ndarray:
    """(n, M) logits to (M, n): at how many of the grid's cutoffs each row is flagged."""
    # A score that equals a cutoff has been through a logit and back, and may have lost a digit.
    steps = (special.expit(raw) * PARTS + 1e-9).astype(np.int16)
    return np.ascontiguousarray((_BIN[steps] - (raw == 0)).T)


def detection_sums(subject: Subject, bins: np.ndarray) -> EventSums:
    """The sums of `detections` of the second class, by model and then by cutoff.

    For an estimate, only the totals mean anything.
    """
    weight, truth = subject.cases.weight, subject.is_class(np.ones((1, 1), dtype=int))[:, 0]
    own = np.array([weight * truth, weight * (1 - truth)])
    _, unit, sizes = np.unique(subject.cases.unit, return_inverse=True, return_counts=True)
    whole = np.array([np.bincount(unit, each, len(sizes)) for each in own])
    bins, shape = bins[:, subject.rows], (len(bins), len(GRID))
    totals, products = np.zeros((4, *shape)), np.zeros((4, 4, *shape))
    totals[:2] = from_the_top(bins, own)
    totals[2:], products[2:, 2:] = (
        own.sum(axis=1)[:, None, None],
        (whole @ whole.T)[..., None, None],
    )
    moves = subject.cases.by_shift[subject.cases.by_shift.any(axis=1), None] * [truth, 1 - truth]
    shifted = np.empty((len(moves), 4, *shape))
    for each, amounts in zip(shifted, moves, strict=True):
        each[:2], each[2:] = from_the_top(bins, amounts), amounts.sum(axis=1)[:, None, None]
    if subject.label.ndim == 1:
        alone, shared = sizes[unit] == 1, sizes[unit] > 1
        squares = totals[:2] * weight[:1] if len(set(weight)) == 1 and alone.all() else None
        squares = from_the_top(bins, own**2 * alone) if squares is None else squares
        for event, square in enumerate(squares):
            products[event, event] = products[event, event + 2] = square
        if shared.any():
            products[:2] += _within_units(bins[:, shared], own[:, shared], unit[shared], whole)
        products[2:, :2] = products[:2, 2:].swapaxes(0, 1)
    return EventSums(
        totals.reshape(4, -1),
        products.reshape(4, 4, -1),
        shifted.reshape(len(moves), 4, totals[0].size),
        subject.cases.rows_per_unit,
    )


def from_the_top(bins: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """(A, M, cutoffs) the sums of (A, n) amounts over the flagged rows."""
    sums = [
        [np.bincount(index, each, len(GRID) + 1) for each in amounts]
        for index in (own.astype(np.intp) for own in bins)
    ]
    return np.moveaxis(np.cumsum(np.array(sums)[..., :0:-1], axis=-1)[..., ::-1], 0, 1)


def _within_units(
    bins: np.ndarray, own: np.ndarray, unit: np.ndarray, whole: np.ndarray
) -> np.ndarray:
    """(2, 4, M, cutoffs) the products of hits and alarms with all four events."""
    products = []
    for of_model in bins:
        order = np.lexsort((len(GRID) - of_model, unit))
        added, units = own[:, order], unit[order]
        after = np.cumsum(added, axis=1)
        after -= (after - added)[:, np.searchsorted(units, units)]
        before = after - added
        flagged = after[:, None] * after - before[:, None] * before
        growth = np.concatenate([flagged, added[:, None] * whole[:, units]], axis=1)
        products.append(from_the_top(of_model[None, order], growth.reshape(8, -1)))
    return np.concatenate(products, axis=1).reshape(2, 4, len(bins), -1)


@cache
def with_review(two_classes: bool) -> tuple[Policy, ...]:
    """What is searched if cases may be handed over. Pairs take every other cutoff."""
    thresholds = [cutoff.threshold for cutoff in CUTOFFS]
    if two_classes:
        return (*GRID, *(Review(*pair) for pair in combinations(thresholds[1::2], 2)))
    return (PLAIN, *(Review(0.0, high) for high in thresholds))


def bands_of(candidates: Candidates) -> np.ndarray:
    """(N, 2) the first bin that each reviews and the first above that; -1 if they are no bins."""
    ends = [band_of(policy) or (-1, -1) for policy in candidates.policies]
    return np.array([[FIRST_BIN.get(end, -1) for end in own] for own in ends])[candidates.policy_of]


def in_bands(
    measure: Measure, subject: Subject, bins: np.ndarray, above: np.ndarray, bands: np.ndarray
) -> Moments:
    """Of one model under (N, 2) `bands_of`, from its (n,) bins and its actions `above` a band.

    A row's events change twice: from the band's low end on, and from its high end on. So a unit's
    sums are two entries of sums from the top, and the products of all units' are four.
    """
    ends, place = np.unique(bands, return_inverse=True)
    size, cases, rows = len(ends) + 1, subject.cases, len(subject.rows)
    actions = np.column_stack(np.broadcast_arrays(0, REVIEW, above[subject.rows]))
    events = np.array(np.broadcast_arrays(*measure.events(subject, actions)), dtype=float)
    changes = np.diff(np.tensordot([measure.above, measure.below], events, 1), prepend=0)
    reached = np.searchsorted(ends, bins[subject.rows], side="right")
    # What holds below the band stands at the top of the first change, which every sum has.
    cells = np.column_stack([np.full(rows, size - 1), reached, size + reached])
    cells, owners = (
        np.stack([cells, cells + 2 * size]),
        np.broadcast_to(np.c_[:rows], changes.shape),
    )
    by_row = sparse.csr_array((changes.ravel(), (owners.ravel(), cells.ravel())), (rows, 4 * size))
    by_unit, shape = cases.by_unit @ by_row, (2, 2, size)
    picked = (np.arange(2)[:, None], place.reshape(bands.shape).T + 1)

    def summed(amounts: np.ndarray) -> np.ndarray:
        """(..., 4 size) to (..., 2, N)."""
        return np.asarray(
            _downward(amounts.reshape(*amounts.shape[:-1], *shape))[..., *picked].sum(-2)
        )

    totals, gram = summed(by_unit.sum(axis=0)), (by_unit.T @ by_unit).toarray()
    gram = _downward(_downward(gram.reshape(*shape, *shape)), 2).transpose(0, 3, 1, 2, 4, 5)
    products = gram[..., picked[0][:, None], picked[1][:, None], *picked].sum(axis=(2, 3))
    # Sums that cancel leave a trace.
    totals[np.abs(totals) < 1e-9 * cases.weight.sum()] = 0
    sums = EventSums(totals, products, summed(cases.by_shift @ by_row), cases.rows_per_unit)
    return replace(measure, above=np.eye(2)[0], below=np.eye(2)[1]).moments(sums)


def _downward(amounts: np.ndarray, axis: int = -1) -> np.ndarray:
    return np.flip(np.cumsum(np.flip(amounts, axis), axis), axis)
