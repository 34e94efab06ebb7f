"""Is one model really better than another? Differences on the same held-out rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mol_core.analysis.compare.comparison import Comparison
from mol_core.measures import definitions
from mol_core.measures.definitions import (
    COVERAGE,
    ERROR_RATE,
    OF_A_CLASS,
    SELECTION_RATE,
    Measure,
    Ratio,
)
from mol_core.measures.differences import paired_difference
from mol_core.measures.intervals import Interval
from mol_core.measures.subjects import Subject, detection_subjects, objective_subjects, populations

Finding = Literal["better", "worse", "higher", "lower", "unclear", "same", "undefined"]


@dataclass(frozen=True, eq=False)
class Contrast:
    """One subject's measured values (M,), and each minus the reference's with a 95% interval."""

    subject: Subject
    values: np.ndarray
    difference: Interval
    findings: list[Finding]


def measures(comparison: Comparison) -> list[Measure]:
    """The measures that suit this study, the most familiar first."""
    losses = comparison.record.problem.losses
    if not comparison.classes:
        return definitions.of_numbers(losses)
    detected = detection_subjects(comparison.record.held_out)
    return [ERROR_RATE, *(OF_A_CLASS if detected else ()), definitions.risk(losses)]


def contrasts(comparison: Comparison, measure: Measure, reference: int) -> list[Contrast]:
    """One per objective, or one per set of rows where classes or sides share the measure."""
    subjects = detection_subjects if measure in OF_A_CLASS else objective_subjects
    if comparison.record.sided and measure.key != "risk":
        subjects = populations
    found = []
    for subject in subjects(comparison.record.held_out):
        ratio = comparison.ratio(subject, measure)
        difference = paired_difference(ratio, reference)
        findings = [
            _finding(ratio, difference, at, reference) for at in range(len(comparison.models))
        ]
        found.append(Contrast(subject, ratio.interval().value, difference, findings))
    return found


def _finding(ratio: Ratio, difference: Interval, at: int, reference: int) -> Finding:
    if np.isnan(difference.low[at]):
        return "undefined"
    if np.array_equal(ratio.terms[..., at], ratio.terms[..., reference]):
        return "same"
    if difference.low[at] <= 0 <= difference.high[at]:
        return "unclear"
    rose = bool(difference.value[at] > 0)
    if ratio.measure in (SELECTION_RATE, COVERAGE):
        return "higher" if rose else "lower"
    return "better" if rose == ratio.measure.higher else "worse"
