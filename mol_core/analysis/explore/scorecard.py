"""A study's front in each measure that people use."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from mol_core.analysis.explore.held_out_sums import Evidence
from mol_core.errors import InputError
from mol_core.measures import intervals as metrics
from mol_core.measures.intervals import Interval, Tally
from mol_core.measures.subjects import Subject
from mol_core.study.study import Study

Style = Literal["number", "percent", "count"]

# Up to this many labeled cases, "3 of 212 missed" says more than a rate does.
COUNTABLE = 1000
MONEY_PER = 1000
RISK_UNITS = {
    "square": "mean squared error",
    "log": "log loss",
    "poisson": "Poisson deviance",
    "gamma": "gamma deviance",
}


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    higher: bool = False
    percent: bool = False


@dataclass(frozen=True)
class Costs:
    missed: float = 1.0
    alarm: float = 1.0

    def __post_init__(self) -> None:
        if not (0 <= self.missed < np.inf and 0 <= self.alarm < np.inf):
            raise InputError("A cost must be a finite number, 0 or more.")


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

    def __init__(self, evidence: Evidence, count: int) -> None:
        self.evidence, self.record, self.count = evidence, evidence.record, count

    @property
    def measures(self) -> list[Measure]:
        """The measures that suit this study. The dashboard opens on the first."""
        evidence, losses = self.evidence, {loss.name for loss in self.record.problem.losses}
        unit = _risk_unit(*losses) if len(losses) == 1 else "risk"
        risk = Measure("risk", unit[0].upper() + unit[1:])
        if not evidence.classes:
            errors = [Measure("rmse", "RMSE"), Measure("mae", "MAE")]
            return [*errors, risk] if losses == {"square"} else [risk, *errors]
        by_class = all(it.sought is not None for it in evidence.objectives)
        label = "Missed and false alarms" if by_class and evidence.classes == 2 else "Error rate"
        errors = [Measure("error", label, percent=True)]
        if all(np.ptp(it.cases.weight) == 0 for it in evidence.objectives):
            few = len(self.record.judged.rows) <= COUNTABLE and len(self.record.problem.tasks) == 1
            errors.insert(0 if few else 1, Measure("count", "Mistakes, counted"))
        found = [
            Measure("recall", "Recall", higher=True, percent=True),
            Measure("precision", "Precision", higher=True, percent=True),
            Measure("auc", "AUC", higher=True),
            Measure("flagged", "Cases flagged", percent=True),
            Measure("money", f"Money per {MONEY_PER:,} cases"),
        ]
        first = [*errors, risk] if by_class else [risk, *errors]
        return first + (found if evidence.searches else [])

    def scores(self, key: str, costs: Costs | None = None) -> list[Score]:
        """Two or more axes that show the front in the measure `key`."""
        if key not in [measure.key for measure in self.measures]:
            raise InputError(f"This study has no measure {key!r}.")
        scores = self._scores(key, costs or Costs())
        if len(scores) > 1:
            return scores
        other = replace(self._scores("precision" if key == "recall" else "recall")[0], own=False)
        return [*scores, other] if key == "recall" else [other, *scores]

    def _scores(self, key: str, costs: Costs | None = None) -> list[Score]:
        match key:
            case "risk":
                return self._risks()
            case "rmse":
                return self._rmse()
            case "mae":
                return self._tallied("objectives", "MAE", metrics.mae)
            case "error":
                return self._error_rates()
            case "count":
                return [self._counted(score) for score in self._error_rates()]
            case "recall":
                return self._tallied("searches", key, metrics.recall, "percent", higher=True)
            case "precision":
                return self._tallied("searches", key, metrics.precision, "percent", higher=True)
            case "flagged":
                return self._tallied("searches", "share flagged", metrics.flagged, "percent")
            case "auc":
                areas = zip(self.evidence.searches, self.evidence.areas(self.count), strict=True)
                return [Score(search, "AUC", area, higher=True) for search, area in areas]
        each = costs or Costs()
        money = partial(metrics.money, missed=MONEY_PER * each.missed, alarm=MONEY_PER * each.alarm)
        return self._tallied("searches", f"cost per {MONEY_PER:,} cases", money)

    def _risks(self) -> list[Score]:
        record, study = self.record, Study(self.record)
        measured = np.array(record.measured(range(self.count)))
        baselines = study.baselines
        return [
            Score(
                subject,
                _risk_unit(record.problem.losses[k].name),
                Interval(*measured[..., k]),
                record.models.estimated[: self.count, k],
                record.supervised("risks")[:, k],
                baselines[f"measured.{record.names[k]}"].to_numpy(),
                power=1,
            )
            for k, subject in enumerate(self.evidence.objectives)
        ]

    def _rmse(self) -> list[Score]:
        if not all(loss.quadratic for loss in self.record.problem.losses):
            return self._tallied("objectives", "RMSE", metrics.rmse)
        return [
            replace(_mapped(it, _root), unit="RMSE", measured=it.measured.root(), power=2)
            for it in self._risks()
        ]

    def _tallied(
        self,
        about: Literal["objectives", "searches"],
        unit: str,
        measure: Callable[[Tally], Interval],
        style: Style = "number",
        *,
        higher: bool = False,
    ) -> list[Score]:
        evidence = self.evidence
        sources = (evidence, evidence.tallies(self.count), evidence.supervised, evidence.baselines)
        return [
            Score(
                subject,
                unit,
                measure(models),
                supervised=measure(supervised).value,
                baselines=measure(baselines).value,
                style=style,
                higher=higher,
            )
            for subject, models, supervised, baselines in zip(
                *(getattr(source, about) for source in sources), strict=True
            )
        ]

    def _error_rates(self) -> list[Score]:
        estimated = self.evidence.estimated_errors(self.count)
        scores = self._tallied("objectives", "", metrics.error_rate, "percent")
        return [
            replace(score, unit=self._mistake(score.subject)[0], estimated=estimated[:, k])
            for k, score in enumerate(scores)
        ]

    def _counted(self, rate: Score) -> Score:
        total = len(rate.subject.rows)
        counts = rate.measured.times(total)
        return replace(
            _mapped(rate, lambda share: share * total),
            unit=self._mistake(rate.subject)[1],
            measured=replace(counts, value=counts.value.round()),
            style="count",
            total=total,
        )

    def _mistake(self, subject: Subject) -> tuple[str, str]:
        """What this objective's mistakes are called, as a rate and as a count."""
        if subject.sought is None:
            return "error rate", "mistakes"
        if subject.sought == 0 and self.evidence.classes == 2:
            return "false-alarm rate", "false alarms"
        return "miss rate", "missed cases"


def _risk_unit(loss: str) -> str:
    return RISK_UNITS.get(loss, "Tweedie deviance" if loss.startswith("tweedie:") else loss)


def _root(risks: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(risks, 0))


def _mapped(score: Score, change: Callable[[np.ndarray], np.ndarray]) -> Score:
    estimated, supervised, baselines = (
        None if values is None else change(values)
        for values in (score.estimated, score.supervised, score.baselines)
    )
    return replace(score, estimated=estimated, supervised=supervised, baselines=baselines)
