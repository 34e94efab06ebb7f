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
from mol_core.measures.parts import group_columns
from mol_core.measures.subjects import Subject, everyone
from mol_core.problem.problem import Problem


@dataclass(frozen=True, eq=False)
class Audit:
    """`rows` (G,) counts labeled rows, and `cases` (G, M) those that each value rests on.

    `by_group` is (G, M); `gap` and `ratio` are (M,). `about`: the target, the class and the column.
    """

    measure: Measure
    about: tuple[str, object, str]
    groups: list[str]
    rows: np.ndarray
    cases: np.ndarray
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
    rows, counted = np.bincount(groups.of), whole.terms[1] > 0
    cases = np.array([counted[groups.of == at].sum(axis=0) for at in range(len(rows))])
    sought = None if subject.positive_class is None else problem.classes[subject.positive_class]
    about = problem.objectives[subject.objective].target, sought, column
    return Audit(measure, about, groups.names, rows, cases, by_group, *disparities(parts))


def audits(comparison: Comparison, target: str, positive: int | None, column: str) -> list[Audit]:
    """In every measure."""
    subject = everyone(comparison.record.held_out, target, positive)
    return [audit(comparison, subject, column, it) for it in audit_measures(comparison)]


def ends_of(interval: Interval, at: int | tuple[int, int]) -> tuple[float, float, float]:
    return interval.value[at], interval.low[at], interval.high[at]


def audit_table(
    found: Sequence[Audit], comparison: Comparison, names: Sequence[str]
) -> pd.DataFrame:
    """One row per measure, model and group, and one each for the gap and the ratio."""
    rows: list[tuple[object, ...]] = []
    for each, (model, name) in product(found, enumerate(names)):
        total, cases = each.rows.sum(), each.cases[:, model]
        own: list[tuple[object, ...]] = [
            ("value", group, each.rows[at], *ends_of(each.by_group, (at, model)), cases[at])
            for at, group in enumerate(each.groups)
        ]
        for statistic, interval in (("gap", each.gap), ("ratio", each.ratio)):
            own.append((statistic, None, total, *ends_of(interval, model), cases.sum()))
        about = comparison.choices[model].id, *each.about
        rows += [(each.measure.label, name, *it, *about) for it in own]
    columns = ["measure", "model", "statistic", "group", "rows", "measured", "low", "high"]
    return pd.DataFrame(rows, columns=[*columns, "cases", "id", "target", "class", "column"])
