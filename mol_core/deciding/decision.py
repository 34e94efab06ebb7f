"""A decision as one record: what was asked, and what answered it. `spellings.py` writes it out."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mol_core.deciding.rules import OneSided, one_sided
from mol_core.errors import InputError, Option, listed
from mol_core.front.scalarizers import RULES, SCALES, Scale
from mol_core.measures.definitions import MEASURES, RISK, measure_of
from mol_core.measures.groups import spelled_out
from mol_core.measures.policies import PLAIN, REVIEW_LABEL, Candidate, Policy, Review
from mol_core.measures.quantity import Quantity, exactly
from mol_core.problem.sought import sought_class, which_class
from mol_core.problem.values import one_or_many
from mol_core.record.record import Record

CONFIDENCE = 0.9


class Lock(NamedTuple):
    """A range for one axis of what the Explore page draws in a measure. A "brush" is one too."""

    measure: str
    axis: int
    low: float
    high: float
    kind: str = "lock"

    @classmethod
    def parse(cls, text: object) -> "Lock":
        try:
            measure, axis, low, high, kind = str(text).split(",")
            return cls(measure, int(axis), float(low), float(high), kind)
        except ValueError:
            raise InputError(f"Cannot read the lock {text!r}; copy it whole, or drop it.") from None

    @classmethod
    def limit(cls, objective: int, highest: float) -> "Lock":
        return cls(RISK.key, objective, -np.inf, highest)

    @property
    def is_limit(self) -> bool:
        """Whether it caps an objective's estimated risk."""
        return self == Lock.limit(self.axis, self.high)

    def __str__(self) -> str:
        return f"{self.measure},{self.axis},{exactly(self.low)},{exactly(self.high)},{self.kind}"


@dataclass(frozen=True)
class Decision:
    """Under `rules` and `locks`, the `best` of a measure or the optimum of (K,) `weights`.

    A model that was named outright has neither. `costs` price the money that is reported, and
    `positive` is the class that is sought. The answer is a `model`'s id and its `policy`.
    """

    weights: tuple[float, ...] | None = None
    best: Quantity | None = None
    scalarizer: Any = "sum"
    scale: Scale | None = None
    locks: frozenset[Lock] = frozenset()
    costs: tuple[float, ...] | None = None
    rules: tuple[OneSided, ...] = ()
    confidence: float | None = CONFIDENCE
    positive: str | None = None
    model: str | None = None
    policy: Policy = PLAIN
    review_label: str = REVIEW_LABEL

    @classmethod
    def of(
        cls,
        record: Record,
        id: str | None = None,
        *,
        weights: Any = None,
        best: Any = None,
        scalarizer: Any = "sum",
        scale: Any = None,
        limits: Any = None,
        locks: Iterable[object] = (),
        costs: Any = None,
        rules: Any = (),
        confidence: Any = CONFIDENCE,
        positive: Any = None,
        review_label: Any = REVIEW_LABEL,
    ) -> "Decision":
        """From the keywords of `Study.pick` and `Study.choice`. Text may stand for numbers."""
        if not callable(scalarizer) and scalarizer not in RULES:
            raise InputError(
                f"Unknown scalarizer {scalarizer!r}; use 'sum', 'max' or a function of the risks."
            )
        if scale not in (None, *SCALES):
            raise InputError(f"Unknown scale {scale!r}; use one of {listed(SCALES)}.")
        if weights is not None and (best is not None or callable(scalarizer)):
            other = "A function" if best is None else Option("best")
            raise InputError(f"{other} takes the place of the weights; give one of them.")
        held = set(map(Lock.parse, locks))
        if limits is not None:
            held |= {Lock.limit(*each) for each in _by_name(record, limits, "limit").items()}
        given = () if rules is None else one_or_many(rules)
        tested = [side for rule in given for side in one_sided(rule)]
        decision = cls(
            None if weights is None else _weights(record, weights),
            None if best is None else _best(best, tested),
            scalarizer,
            scale,
            frozenset(held),
            None if costs is None else _costs(costs),
            tuple(dict.fromkeys(tested)),
            _confidence(confidence),
            review_label=_word(review_label),
        )
        decision = decision._spelled_out(record, positive)
        return decision if id is None else decision.answered(record, Candidate.named(record, id))

    def _spelled_out(self, record: Record, positive: Any) -> "Decision":
        """With each class and each automatic cut named, so that it means the same anywhere."""
        locked = any(MEASURES.get(lock.measure, RISK).of_a_class for lock in self.locks)
        if not (self.rules or self.best or self.costs or locked) and positive is None:
            # It then needs none of the study's rows.
            return self
        problem = record.problem
        sought = sought_class(problem, positive)
        if self.costs:
            measure_of(problem, "money", self.costs)
        if self.costs and problem.classes and sought is None:
            raise which_class(problem, None)
        named = positive is not None or self.costs or locked
        rules = (rule.on(spelled_out(problem, rule.quantity, positive)) for rule in self.rules)
        return replace(
            self,
            rules=tuple(dict.fromkeys(rules)),
            best=self.best and spelled_out(problem, self.best, positive),
            positive=str(problem.classes[sought]) if named and sought is not None else None,
        )

    def answered(self, record: Record, answer: Candidate) -> "Decision":
        return replace(self, model=record.models.ids[answer.model], policy=answer.policy)

    @property
    def asks_for_review(self) -> bool:
        named = (*(rule.quantity for rule in self.rules), *filter(None, [self.best]))
        return any(quantity.reviews for quantity in named) or len(self.costs or ()) > 2

    @property
    def reviews(self) -> bool:
        """Whether its policy may hand cases over."""
        return self.asks_for_review or isinstance(self.policy, Review)

    @property
    def id(self) -> str | None:
        return self.model and self.model + self.policy.suffix

    @property
    def limits(self) -> dict[int, float]:
        """By objective, the cap on its estimated risk."""
        return {lock.axis: lock.high for lock in sorted(self.locks, reverse=True) if lock.is_limit}


