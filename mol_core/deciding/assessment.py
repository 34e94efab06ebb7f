"""A decision that has its answer, as measured: its risks, its rules' states, and what to know."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from mol_core.deciding.constants import NEAR_CHANCE
from mol_core.deciding.decision import Decision
from mol_core.deciding.disclosure import EVERYTHING, Disclosure, ForSharing
from mol_core.deciding.learn_then_test import AS_MEASURED, CONFIDENT, LearnThenTest
from mol_core.deciding.picking import beyond_the_labels, scalarizer_of
from mol_core.deciding.rules import OneSided
from mol_core.errors import SEVERITIES, Message, caution
from mol_core.measures.definitions import MEASURES, REVIEW_RATE, RISK, UNDER_REVIEW, measures_for
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import ALL, needs_class
from mol_core.measures.intervals import Interval
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.policies import Candidate, Candidates, Review
from mol_core.measures.quantity import QUARTERS, By, Quantity
from mol_core.measures.reliability import MOST_CONFUSED
from mol_core.problem.sought import classes_shown
from mol_core.record.joint_classes.calibration import score_note
from mol_core.record.record import Record


class RuleState(NamedTuple):
    """The numbers are those of the worst `group`. `left_out` rows have an empty cell."""

    rule: OneSided
    state: str
    group: str
    value: float
    low: float
    high: float
    cases: int
    left_out: int


def groups_note(table: MeasureTable) -> str:
    """What a rule's text does not say of its groups: where quarters lie, and who is in none."""
    if table.quantity.bins != QUARTERS:
        return table.left_out_note
    ranges = "; ".join(dict.fromkeys(group.label for group in table.groups))
    return f"The quarters of {table.quantity.by!r} are {ranges}. {table.left_out_note}".strip()


