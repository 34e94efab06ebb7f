"""One choice's numbers in everyday measures, and the state of its rules."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mol_core.deciding.calibration import score_note
from mol_core.deciding.decision import Decision
from mol_core.deciding.disclosure import EVERYTHING, Disclosure, ForSharing
from mol_core.deciding.learn_then_test import AS_MEASURED, CONFIDENT
from mol_core.deciding.picking import best_cached, scalarizer_from
from mol_core.deciding.rules import OF_A_CLASS, Quantity, bound_of, quantity_of
from mol_core.errors import SEVERITIES, Message, caution
from mol_core.measures.definitions import BY_SIDE, MOST_CONFUSED, confusion
from mol_core.measures.differences import gap_and_ratio
from mol_core.measures.intervals import Moments
from mol_core.measures.measure_table import Candidates, Reader, Reading
from mol_core.measures.parts import ALL, has_few_groups, measures_of
from mol_core.problem.problem import Problem
from mol_core.record.solving import ExactSolver

NUMBERS = ["value", "low", "high", "cases"]
TWO_CLASSES = ("true_negatives", "false_positives", "false_negatives", "true_positives")
# Most rules can be kept by giving nearly all rows one class. That scores below this times chance.
NEAR_CHANCE = 1.15

Row = tuple[Any, ...]


class Scores:
    def __init__(
        self,
        solver: ExactSolver,
        model: int,
        cutoff: float | None,
        decision: Decision,
        disclosure: Disclosure = EVERYTHING,
    ) -> None:
        solver.measure([model])
        self.solver, self.record = solver, solver.record
        self.decision, self.model, self.cutoff = decision, model, cutoff
        self.candidate, self.disclosure = Candidates.of([(model, cutoff)]), disclosure

    def for_sharing(self) -> "Scores":
        """The same numbers, under names that may leave the study."""
        disclosure = ForSharing(self.record, self._named)
        return Scores(self.solver, self.model, self.cutoff, self.decision, disclosure)

    # Every export asks for the warnings. Without rules, they need none of the study's rows.
    @property
    def reader(self) -> Reader:
        return self.solver.reader

    @property
    def problem(self) -> Problem:
        return self.record.problem

    def read(self, quantity: Quantity) -> Reading:
        return self.disclosure.reading(self.reader.read(quantity, self.candidate))

    @cached_property
    def _named(self) -> list[Quantity]:
        best = self.decision.best
        return [
            *map(quantity_of, self.decision.rules),
            *([best] if best else []),
            *self.decision.watched,
        ]

    @property
    def columns(self) -> list[str]:
        """Those that the decision names."""
        named = (name for it in self._named for name in (it.by, *dict(it.rows)))
        return [it for it in dict.fromkeys(named) if it and has_few_groups(self.problem, it)]

    def quantities(self) -> list[Quantity]:
        """The measures that suit the study, for the classes and costs that the decision names."""
        classes = self.problem.classes
        sought = [it.of_class for it in self._named if it.key in OF_A_CLASS]
        if len(classes) == 2:
            sought = [None, *sought]
        elif len(classes) <= MOST_CONFUSED:
            sought = list(classes)
        plain = [
            Quantity(key, of_class=of_class)
            for key in measures_of(self.problem)
            for of_class in (sought if key in OF_A_CLASS else [None])
            # A side's risk is its excess or its shortfall.
            if key != "money" and not (key == "risk" and self.problem.sided.all())
        ]
        money = [
            replace(it, between=None, by=None, rows=()) for it in self._named if it.key == "money"
        ]
        return list({str(it): it for it in plain + money}.values())

    def table(self, by: str | None) -> pd.DataFrame:
        """Overall and by group, then the counts, the baselines and the weights."""
        columns = self.columns if by is None else [str(by)]
        rows = list(self.measures(None))
        for column in columns:
            # The same name can be a group of two columns.
            prefix = f"{column}=" * (len(columns) > 1)
            rows += [
                (name, f"{prefix}{group}", *rest) for name, group, *rest in self.measures(column)
            ]
        rows += [*self._counts(columns[0] if len(columns) == 1 else None), *self.baselines()]
        weights = zip(self.record.names, self.slider_weights(), strict=True)
        rows += [("weight", name, weight, np.nan, np.nan, None) for name, weight in weights]
        return pd.DataFrame(rows, columns=["measure", "group", *NUMBERS]).astype({"cases": "Int64"})

    def measures(self, by: str | None) -> Iterator[Row]:
        for quantity in self.quantities():
            reading = self.read(replace(quantity, by=by))
            ends, cases = self.ends(reading), reading.cases()
            for at, part in enumerate(reading.parts):
                yield str(quantity), part.name, *ends[:, at], cases[at]
            if by is not None:
                yield from self._disparities(quantity, reading, cases)

    def _disparities(
        self, quantity: Quantity, reading: Reading, cases: np.ndarray
    ) -> Iterator[Row]:
        """Groups are compared within each target."""
        by = str(reading.quantity.by)
        among = [part.whole for part in reading.parts]
        for whole in dict.fromkeys(among):
            if (own := np.equal(among, whole)).sum() < 2:
                continue
            both = gap_and_ratio(reading.measure, Moments(*(it[own] for it in reading.measured)))
            for between, interval in zip(("gap", "ratio"), both, strict=True):
                if between == "gap" or not reading.measure.signed:
                    name, group = str(replace(quantity, between=between)), f"{whole}{by}"
                    yield name, group, *interval.array.ravel(), cases[own].sum()

    def ends(self, reading: Reading) -> np.ndarray:
        """(3, G). An objective's own risk has the study's band, as it has everywhere else."""
        quantity, ends = reading.quantity, reading.measure.ends(reading.measured).array
        losses = self.problem.losses
        names = ["rmse" if it.quadratic else it.side and BY_SIDE[it.side].key for it in losses]
        own = [k for k, name in enumerate(names) if quantity.key in ("risk", name)]
        band, weights = np.vstack(self.record.measured([self.model])), self.record.held_out.weights
        for at, part in enumerate(reading.parts if own else ()):
            subject = reading.sample.subject(part)
            weight = np.bincount(subject.rows, subject.cases.weight, len(weights))
            for k in np.intersect1d(part.objectives, own):
                if np.allclose(weights[:, k], weight, atol=0):
                    ends[:, at, 0] = reading.measure.value(band[:, k])
        return ends[..., 0]

    def slider_weights(self) -> np.ndarray:
        """(K,) those that were given, or else those under which the page shows this model."""
        record, given = self.record, self.decision.scalarizer
        if given and self.decision.best is None and not callable(given.rule):
            return given.weights
        equal = scalarizer_from(record, None, "sum", None, None)
        if best_cached(record, equal) == self.model:
            return equal.weights
        weights = record.models.weights[self.model] * record.scales.divisor(equal.scale)
        return np.asarray(weights / weights.sum())

    def confusion(self, by: str | None) -> dict[str, np.ndarray]:
        """Per group, (true class, predicted class) counts of held-out rows."""
        classes, held_out = len(self.problem.classes), self.reader.held_out
        if not 0 < classes <= MOST_CONFUSED:
            return {}
        predicted = self.reader.predicted(held_out, self.model, self.cutoff)
        subjects = map(held_out.subject, self.read(Quantity("accuracy", by=by)).parts)
        return {
            it.title: confusion(it.label, predicted[it.rows], classes)[..., 0] for it in subjects
        }

    def _counts(self, by: str | None) -> Iterator[Row]:
        classes = self.problem.classes
        names = [f"{truth} predicted as {guess}" for truth, guess in product(classes, repeat=2)]
        for group, counts in (self.confusion(None) | self.confusion(by)).items():
            cells = zip(TWO_CLASSES if len(classes) == 2 else names, counts.ravel(), strict=True)
            yield from ((name, group, count, np.nan, np.nan, counts.sum()) for name, count in cells)

    def baselines(self) -> Iterator[Row]:
        """A constant and a teacher for each objective's rows, and the user's columns."""
        for key in ("accuracy", "balanced_accuracy") if self.problem.classes else ("rmse", "mae"):
            reading = self.read(Quantity(key))
            for name in self.record.summary.baselines:
                moments = self.reader.of_baseline(name, reading.measure, reading.parts)
                ends = reading.measure.ends(moments).array[..., 0]
                for part, own, cases in zip(reading.parts, ends.T, reading.cases(), strict=True):
                    group = name if part.name == ALL else f"{name}/{part.name}"
                    yield f"baseline_{key}", group, *own, cases

    @cached_property
    def _states(self) -> list[str]:
        if not self.decision.rules:
            return []
        return list(self.decision.vouching(self.solver).states(self.candidate)[:, 0].tolist())

    def rules(self) -> pd.DataFrame:
        rows = []
        for rule, state in zip(self.decision.rules, self._states, strict=True):
            reading, side = self.read(quantity_of(rule)), bound_of(rule)[0]
            if reading.quantity.between:
                group, cases = rule.by, reading.cases().sum()
                ends = reading.interval().array.ravel()
            else:
                at = reading.worst(reading.measured.value, side)[0]
                group, cases = reading.parts[at].name, reading.cases()[at]
                ends = reading.interval(side).array.ravel()
            rows.append((str(self.disclosure.rule(rule)), state, group, *ends, cases))
        return pd.DataFrame(rows, columns=["rule", "state", "group", *NUMBERS])

    def warnings(self) -> Iterator[str]:
        decision, record = self.decision, self.record
        for rule, state in zip(
            map(self.disclosure.rule, decision.rules), self._states, strict=True
        ):
            if state == AS_MEASURED and decision.confidence is not None:
                yield f"The rule '{rule}' holds as measured only, and may well fail on new rows."
            elif state not in (CONFIDENT, AS_MEASURED):
                yield f"This model does not keep the rule '{rule}' ({state})."
        if decision.scalarizer and (limits := decision.scalarizer.limits) is not None:
            measured = record.measured([self.model])[0][0]
            for name, limit, risk in zip(record.names, limits, measured, strict=True):
                if risk > limit:
                    yield (
                        f"The limit of {limit:g} on {name!r} is on the estimated risk; the "
                        f"measured risk, {risk:.4g}, breaks it. A rule bounds what is measured."
                    )
        if decision.rules and (classes := len(self.problem.classes)):
            balanced = self.read(Quantity("balanced_accuracy")).values()[0]
            if balanced < NEAR_CHANCE / classes:
                yield (
                    f"This model does little better than chance: its balanced accuracy is "
                    f"{balanced:.0%}. If no other keeps the rules, ease them or label more rows."
                )

    def notices(self) -> list[Message]:
        """All that there is to know about this model and its study, the gravest first."""
        note = score_note(self.record, self.model)
        said = [*map(caution, self.warnings()), *map(Message, filter(None, [note]))]
        said += map(self.disclosure.warning, self.record.warnings)
        return sorted(said, key=lambda it: SEVERITIES.index(it.severity))


def of_the_front(solver: ExactSolver, measures: Iterable[str]) -> pd.DataFrame:
    """Measured values of the offered models, with no cutoff. Each group is a column."""
    offered, columns = solver.record.models.offered, {}
    solver.measure(offered)
    candidates = Candidates.uncut(offered)
    for quantity in map(Quantity.parse, measures):
        reading = solver.reader.read(quantity, candidates)
        if quantity.between or len(reading.parts) == 1:
            columns[str(quantity)] = reading.values()
            continue
        values = reading.measure.value(reading.measured.value)
        for part, own in zip(reading.parts, values, strict=True):
            columns[f"{quantity}.{part.name}"] = own
    return pd.DataFrame(columns, index=range(len(offered)))
