"""Is one model really better than another? Differences on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from mol_core.analysis.compare.comparison import Comparison
from mol_core.measures.definitions import Measure
from mol_core.measures.groups import class_cells, class_of
from mol_core.measures.intervals import Interval
from mol_core.measures.per_objective import measures_per_objective, per_objective
from mol_core.problem.objectives import Value

Finding = Literal["better", "worse", "higher", "lower", "unclear", "same", "undefined"]


@dataclass(frozen=True, eq=False)
class Contrast:
    """(M,) measured values on so many `rows`, and each minus the reference's."""

    title: str
    rows: int
    values: np.ndarray
    difference: Interval
    findings: list[Finding]
    of_class: Value | None


def contrasts(
    comparison: Comparison, measure: Measure, reference: int, positive: Any = None
) -> list[Contrast]:
    """One per objective, or one per set of rows where classes or sides share the measure."""
    problem, found = comparison.record.problem, []
    paired = cache(lambda quantity: comparison.table(quantity).differences(reference))
    for title, _, quantity, at in per_objective(problem, measure, positive):
        table, (differences, same) = comparison.table(quantity), paired(quantity)
        own, rows = differences.at(at), len(table.subjects[at].rows)
        findings = [_finding(measure, *each) for each in zip(*own, same[at], strict=True)]
        of_class = class_of(problem, measure, table.groups[at])
        found.append(Contrast(title, rows, table.ends.value[at], own, findings, of_class))
    return found


def _finding(measure: Measure, difference: float, low: float, high: float, same: bool) -> Finding:
    if np.isnan(low):
        return "undefined"
    if same or low <= 0 <= high:
        return "same" if same else "unclear"
    if measure.neutral:
        return "higher" if difference > 0 else "lower"
    return "better" if (difference > 0) == measure.higher else "worse"


def contrast_table(comparison: Comparison, names: Sequence[str]) -> pd.DataFrame:
    """In every brief measure, against the first model."""
    rows, classes = [], []
    for measure in measures_per_objective(
        comparison.record.problem, reviews=comparison.candidates.reviews
    ):
        for found in contrasts(comparison, measure, 0):
            each = zip(names, found.values, *found.difference, found.findings, strict=True)
            rows += [(measure.key, found.title, *own) for own in each]
            classes += [found.of_class] * len(names)
    columns = ["measure", "rows", "model", "measured", "difference", "low", "high", "finding"]
    frame = pd.DataFrame(rows, columns=columns)
    frame.loc[:: len(names), columns[-4:]] = np.nan, np.nan, np.nan, "reference"
    return frame.assign(**{"class": class_cells(classes)})