def _by_name(record: Record, given: Any, what: str) -> dict[int, float]:
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(f"Give each {what} by name, such as {{{record.names[0]!r}: 0.5}}.")
    for name, value in given.items():
        if str(name) not in record.names:
            raise InputError(
                f"There is a {what} for {str(name)!r}, which is not an objective; use "
                f"{listed(record.names)}."
            )
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise InputError(f"The {what} of {str(name)!r} is {value!r}; give a finite number.")
    return {record.names.index(str(name)): float(value) for name, value in given.items()}


def _weights(record: Record, given: Any) -> tuple[float, ...]:
    named = _by_name(record, given, "weight")
    weights = tuple(named.get(k, 0.0) for k in range(len(record.names)))
    if min(weights) < 0 or not any(weights):
        cause = "A weight is negative" if min(weights) < 0 else "All weights are zero"
        raise InputError(f"{cause}; give weights of 0 or more, and at least one above 0.")
    return weights


def _best(given: Any, rules: list[OneSided]) -> Quantity:
    """A gap or a ratio may leave its column to the rules."""
    best = Quantity.parse(given)
    if not best.between or best.by is not None:
        return best
    if len(columns := {rule.quantity.split for rule in rules} - {None}) != 1:
        raise InputError(f"{best} compares groups; say which, as in '{best} by sex'.")
    return best.grouped(columns.pop())


def _costs(given: Any) -> tuple[float, ...]:
    with suppress(TypeError, ValueError):
        costs = tuple(map(float, given.split(",") if isinstance(given, str) else given))
        if len(costs) in (2, 3) and all(0 <= cost < np.inf for cost in costs):
            return costs
    raise InputError(
        f"The costs are {given!r}; give two numbers of 0 or more, such as 5,1, and perhaps a third "
        "for a review."
    )


def _word(given: Any) -> str:
    if not (word := str(given).strip()) or not word.isprintable():
        raise InputError(f"{Option('review_label')} cannot be {given!r}; give a word or a few.")
    return word


def _confidence(given: Any) -> float | None:
    if str(given).lower() == "none":
        return None
    with suppress(TypeError, ValueError):
        if 0.5 < float(given) < 1:
            return float(given)
    raise InputError(
        f"The confidence is {given!r}; give a share above 0.5 and below 1, or "
        f"{Option('confidence', 'none')} to go by the measured values."
    )
