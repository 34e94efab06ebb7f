"""Is one model really better than another? Differences on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mol_core.analysis.compare.comparison import Comparison
from mol_core.measures.definitions import Measure
from mol_core.measures.intervals import Interval
from mol_core.measures.per_objective import measures_per_objective, per_objective

Finding = Literal["better", "worse", "higher", "lower", "unclear", "same", "undefined"]


@dataclass(frozen=True, eq=False)
class Contrast:
    """(M,) measured values on so many `rows`, and each minus the reference's."""

    title: str
    rows: int
    values: np.ndarray
    difference: Interval
    findings: list[Finding]


def contrasts(comparison: Comparison, measure: Measure, reference: int) -> list[Contrast]:
    """One per objective, or one per set of rows where classes or sides share the measure."""
    quantity, titles = per_objective(comparison.record.problem, measure)
    table, found = comparison.table(quantity), []
    differences, same = table.differences(reference)
    for at, title in enumerate(titles.values()):
        own, rows = differences.at(at), len(table.subjects[at].rows)
        findings = [_finding(measure, *each) for each in zip(*own, same[at], strict=True)]
        found.append(Contrast(title, rows, table.ends.value[at], own, findings))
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
    rows = [
        (measure.key, found.title, name, found.values[at], *found.difference.at(at), finding)
        for measure in measures_per_objective(comparison.record.problem)
        for found in contrasts(comparison, measure, 0)
        for at, (name, finding) in enumerate(zip(names, found.findings, strict=True))
    ]
    columns = ["measure", "rows", "model", "measured", "difference", "low", "high", "finding"]
    frame = pd.DataFrame(rows, columns=columns)
    frame.loc[:: len(names), columns[-4:]] = np.nan, np.nan, np.nan, "reference"
    return frame
