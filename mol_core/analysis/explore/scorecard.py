"""A study's front in each measure that people use."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mol_core.analysis.explore.held_out_sums import HeldOutSums
from mol_core.errors import InputError
from mol_core.measures import definitions
from mol_core.measures.definitions import ERROR_RATE, PRECISION, RECALL, SELECTION_RATE, Measure
from mol_core.measures.intervals import Interval
from mol_core.measures.subjects import Subject

Style = Literal["number", "percent", "count"]

# Up to this many labeled cases, "3 of 212 missed" says more than a rate does.
COUNTABLE = 1000
MONEY_PER = 1000
UNITS = {"recall": "recall", "precision": "precision", "selection_rate": "share flagged"}
# These two are not computed from sums of events, and only name an axis.
COUNT = Measure("count", "Mistakes, counted", most=np.inf)
AUC = Measure("auc", "AUC", most=np.inf, higher=True)


@dataclass(frozen=True)
class Costs:
    missed: float = 1.0
    alarm: float = 1.0

    def __post_init__(self) -> None:
        if not (0 <= self.missed < np.inf and 0 <= self.alarm < np.inf):
            raise InputError("A cost must be a finite number, 0 or more.")

    @property
    def measure(self) -> Measure:
        return definitions.money(MONEY_PER * self.missed, MONEY_PER * self.alarm)


@dataclass(frozen=True, eq=False)
class Score:
    """One axis of the front. Arrays are by model and then, where the measure allows, by cutoff.

    power: the value to this power is the objective's risk; its interval is then the study's band.
    own: false for a second axis that is only there to plot a lone measure against.
    supervised, baselines: measured values, in the record's order.
    """

    subject: Subject
    unit: str
    measured: Interval
    estimated: np.ndarray | None = None
    supervised: np.ndarray | None = None
    baselines: np.ndarray | None = None
    style: Style = "number"
    higher: bool = False
    power: int | None = None
    total: int | None = None
    own: bool = True


class Scorecard:
    """The scores of the first `count` models of a study."""

    def __init__(self, sums: HeldOutSums, count: int) -> None:
        self.sums, self.record, self.count = sums, sums.record, count

    @property
    def measures(self) -> list[Measure]:
        """The measures that suit this study. The dashboard opens on the first."""
        sums, problem = self.sums, self.record.problem
        if not sums.classes:
            return definitions.of_numbers(problem.losses)
        by_class = all(it.positive_class is not None for it in sums.objectives)
        two_kinds = by_class and sums.classes == 2
        errors = [replace(ERROR_RATE, label="Missed and false alarms") if two_kinds else ERROR_RATE]
        if all(np.ptp(it.cases.weight) == 0 for it in sums.objectives):
            few = len(self.record.held_out.rows) <= COUNTABLE and len(problem.tasks) == 1
            errors.insert(0 if few else 1, COUNT)
        risk = definitions.risk(problem.losses)
        flagged = replace(SELECTION_RATE, label="Cases flagged")
        money = replace(Costs().measure, label=f"Money per {MONEY_PER:,} cases")
        first = [*errors, risk] if by_class else [risk, *errors]
        return first + ([RECALL, PRECISION, AUC, flagged, money] if sums.detected else [])

    def scores(self, key: str, costs: Costs | None = None) -> list[Score]:
        """Two or more axes that show the front in the measure `key`."""
        measure = next((it for it in self.measures if it.key == key), None)
        if measure is None:
            raise InputError(f"This study has no measure {key!r}.")
        scores = self._scores(measure, costs or Costs())
        if len(scores) > 1:
            return scores
        other = replace(self._summed(PRECISION if measure == RECALL else RECALL)[0], own=False)
        return [*scores, other] if measure == RECALL else [other, *scores]

    def _scores(self, measure: Measure, costs: Costs) -> list[Score]:
        match measure.key:
            case "risk":
                return self._risks()
            case "rmse" if all(loss.quadratic for loss in self.record.problem.losses):
                return [_root(score) for score in self._risks()]
            case "error_rate":
                return self._error_rates()
            case "count":
                return [self._counted(score) for score in self._error_rates()]
            case "auc":
                areas = zip(self.sums.detected, self.sums.areas(self.count), strict=True)
                return [Score(subject, "AUC", area, higher=True) for subject, area in areas]
            case "money":
                unit = f"cost per {MONEY_PER:,} cases"
                return [
                    replace(it, unit=unit, style="number") for it in self._summed(costs.measure)
                ]
        return self._summed(measure)

    def _risks(self) -> list[Score]:
        record, scores = self.record, []
        measured, estimated = np.array(record.measured(range(self.count))), record.models.estimated
        supervised, baselines = record.rival("supervised")[0], record.rival("baselines")[0]
        for k, subject in enumerate(self.sums.objectives):
            others = estimated[: self.count, k], supervised[:, k], baselines[:, k]
            title = record.problem.losses[k].title
            scores.append(Score(subject, title, Interval(*measured[..., k]), *others, power=1))
        return scores

    def _summed(self, measure: Measure) -> list[Score]:
        sources = (self.sums.models(self.count), self.sums.supervised, self.sums.baselines)
        scores = []
        style: Style = "percent" if measure.percent else "number"
        for at, subject in enumerate(self.sums.subjects[measure.events]):
            models, *rivals = (measure.interval(it.events[measure.events][at]) for it in sources)
            unit, values = UNITS.get(measure.key, measure.label), (rivals[0].value, rivals[1].value)
            scores.append(Score(subject, unit, models, None, *values, style, measure.higher))
        return scores

    def _error_rates(self) -> list[Score]:
        estimated = self.sums.estimated_errors(self.count)
        return [
            replace(score, unit=self._mistake(score.subject)[0], estimated=estimated[:, k])
            for k, score in enumerate(self._summed(ERROR_RATE))
        ]

    def _counted(self, rate: Score) -> Score:
        total = len(rate.subject.rows)
        unit, counts = self._mistake(rate.subject)[1], rate.measured.times(total)
        score = replace(_mapped(rate, lambda share: share * total), style="count", total=total)
        return replace(score, unit=unit, measured=replace(counts, value=counts.value.round()))

    def _mistake(self, subject: Subject) -> tuple[str, str]:
        """What this objective's mistakes are called, as a rate and as a count."""
        if subject.positive_class is None:
            return "error rate", "mistakes"
        if subject.positive_class == 0 and self.sums.classes == 2:
            return "false-alarm rate", "false alarms"
        return "miss rate", "missed cases"


def _root(risk: Score) -> Score:
    root = _mapped(risk, lambda values: np.sqrt(np.maximum(values, 0)))
    return replace(root, unit="RMSE", measured=risk.measured.root(), power=2)


def _mapped(score: Score, change: Callable[[np.ndarray], np.ndarray]) -> Score:
    estimated, supervised, baselines = (
        None if values is None else change(values)
        for values in (score.estimated, score.supervised, score.baselines)
    )
    return replace(score, estimated=estimated, supervised=supervised, baselines=baselines)
