"""Differences in a measure, with their intervals: between models, and between groups.

The gap is the highest group's value minus the lowest's, and the ratio is the lowest over the
highest. Those two groups are picked after looking, so the intervals come from intervals on all
pairs of groups that hold together (Bonferroni). A pair's interval is recovered from its two
groups' own intervals and their correlation, which for independent rates is Newcombe's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from mol_core.learning.measuring.held_out import HeldOutRows
from mol_core.measures.auc import Area
from mol_core.measures.definitions import Measure, Ratio
from mol_core.measures.intervals import END_OF_95, Interval, Moments


def paired_difference(measure: Measure, found: Ratio | Area, reference: int) -> Interval:
    """(M,) each model's value minus the reference's: Student's interval on paired influences."""
    values, units = measure.value(found.moments.value), found.moments.units
    units = np.minimum(units, units[reference])
    freedom = np.where(units > 1 + 1e-9, units - 1, np.nan)
    variance = np.square(found.influence - found.influence[:, [reference]]).sum(axis=0)
    variance = variance * units / freedom
    if measure.percent:
        # Half a disagreement in each direction, so that a handful of rows cannot settle a finding.
        variance = variance + 1 / units**2
    reach = special.stdtrit(np.maximum(freedom, 1), END_OF_95) * np.sqrt(variance)
    difference = values - values[reference]
    low, high = np.clip([difference - reach, difference + reach], -measure.most, measure.most)
    return Interval(difference, low, high)


class Change(NamedTuple):
    """A risk's change as a share of it, with its paired interval."""

    value: float
    low: float
    high: float


def against(share: float) -> str:
    """A change in words, to stand after "is"."""
    if share >= 1:
        return f"{1 + share:,.{int(share < 9)}f} times as high"
    return f"{abs(share):.1%} {'higher' if share > 0 else 'lower'}"


def risk_change(
    held_out: HeldOutRows, weights: np.ndarray, raw: np.ndarray, reference: np.ndarray
) -> Change:
    """Of the sum with (K,) `weights`, from (n, C) raw predictions; at 95% on the log scale."""
    both, rows = np.stack([raw, reference], axis=2), np.arange(len(raw))
    mass = held_out.weights / held_out.weights.sum(axis=0)
    losses = np.array([held_out.losses(k, rows, both) for k in range(len(weights))])
    risks = np.einsum("nk,knm->km", mass, losses)
    sums = np.maximum(weights @ risks, np.finfo(np.float32).tiny)
    deviations = ((losses - risks[:, None]) / sums @ [1, -1]).T
    # A few heavy rows can agree by chance, so any deviation counts as if it could meet any weight.
    even = np.average(deviations**2, axis=0, weights=mass > 0) * (mass**2).sum(axis=0)
    seen = np.maximum(((mass * deviations) ** 2).sum(axis=0), np.finfo(np.float32).tiny)
    influence = (mass * deviations) @ (weights * np.sqrt(np.maximum(even / seen, 1)))
    unit = np.unique(held_out.problem.rows.unit[held_out.rows], return_inverse=True)[1]
    freedom = max(unit.max(), 1)
    error = np.linalg.norm(np.bincount(unit, influence)) * np.sqrt(1 + 1 / freedom)
    reach = special.stdtrit(freedom, END_OF_95) * error
    return Change(*(sums[0] / sums[1] * np.exp([0, -reach, reach]) - 1).tolist())


def correlations(found: Sequence[Ratio | Area], units: Sequence[np.ndarray]) -> np.ndarray:
    """(M, G, G) of groups with these units, as when a patient has rows in several of them."""
    every = np.unique(np.concatenate(units))
    influence = np.zeros((len(found[0].moments.value), len(found), len(every)))
    for at, (group, own) in enumerate(zip(found, units, strict=True)):
        influence[:, at, np.searchsorted(every, own)] = np.nan_to_num(group.influence).T
    influence /= np.maximum(np.linalg.norm(influence, axis=2, keepdims=True), 1e-300)
    return np.asarray(influence @ influence.transpose(0, 2, 1))


def gap_and_ratio(
    measure: Measure, groups: Moments, correlation: np.ndarray, level: float = END_OF_95
) -> dict[str, Interval]:
    """From (G, M) moments and their (M, G, G) correlation, over the groups that are defined."""
    count, models = groups.value.shape
    pairs = max(count * (count - 1) // 2, 1)
    ends = np.array(measure.ends(groups, 1 - (1 - level) / pairs))
    found = np.full((2, 3, models), np.nan)
    for model in range(models):
        if len(known := np.flatnonzero(~np.isnan(ends[0, :, model]))) > 1:
            own = correlation[model][np.ix_(known, known)]
            found[..., model] = _extremes(ends[:, known, model], own)
    return {"gap": Interval(*found[0]), "ratio": Interval(*found[1])}


def _extremes(ends: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """(2, 3) the gap and the ratio with their ends. In a (G, G) array, a is the row's group."""
    value, low, high = ends
    if np.isinf(high).any():
        ratio = value.min() / value.max() if value.max() > 0 else np.nan
        return np.array([[np.ptp(value), 0, np.inf], [ratio, 0, 1]])
    a, b, down, up = value[:, None], value[None], (value - low)[:, None], (high - value)[None]
    shared, pair = correlation * down * up, ~np.eye(len(value), dtype=bool)
    least_difference = (a - b - np.sqrt(np.maximum(down**2 + up**2 - 2 * shared, 0)))[pair]
    gap = np.ptp(value), max(least_difference.max(), 0), -least_difference.min()
    if value.max() <= 0 or value.min() < 0:
        return np.array([gap, [np.nan] * 3])
    # The least a / b is the R at which the interval of a - R b just reaches 0.
    first, middle, last = a**2 - down**2, a * b - shared, b**2 - up**2
    divisor = middle + np.sqrt(np.maximum(middle**2 - first * last, 0))
    least_ratio = (first / np.where(divisor > 0, divisor, np.inf))[pair]
    ratio = value.min() / value.max()
    return np.array([gap, [ratio, min(least_ratio.min(), ratio), 1 / max(least_ratio.max(), 1)]])
