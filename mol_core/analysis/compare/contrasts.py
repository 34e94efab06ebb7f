"""Is one model really better than another? Differences on the same held-out rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from mol_core.analysis.compare.comparison import Lineup
from mol_core.analysis.explore.scorecard import RISK_UNITS, Measure
from mol_core.measures import ratios
from mol_core.measures.intervals import Interval
from mol_core.measures.ratios import Ratio, ratio_of
from mol_core.measures.subjects import Subject, objective_subjects, searches

Verdict = Literal["better", "worse", "higher", "lower", "unclear", "same", "undefined"]

OF_A_CLASS = (ratios.RECALL, ratios.PRECISION, ratios.SELECTED)


@dataclass(frozen=True, eq=False)
class Contrast:
    """One subject's measured values (M,), and each minus the reference's with a 95% interval."""

    subject: Subject
    values: np.ndarray
    difference: Interval
    verdicts: list[Verdict]


def measures(lineup: Lineup) -> list[Measure]:
    """The measures that suit this study, the most familiar first."""
    losses = {loss.name for loss in lineup.record.problem.losses}
    unit = RISK_UNITS.get(next(iter(losses)), "risk") if len(losses) == 1 else "risk"
    risk = Measure("risk", unit[0].upper() + unit[1:])
    if lineup.classes:
        return [ratios.ERROR, *(OF_A_CLASS if searches(lineup.record) else ()), risk]
    errors = [ratios.RMSE, ratios.MAE]
    return [*errors, risk] if losses == {"square"} else [risk, *errors]


def contrasts(lineup: Lineup, measure: Measure, reference: int) -> list[Contrast]:
    """One per objective, or for a measure of a class, one per set of rows that it is sought in."""
    subjects = (searches if measure in OF_A_CLASS else objective_subjects)(lineup.record)
    found = []
    for subject in subjects:
        ratio = ratio_of(lineup, subject, measure)
        difference = paired_difference(ratio, reference)
        verdicts = [_verdict(ratio, difference, at, reference) for at in range(len(lineup.models))]
        found.append(Contrast(subject, ratio.interval().value, difference, verdicts))
    return found


def paired_difference(ratio: Ratio, reference: int) -> Interval:
    """Student's interval on the units' paired influences."""
    values = ratio.interval().value
    units = np.minimum(ratio.units, ratio.units[reference])
    freedom = np.where(units > 1 + 1e-9, units - 1, np.nan)
    variance = np.square(ratio.influence - ratio.influence[:, [reference]]).sum(axis=0)
    variance = variance * units / freedom
    if ratio.measure.percent:
        # Half a disagreement in each direction, so that a handful of rows cannot settle a verdict.
        variance = variance + 1 / units**2
    reach = special.stdtrit(np.maximum(freedom, 1), 0.975) * np.sqrt(variance)
    difference = values - values[reference]
    widest = 1 if ratio.measure.percent else np.inf
    low, high = np.clip([difference - reach, difference + reach], -widest, widest)
    return Interval(difference, low, high)


def _verdict(ratio: Ratio, difference: Interval, at: int, reference: int) -> Verdict:
    if np.isnan(difference.low[at]):
        return "undefined"
    if all(np.array_equal(it[:, at], it[:, reference]) for it in (ratio.above, ratio.below)):
        return "same"
    if difference.low[at] <= 0 <= difference.high[at]:
        return "unclear"
    rose = bool(difference.value[at] > 0)
    if ratio.measure == ratios.SELECTED:
        return "higher" if rose else "lower"
    return "better" if rose == ratio.measure.higher else "worse"
