"""How each model treats the groups of any column, on held-out predictions.

The gap is the highest group's value minus the lowest's, and the ratio is the lowest over the
highest. Those two groups are picked after looking, so the intervals come from intervals on all
pairs of groups that hold together (Bonferroni). A pair's interval is recovered from its two
groups' own intervals and their correlation, which for independent rates is Newcombe's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from mol_core.analysis.compare.comparison import Lineup
from mol_core.analysis.compare.groups import groups_of
from mol_core.analysis.explore.scorecard import Measure
from mol_core.measures import ratios
from mol_core.measures.intervals import Z_95, Cases, Interval
from mol_core.measures.ratios import Ratio, ratio_of
from mol_core.measures.subjects import Subject
from mol_core.problem.links import per_class
from mol_core.study.storage.record import Record

OF_CLASSES = (ratios.ERROR, ratios.SELECTED, ratios.RECALL, ratios.FALSE_ALARMS, ratios.PRECISION)
OF_NUMBERS = (ratios.RMSE, ratios.MAE)


@dataclass(frozen=True, eq=False)
class Audit:
    """`rows` (G,) counts labeled rows. `by_group` is (G, M); `gap` and `ratio` are (M,)."""

    measure: Measure
    groups: list[str]
    rows: np.ndarray
    by_group: Interval
    gap: Interval
    ratio: Interval


def targets(record: Record) -> list[str]:
    return list(dict.fromkeys(objective.target for objective in record.objectives))


def audit_columns(record: Record) -> list[str]:
    """Every column but the targets: those that select objectives' rows, then categories."""
    columns = [c for c in record.problem.columns.values() if c.name not in targets(record)]
    grouping = {name for objective in record.objectives for name in objective.rows or ()}
    columns.sort(key=lambda c: (c.name not in grouping, bool(c.unusable), c.kind != "text"))
    return [column.name for column in columns]


def everyone(record: Record, target: str, sought: int | None = None) -> Subject:
    """All held-out rows with a label in `target`, whichever objective they belong to."""
    problem, judged = record.problem, record.judged
    own = [k for k, objective in enumerate(record.objectives) if objective.target == target]
    weights = [problem.label_weights(k, problem.rows.fold >= 0, by_class=False) for k in own]
    weight = np.max(weights, axis=0)[judged.rows]
    rows = np.flatnonzero(weight)
    labels = judged.labels[rows, own[0]]
    label = per_class(labels).argmax(axis=1) if problem.classes else labels[:, 0]
    cases = Cases(weight[rows], problem.rows.unit[judged.rows[rows]])
    return Subject("All rows", own[0], rows, label, cases, sought)


def audit(lineup: Lineup, subject: Subject, column: str, measure: Measure) -> Audit:
    problem = lineup.record.problem
    cells = problem.table[column].iloc[lineup.record.judged.rows[subject.rows]]
    groups, whole = groups_of(cells, problem.columns[column]), ratio_of(lineup, subject, measure)
    parts = [whole.among(groups.of == at) for at in range(len(groups.names))]
    by_group = Interval(*_stacked(parts, 1.0))
    return Audit(measure, groups.names, np.bincount(groups.of), by_group, *disparities(parts))


def _stacked(parts: Sequence[Ratio], stretch: float) -> np.ndarray:
    """(3, G, M) values, low ends and high ends."""
    intervals = [part.interval(stretch) for part in parts]
    return np.stack([(it.value, it.low, it.high) for it in intervals], axis=1)


def disparities(parts: Sequence[Ratio]) -> tuple[Interval, Interval]:
    """The gap and the ratio, over the groups in which the measure is defined."""
    pairs = max(len(parts) * (len(parts) - 1) // 2, 1)
    ends = _stacked(parts, special.ndtri(1 - 0.025 / pairs) / Z_95)
    found = np.full((2, 3, ends.shape[2]), np.nan)
    for model, correlation in enumerate(_correlations(parts)):
        known = np.flatnonzero(~np.isnan(ends[0, :, model]))
        if len(known) > 1:
            found[..., model] = _extremes(ends[:, known, model], correlation[np.ix_(known, known)])
    return Interval(*found[0]), Interval(*found[1])


def _correlations(parts: Sequence[Ratio]) -> np.ndarray:
    """(M, G, G). Groups are correlated when a unit, such as a patient, has rows in both."""
    units = np.unique(np.concatenate([part.cases.unit for part in parts]))
    influence = np.zeros((parts[0].above.shape[1], len(parts), len(units)))
    for at, part in enumerate(parts):
        own = np.searchsorted(units, np.unique(part.cases.unit))
        influence[:, at, own] = np.nan_to_num(part.influence).T
    influence /= np.maximum(np.linalg.norm(influence, axis=2, keepdims=True), 1e-300)
    return np.asarray(influence @ influence.transpose(0, 2, 1))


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
    if value.max() == 0:
        return np.array([gap, [np.nan] * 3])
    # The least a / b is the R at which the interval of a - R b just reaches 0.
    first, middle, last = a**2 - down**2, a * b - shared, b**2 - up**2
    divisor = middle + np.sqrt(np.maximum(middle**2 - first * last, 0))
    least_ratio = (first / np.where(divisor > 0, divisor, np.inf))[pair]
    ratio = value.min() / value.max()
    return np.array([gap, [ratio, min(least_ratio.min(), ratio), 1 / max(least_ratio.max(), 1)]])


def ends_of(interval: Interval, at: int | tuple[int, int]) -> tuple[float, float, float]:
    return interval.value[at], interval.low[at], interval.high[at]


def audit_table(audits: Sequence[Audit], names: Sequence[str]) -> pd.DataFrame:
    """One row per measure, model and group, and one each for the gap and the ratio."""
    rows: list[tuple[object, ...]] = []
    for each, (model, name) in product(audits, enumerate(names)):
        about, total = (each.measure.label, name), each.rows.sum()
        rows += [
            (*about, "value", group, each.rows[at], *ends_of(each.by_group, (at, model)))
            for at, group in enumerate(each.groups)
        ]
        rows.append((*about, "gap", None, total, *ends_of(each.gap, model)))
        rows.append((*about, "ratio", None, total, *ends_of(each.ratio, model)))
    columns = ["measure", "model", "statistic", "group", "rows", "measured", "low", "high"]
    return pd.DataFrame(rows, columns=columns)