@dataclass(frozen=True, eq=False)
class Assessment:
    """`watched` steer nothing, and are reported too."""

    evaluator: Evaluator
    decision: Decision
    watched: tuple[Quantity, ...] = ()
    disclosure: Disclosure = EVERYTHING

    def for_sharing(self) -> "Assessment":
        """The same numbers, under names that may leave the study."""
        return replace(self, disclosure=ForSharing(self.record, self.named))

    @property
    def record(self) -> Record:
        return self.evaluator.record

    @property
    def id(self) -> str:
        return str(self.decision.id)

    @cached_property
    def candidate(self) -> Candidate:
        model, policy = Candidate.named(self.record, self.id)
        if isinstance(policy, Review):
            policy = replace(policy, label=self.decision.review_label)
        return Candidate(model, policy)

    @cached_property
    def alone(self) -> Candidates:
        return Candidates.of([self.candidate])

    def table(self, quantity: Quantity) -> MeasureTable:
        return self.evaluator.table(quantity, self.alone)

    def risks(self) -> pd.DataFrame:
        """By objective: `estimated`, `measured`, `low` and `high`."""
        model, kinds = self.candidate.model, ["estimated", "measured", "low", "high"]
        columns = [self.record.models.estimated[model], *self.evaluator.band([model])[:, 0]]
        return pd.DataFrame(np.transpose(columns), list(self.record.names), kinds)

    def slider_weights(self) -> np.ndarray:
        """(K,) those that were given, or else those under which the page shows this model."""
        record, decision, model = self.record, self.decision, self.candidate.model
        given = scalarizer_of(record, Decision(decision.weights, scale=decision.scale))
        if decision.weights or record.models.best(given) == model:
            return given.weights
        weights = record.models.weights[model] * record.scales.divisor(given.scale)
        return np.asarray(weights / weights.sum())

    @property
    def reported(self) -> list[Quantity]:
        """What it names besides its rules."""
        decision = self.decision
        money = Quantity("money", costs=decision.costs, of_class=decision.positive)
        return [*filter(None, [decision.best, money if decision.costs else None]), *self.watched]

    @property
    def named(self) -> list[Quantity]:
        return [*(rule.quantity for rule in self.decision.rules), *self.reported]

    @property
    def named_columns(self) -> list[str]:
        return list(dict.fromkeys(name for quantity in self.named for name in quantity.columns))

    @property
    def splits(self) -> list[By]:
        """Its columns, each with the bins that it is named with."""
        named = ([quantity.split, *map(By, dict(quantity.rows))] for quantity in self.named)
        return list(dict.fromkeys(filter(None, chain(*named))))

    def has_few_groups(self, split: By) -> bool:
        return not self.table(Quantity(RISK.key).grouped(split)).lumped

    @property
    def columns(self) -> list[By]:
        """Those by which measures are listed unasked."""
        return list(filter(self.has_few_groups, self.splits))

    def quantities(self, *, brief: bool = False) -> list[Quantity]:
        """The measures that suit the study, for the classes and costs that the decision names.

        If it names no class and none is sought, they are of both.
        """
        problem, count = self.record.problem, len(self.record.summary.classes)
        named = [replace(each.grouped(None), between=None, rows=()) for each in self.named]
        shown = [str(problem.classes[at]) for at in classes_shown(problem, self.decision.positive)]
        own = [quantity.of_class for quantity in named if quantity.of_class is not None]
        sought = [*shown, *own] if len(shown) == 1 else own or (shown if count == 2 else [])
        if 2 < count <= MOST_CONFUSED and not brief:
            sought = list(map(str, problem.classes))
        found = [
            Quantity(measure.key, of_class=of_class)
            for measure in measures_for(problem, brief=brief, reviews=self.decision.reviews)
            for of_class in (sought if needs_class(problem, measure) else [None])
            # Money needs costs, and a side's risk is its excess or its shortfall.
            if measure.prices is None and not (measure.key == RISK.key and problem.sided.all())
        ]
        money = (each for each in named if MEASURES[each.key].prices is not None)
        found += [each for each in money if each.of_class is not None or not count]
        return list(dict.fromkeys(found))

    def summary(self, quantity: Quantity, side: int | None = None) -> tuple[str, Interval, int]:
        """The column of a gap or a ratio, or else the worst group; its value, and its cases."""
        table = self.table(quantity)
        if quantity.between:
            return str(quantity.by), table.interval().at(0), table.cases.sum()
        worst = table.worst(table.ends.value, side)[0]
        return self.disclosure.names(table)[worst], table.ends.at(worst, 0), table.cases[worst, 0]

    @cached_property
    def rules(self) -> list[RuleState]:
        rules, found = self.decision.rules, []
        test = LearnThenTest.of(self.evaluator, self.decision, self.watched)
        for rule, state in zip(rules, test.states(self.alone)[:, 0].tolist(), strict=True):
            group, ends, cases = self.summary(rule.quantity, rule.side)
            shown, left_out = self.disclosure.rule(rule), self.table(rule.quantity).left_out
            found.append(RuleState(shown, state, group, *ends, cases, left_out))
        return found

    def standing(self) -> Iterator[str]:
        """A line per rule, and then one on any review."""
        for asked, found in zip(self.decision.rules, self.rules, strict=True):
            quantity, state = asked.quantity, found.state
            if state == CONFIDENT and self.decision.confidence:
                state += f" ({self.decision.confidence * 100:g}%)"
            where = "" if quantity.between or found.group == ALL else f" in {found.group!r}"
            yield (
                f"{found.rule}: {state}. It is {quantity.shown(found.value)}{where} (95% interval "
                f"{quantity.span(found.low, found.high, self.record.time)}; {found.cases:,} "
                f"cases). {groups_note(self.table(quantity))}"
            ).strip()
        if self.alone.reviews:
            share = (rate := Quantity(REVIEW_RATE.key)).shown(self.table(rate).values()[0])
            yield f"A person takes {share} of the cases. {UNDER_REVIEW}"

    @property
    def note(self) -> str | None:
        return score_note(self.record)

    @property
    def doubts(self) -> list[Message]:
        """Why no rule is vouched for, if none is."""
        return list(map(self.disclosure.warning, self.record.doubts))

    def unkept(self) -> Iterator[str]:
        """A warning for each rule that is not kept as it was asked for."""
        for rule, state, *_ in self.rules:
            if state == AS_MEASURED and self.decision.confidence is not None:
                yield f"The rule '{rule}' holds as measured only, and may well fail on new rows."
            elif state not in (CONFIDENT, AS_MEASURED):
                yield f"This model does not keep the rule '{rule}' ({state})."

    def warnings(self) -> Iterator[str]:
        """Every export asks for them. Without rules, they need none of the study's rows."""
        decision = self.decision
        yield from self.unkept()
        yield from beyond_the_labels(self.record, decision)
        for k, name in enumerate(self.record.names):
            limit = decision.limits.get(k)
            if limit is not None and (risk := self.risks()["measured"][name]) > limit:
                yield (
                    f"The limit of {limit:g} on {name!r} is on the estimated risk; the measured "
                    f"risk, {risk:.4g}, breaks it. A rule bounds what is measured."
                )
        if decision.rules and (classes := len(self.record.summary.classes)):
            balanced = self.table(Quantity("balanced_accuracy")).values()[0]
            if balanced < NEAR_CHANCE / classes:
                yield (
                    f"This model does little better than chance: its balanced accuracy is "
                    f"{balanced:.0%}. If no other keeps the rules, ease them or label more rows."
                )

    def notices(self) -> list[Message]:
        """All that there is to know about this model and its study, the gravest first."""
        said = [*map(caution, self.warnings()), *map(Message, filter(None, [self.note]))]
        said += map(self.disclosure.warning, self.record.warnings)
        return sorted(said, key=lambda message: SEVERITIES.index(message.severity))
