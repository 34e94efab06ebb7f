"""A study's front in each measure that people use, with an axis per objective."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from mol_core.errors import InputError
from mol_core.measures.definitions import MEASURES, MONEY_PER, RISK, Measure, measure_of
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import class_of, only_class
from mol_core.measures.intervals import Interval
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.per_objective import measures_per_objective, per_objective, populations
from mol_core.measures.policies import Candidates
from mol_core.measures.quantity import Quantity
from mol_core.problem.objectives import Value
from mol_core.problem.sought import sought_class

Costs = tuple[float, ...]

# Up to this many labeled cases, "3 of 212 missed" says more than a rate does.
COUNTABLE = 1000
ERROR_RATE = MEASURES["error_rate"]
# The error rate times the number of cases. It only names an axis.
COUNT = replace(ERROR_RATE, key="count", label="Mistakes, counted")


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
    style: Literal["number", "percent", "count"] = "number"
    higher: bool = False
    power: int | None = None
    total: int | None = None
    left_out: str = ""


def unit_of(unit: str, of_class: Value | None) -> str:
    """With the class that it is about, if any."""
    if of_class is None:
        return unit
    # Money is per so many cases of all classes.
    return f"{unit}, seeking “{of_class}”" if " cases" in unit else f"{unit} of “{of_class}”"


class Scorecard:
    """The scores of some of a study's candidates. `positive` is a decision's class."""

    def __init__(
        self, evaluator: Evaluator, candidates: Candidates, positive: str | None = None
    ) -> None:
        self.evaluator, self.record, self.candidates = evaluator, evaluator.record, candidates
        self.problem, self.positive = evaluator.problem, positive
        self.sought = sought_class(self.problem, positive)

    @property
    def _two_sided(self) -> bool:
        """Whether a mistake is either a missed case or a false alarm."""
        return len(self.problem.classes) == 2 and self.sought is not None

    @property
    def measures(self) -> list[Measure]:
        """Those that the page offers. It opens on the first."""
        problem, weights = self.problem, self.record.held_out.weights
        found = measures_per_objective(problem, self.positive)
        if RISK.key not in [measure.key for measure in found]:
            # Its values are stored, so a loss of the user's own needs no code here.
            found.insert(len(found) if problem.classes else 0, measure_of(problem, RISK.key))
        # Costs are those of one class, so there is no money until one is sought.
        if self.record.sided or self.sought is not None:
            money = measure_of(problem, "money")
            found.append(replace(money, label=f"Money per {MONEY_PER:,} cases"))
        if self._two_sided and all(o.of_class is not None for o in problem.objectives):
            found[0] = replace(ERROR_RATE, label="Missed and false alarms")
        if problem.classes and all(np.ptp(own[own > 0]) == 0 for own in weights.T):
            few = len(weights) <= COUNTABLE and len(problem.tasks) == 1
            found.insert(0 if few else 1, COUNT)
        return found

    def scores(self, key: str, costs: Costs | None = None) -> list[Score]:
        """The axes that show the front in the measure `key`. Several objectives get two or more."""
        if key not in [measure.key for measure in self.measures]:
            raise InputError(f"This study has no measure {key!r}.")
        if key in (ERROR_RATE.key, COUNT.key):
            return [self._mistakes(score, key == COUNT.key) for score in self._axes(ERROR_RATE.key)]
        if len(scores := self._axes(key, costs)) > 1 or len(self.record.names) == 1:
            return scores
        first, second = ("recall", "precision") if self.problem.classes else ("coverage", "excess")
        both = [*scores, *self._axes(second)] if key == first else [*self._axes(first), *scores]
        if self.problem.classes:
            return both
        return [replace(score, objective=at) for at, score in enumerate(both)]

    def _axes(self, key: str, costs: Costs | None = None) -> list[Score]:
        measure = measure_of(self.problem, key, costs)
        places = per_objective(self.problem, measure, self.positive)
        if key == RISK.key or all(measure.root and loss.quadratic for loss in self.problem.losses):
            return [self._risk(measure, place.objective, place.title) for place in places]
        scores, tables = [], cache(self._with_rivals)
        for title, k, quantity, at in places:
            table, others = tables(replace(quantity, costs=costs))
            score = Score(
                title,
                k,
                unit_of(measure.unit, class_of(self.problem, measure, table.groups[at])),
                table.ends.at(at),
                style="percent" if measure.percent and measure.key != "auc" else "number",
                higher=measure.higher,
                **{name: values[at] for name, values in others.items()},
            )
            scores.append(score)
        return scores

    def _with_rivals(self, quantity: Quantity) -> tuple[MeasureTable, dict[str, np.ndarray]]:
        table = self.evaluator.table(quantity, self.candidates)
        others = {"estimated": table.estimated.value} if quantity.key == ERROR_RATE.key else {}
        if not table.measure.label_free:
            baselines = [table.baseline(name).value for name in self.record.summary.baselines]
            others["baselines"] = table.measure.value(np.hstack(baselines))
            others["supervised"] = table.supervised()
        return table, others

    def _risk(self, measure: Measure, k: int, title: str) -> Score:
        """As the study stored it. Weights and limits go by these very estimates."""
        record, models, loss = self.record, self.candidates.models, self.problem.losses[k]
        if loss.side:
            # The unit says which side it is.
            rows = {self.problem.task_of[g.objectives[0]]: g for g in populations(self.problem)}
            title = rows[self.problem.task_of[k]].label
        return Score(
            title,
            k,
            measure.unit if measure.root else loss.title,
            Interval(*measure.value(self.evaluator.band(models)[..., k])),
            estimated=measure.value(record.models.estimated[models, k]),
            supervised=measure.value(record.rival("supervised")[0][:, k]),
            baselines=measure.value(record.rival("baselines")[0][:, k]),
            power=2 if measure.root else 1,
        )

    def _mistakes(self, rate: Score, counted: bool) -> Score:
        """Under the name of this objective's kind of mistake."""
        units, own = ("miss rate", "missed cases"), only_class(self.problem, rate.objective)
        if own is None:
            units = "error rate", "mistakes"
        elif self._two_sided and own != self.sought:
            units = "false-alarm rate", "false alarms"
        if not counted:
            return replace(rate, unit=units[0])
        total = int(np.count_nonzero(self.record.held_out.weights[:, rate.objective]))
        value, low, high = np.multiply(rate.measured, total)
        rates = ("estimated", "supervised", "baselines")
        counts = {name: getattr(rate, name) * total for name in rates}
        measured = Interval(value.round(), low, high)
        return replace(rate, unit=units[1], measured=measured, style="count", total=total, **counts)
