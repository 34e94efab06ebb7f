"""How far within a rule each candidate is, in a time that grows with the groups, not their pairs.

Only the groups that reach lowest or highest can decide a rule. They do not depend on its bound, so
they are found once, and each bound that a refusal tries costs little.
"""

from typing import NamedTuple

import numpy as np

from mol_core.deciding.rules import OneSided
from mol_core.measures.definitions import Measure
from mol_core.measures.intervals import Moments

# So many groups are kept at each end. One more, at least as bad as any other, stands for the rest.
EXTREMES = 4
# A bound that was copied from a measured value is met by that value.
ROUNDING = 1e-9
# Intervals that are worked out at once.
CELLS = 200_000


class Extremes(NamedTuple):
    """All (groups, N): each one's index, value, standard error, and the `end` of its interval."""

    group: np.ndarray
    value: np.ndarray
    error: np.ndarray
    end: np.ndarray


#: By the side of a rule: 1 has the lowest groups and their low ends, and -1 the highest.
Ends = dict[int, Extremes]


def ends_of(measure: Measure, moments: Moments, level: float | None, *, between: bool) -> Ends:
    """Without a `level`, values stand as they are. Two groups' ends combine best if not exact."""
    groups, count = moments.value.shape
    if groups * count > CELLS and count > 1:
        halves = (
            moments.at(slice(None), each) for each in (slice(count // 2), slice(count // 2, None))
        )
        first, second = (ends_of(measure, half, level, between=between) for half in halves)
        return {
            side: Extremes(*map(np.hstack, zip(first[side], second[side], strict=True)))
            for side in first
        }
    value = low = high = measure.value(moments.value)
    if level is not None:
        _, low, high = measure.ends(moments, level, exact=not between)
    group = np.broadcast_to(np.arange(len(value), dtype=np.int8)[:, None], value.shape)
    error = np.maximum(measure.error(moments), 1e-300)
    return {
        side: _extremes(Extremes(group, value, error, end), side)
        for side, end in ((1, low), (-1, high))
    }


def _extremes(every: Extremes, side: int) -> Extremes:
    if len(every.value) <= EXTREMES + 1:
        return every
    order = np.argpartition(np.nan_to_num(side * every.end, nan=-np.inf), EXTREMES, axis=0)
    kept = Extremes(*(np.take_along_axis(each, order[: EXTREMES + 1], axis=0) for each in every))
    kept.group[-1] = side - 2
    kept.value[-1] = side * (side * np.take_along_axis(every.value, order[EXTREMES:], 0)).min(0)
    return kept


def slack(rule: OneSided, ends: Ends) -> tuple[np.ndarray, np.ndarray]:
    """(N,) that of the worst group or pair, and the same in standard errors. NaN if undefined."""
    side, bound, between = rule.side, rule.bound, rule.quantity.between
    with np.errstate(invalid="ignore", over="ignore"):
        if not between:
            room = side * (ends[side].end - bound) + ROUNDING * abs(bound)
            return room.min(axis=0), (room / ends[side].error).min(axis=0)
        # No group may fall below any other's value, times the ratio or less the gap.
        factor, offset = (bound, 0) if between == "ratio" else (1, bound)
        high, least = ends[-1], np.full((2, ends[1].value.shape[1]), np.inf)
        up, spread = (factor * (high.end - high.value)) ** 2, (factor * high.error) ** 2
        for group, value, error, low in zip(*ends[1], strict=True):
            reach = np.sqrt((value - low) ** 2 + up)
            room = value - factor * high.value + offset - reach + ROUNDING * value
            room[high.group == group] = np.inf
            margin = room / np.maximum(np.sqrt(error**2 + spread), 1e-300)
            least = np.minimum(least, [room.min(axis=0), margin.min(axis=0)])
        if between == "ratio":
            least[:, ~high.value.any(axis=0)] = np.nan
    return least[0], least[1]


def room_of(rule: OneSided, measure: Measure, moments: Moments, level: float | None) -> np.ndarray:
    """(N,) the `slack` of moments that are put to one bound only, so that no ends are kept."""
    ends = ends_of(measure, moments, level, between=bool(rule.quantity.between))
    return slack(rule, ends)[0]
