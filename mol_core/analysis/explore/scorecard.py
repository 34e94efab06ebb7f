"""A study's front in each measure that people use."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from typing import Literal

import numpy as np

from mol_core.deciding.rules import OF_A_CLASS, Quantity
from mol_core.errors import InputError
from mol_core.measures import definitions
from mol_core.measures.definitions import (
    AUC,
    ERROR_RATE,
    MONEY_PER,
    MOST_CONFUSED,
    PRECISION,
    RECALL,
    SELECTION_RATE,
    Measure,
    confusion,
    prediction,
)
from mol_core.measures.intervals import Interval
from mol_core.measures.measure_table import Candidates, Reader
from mol_core.measures.parts import objective_column
from mol_core.measures.subjects import Subject, detection_subjects, objective_subjects, populations

Style = Literal["number", "percent", "count"]

# Up to this many labeled cases, "3 of 212 missed" says more than a rate does.
COUNTABLE = 1000
UNITS = {"recall": "recall", "precision": "precision", "selection_rate": "share flagged"}
UNITS |= {it.key: it.label.lower() for it in definitions.OF_SIDES}
UNITS["money"] = f"cost per {MONEY_PER:,} cases"
# The error rate times the number of cases. It only names an axis.
COUNT = Measure("count", "Mistakes, counted", most=np.inf)


@dataclass(frozen=True)
class Costs:
    """Of a missed case and a false alarm, or of a unit too low and a unit too high."""

    missed: float = 1.0
    alarm: float = 1.0

    def __post_init__(self) -> None:
        if not (0 <= self.missed < np.inf and 0 <= self.alarm < np.inf):
            raise InputError("A cost must be a finite number, 0 or more.")


@dataclass(frozen=True, eq=False)
class Score:
    """One axis of the front. Arrays are by candidate.

    power: the value to this power is the objective's risk; its interval is then the study's band.
    supervised, baselines: measured values, in the record's order.
    """

    title: str
    objective: int
    unit: str
    measured: Interval
    estimated: np.ndarray | None = None
    supervised: np.ndarray | None = None
    baselines: np.ndarray | None = None
    style: Style = "number"
    higher: bool = False
    power: int | None = None
    total: int | None = None


class Scorecard:
    """The scores of some of a study's models and cutoffs."""

    def __init__(self, reader: Reader, candidates: Candidates) -> None:
        self.reader, self.record, self.candidates = reader, reader.record, candidates
        held_out, self.classes = self.record.held_out, len(self.record.summary.classes)
        self.objectives, self.detected = objective_subjects(held_out), detection_subjects(held_out)
        self.populations = populations(held_out)
        self.confused = self.populations if 0 < self.classes <= MOST_CONFUSED else []

    @property
    def measures(self) -> list[Measure]:
        """The measures that suit this study. The dashboard opens on the first."""
        problem = self.record.problem
        money = replace(definitions.money(1, 1), label=f"Money per {MONEY_PER:,} cases")
        if not self.classes:
            return definitions.of_numbers(problem.losses) + [money] * self.record.sided
        by_class = all(it.positive_class is not None for it in self.objectives)
        two_kinds = by_class and self.classes == 2
        errors = [replace(ERROR_RATE, label="Missed and false alarms") if two_kinds else ERROR_RATE]
        if all(np.ptp(it.cases.weight) == 0 for it in self.objectives):
            few = len(self.record.held_out.rows) <= COUNTABLE and len(problem.tasks) == 1
            errors.insert(0 if few else 1, COUNT)
        flagged = replace(SELECTION_RATE, label="Cases flagged")
        of_a_class = [RECALL, PRECISION, AUC, flagged, money] if self.detected else []
        return [*errors, definitions.risk(problem.losses), *of_a_class]

    def confusion(self) -> list[np.ndarray]:
        """Per population, (true class, predicted class, candidates) counts."""
        parts = []
        for raw, cut in self.candidates.predictions(self.reader.held_out) if self.confused else ():
            said = prediction(self.record.link, raw, cut)
            parts.append([confusion(it.label, said[it.rows], self.classes) for it in self.confused])
        return [np.dstack(each) for each in zip(*parts, strict=True)]

    def scores(self, key: str, costs: Costs | None = None) -> list[Score]:
        """Two or more axes that show the front in the measure `key`."""
        if key not in [it.key for it in self.measures]:
            raise InputError(f"This study has no measure {key!r}.")
        scores = self._scores(key, costs or Costs())
        if len(scores) > 1:
            return scores
        first, second = ("recall", "precision") if self.classes else ("coverage", "excess")
        other = self._read(second if key == first else first)[0]
        both = [*scores, other] if key == first else [other, *scores]
        return both if self.classes else [replace(it, objective=at) for at, it in enumerate(both)]

    def _scores(self, key: str, costs: Costs) -> list[Score]:
        match key:
            case "risk":
                return self._risks()
            case "rmse" if all(loss.quadratic for loss in self.record.problem.losses):
                return [_root(score) for score in self._risks()]
            case "error_rate":
                return self._error_rates()
            case "count":
                return [self._counted(score) for score in self._error_rates()]
            case "money":
                return [replace(it, style="number") for it in self._read(key, astuple(costs))]
            case "auc":
                return [replace(it, style="number") for it in self._read(key)]
        return self._read(key)

    def _risks(self) -> list[Score]:
        record, scores = self.record, []
        models, each = np.unique(self.candidates.models, return_inverse=True)
        measured = np.array(record.measured(models))[:, each]
        estimated = record.models.estimated[self.candidates.models]
        supervised, baselines = record.rival("supervised")[0], record.rival("baselines")[0]
        rows = {record.problem.task_of[it.objective]: it.title for it in self.populations}
        for k, subject in enumerate(self.objectives):
            others = estimated[:, k], supervised[:, k], baselines[:, k]
            # The unit says which side it is.
            title = rows[record.problem.task_of[k]] if record.objectives[k].side else subject.title
            about = title, k, record.problem.losses[k].title
            scores.append(Score(*about, Interval(*measured[..., k]), *others, power=1))
        return scores

    def _read(self, key: str, costs: tuple[float, float] | None = None) -> list[Score]:
        reader, record = self.reader, self.record
        subjects = self.detected if key in OF_A_CLASS else self.objectives
        if record.sided:
            subjects = self.populations
        names = tuple(record.names[it.objective] for it in subjects)
        quantity = Quantity(key, costs=costs, rows=((objective_column(record.problem), names),))
        reading = reader.read(quantity, self.candidates)
        measure, parts = reading.measure, reading.parts
        others = {}
        if key == ERROR_RATE.key:
            others["estimated"] = reading.estimated.value
        if not reading.label_free:
            baselines = [reader.of_baseline(it, measure, parts) for it in record.summary.baselines]
            others["supervised"] = measure.value(reader.of_supervised(measure, parts).value)
            others["baselines"] = measure.value(np.hstack([it.value for it in baselines]))
        ends = measure.ends(reading.measured).array
        return [
            Score(
                subject.title,
                subject.objective,
                UNITS.get(key, measure.label),
                Interval(*ends[:, at]),
                style="percent" if measure.percent else "number",
                higher=measure.higher,
                **{name: values[at] for name, values in others.items()},
            )
            for at, subject in enumerate(subjects)
        ]

    def _error_rates(self) -> list[Score]:
        each = zip(self._read(ERROR_RATE.key), self.objectives, strict=True)
        return [replace(score, unit=self._mistake(subject)[0]) for score, subject in each]

    def _counted(self, rate: Score) -> Score:
        subject = self.objectives[rate.objective]
        total = len(subject.rows)
        unit, counts = self._mistake(subject)[1], rate.measured.times(total)
        score = replace(_mapped(rate, lambda share: share * total), style="count", total=total)
        return replace(score, unit=unit, measured=replace(counts, value=counts.value.round()))

    def _mistake(self, subject: Subject) -> tuple[str, str]:
        """What this objective's mistakes are called, as a rate and as a count."""
        if subject.positive_class is None:
            return "error rate", "mistakes"
        if subject.positive_class == 0 and self.classes == 2:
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
