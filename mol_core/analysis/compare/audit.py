"""How each model treats the groups of any column, on held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from mol_core.analysis.compare.comparison import Comparison
from mol_core.measures.definitions import OF_CLASSES, OF_NUMBERS, OF_SIDES, Measure
from mol_core.measures.differences import disparities, stacked
from mol_core.measures.groups import groups_of
from mol_core.measures.intervals import Interval
from mol_core.measures.subjects import Subject
from mol_core.problem.problem import Problem
from mol_core.study.deciding.parts import group_columns


@dataclass(frozen=True, eq=False)
class Audit:
    """`rows` (G,) counts labeled rows. `by_group` is (G, M); `gap` and `ratio` are (M,)."""

    measure: Measure
    groups: list[str]
    rows: np.ndarray
    by_group: Interval
    gap: Interval
    ratio: Interval


def audit_columns(problem: Problem) -> list[str]:
    """Every column but the targets: those that select objectives' rows, then categories."""
    columns = [c for c in problem.columns.values() if c.name not in problem.targets]
    grouping = group_columns(problem)
    columns.sort(key=lambda c: (c.name not in grouping, bool(c.unusable), c.kind != "text"))
    return [column.name for column in columns]


def audit_measures(comparison: Comparison) -> tuple[Measure, ...]:
    return OF_CLASSES if comparison.classes else OF_SIDES * comparison.record.sided + OF_NUMBERS


def audit(comparison: Comparison, subject: Subject, column: str, measure: Measure) -> Audit:
    problem = comparison.record.problem
    cells = problem.table[column].iloc[comparison.record.held_out.rows[subject.rows]]
    groups, whole = groups_of(cells, problem.columns[column]), comparison.ratio(subject, measure)
    parts = [whole.among(groups.of == at) for at in range(len(groups.names))]
    by_group = measure.ends(stacked(parts))
    return Audit(measure, groups.names, np.bincount(groups.of), by_group, *disparities(parts))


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
