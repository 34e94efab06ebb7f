"""A rule: a bound on a quantity. `measures/quantity.py` has the form of its text."""

import math
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any

from mol_core.errors import InputError
from mol_core.measures.quantity import BOUND, Quantity, exactly, read_line
from mol_core.problem.objectives import Value


@dataclass(frozen=True)
class Rule:
    """A bound on a measure that the chosen model must keep. Its `str` is the text that means it.

    Parameters
    ----------
    measure : str
        Of classes: accuracy, balanced_accuracy, error_rate, recall, precision, f1,
        false_alarm_rate, selection_rate, auc, review_rate, or money(MISSED,ALARM) with perhaps a
        third cost for a review. Of a number: rmse, mae, bias, coverage, excess, shortfall or
        money(TOO_LOW,TOO_HIGH). Of either: risk. With `by`, MEASURE_gap is the highest group minus
        the lowest, and MEASURE_ratio the lowest over the highest.
    at_least, at_most : float
        The bounds; give one or both. A share is from 0 to 1.
    by : str, optional
        A column, in each of whose groups the rule must hold; or "objective". Numbers and dates take
        bins, as in "age in quarters" or "age cut 25,60".
    rows : dict, optional
        Column to a value or a list of values, as on an `Objective`; "objective" counts as one.
    of_class : optional
        The class that is sought. Default: `positive`, of the decision or else of the study.

    Examples
    --------
    >>> print(Rule("recall", at_least=0.9, by="clinic"))
    recall>=0.9 by clinic
    """

    measure: str
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    by: str | None = None
    rows: Mapping[str, Any] | None = None
    of_class: Value | None = None

    def __post_init__(self) -> None:
        quantity, least, most = _quantity(self), self.at_least, self.at_most
        given = [end for end in (least, most) if end is not None]
        if not given or not all(isinstance(end, Real) and math.isfinite(end) for end in given):
            self._refuse(f"needs a number as its bound, as in {self.measure}>=0.9")
        if quantity.percent and not all(0 <= end <= 1 for end in given):
            self._refuse("takes a share from 0 to 1; write 0.9, or in text 90% or 180/200")
        if least is not None and most is not None and least > most:
            self._refuse(f"cannot be at least {least:g} and at most {most:g}; swap them")
        if quantity.between and quantity.by is None:
            self._refuse("compares groups; say which, as in 'by sex'")
        if {"gap": least, "ratio": most}.get(quantity.between or "") is not None:
            self._refuse("can only ask for less disparity: a gap at most, or a ratio at least")

    def _refuse(self, why: str) -> None:
        raise InputError(f"A rule on {self.measure} {why}.")

    def __str__(self) -> str:
        ends = {">=": self.at_least, "<=": self.at_most}
        bounds = (sign + exactly(end) for sign, end in ends.items() if end is not None)
        return _quantity(self).text(" and ".join(bounds))


def _quantity(rule: Rule) -> Quantity:
    return Quantity.of(rule.measure, rule.by, rule.rows, rule.of_class)


@dataclass(frozen=True)
class OneSided:
    """A rule as it is tested. `side` is 1 for "at least", and -1 for "at most"."""

    quantity: Quantity
    side: int
    bound: float

    def __str__(self) -> str:
        return self.quantity.text((">=" if self.side > 0 else "<=") + exactly(self.bound))

    def on(self, quantity: Quantity) -> "OneSided":
        return replace(self, quantity=quantity)


def one_sided(rule: Any) -> list[OneSided]:
    """From a rule or its text. Names become text, so that both give the same."""
    rule = rule_from(str(rule))
    ends = {1: rule.at_least, -1: rule.at_most}
    return [OneSided(_quantity(rule), side, end) for side, end in ends.items() if end is not None]


def rule_from(text: str) -> Rule:
    keywords, bounds = read_line(text, "recall>=0.9")
    for sign, amount, percent, out_of in re.findall(BOUND, bounds):
        if (key := "at_least" if sign == ">=" else "at_most") in keywords:
            raise InputError(f"{text!r} has two bounds on one side; keep the stricter.")
        keywords[key] = float(amount)
        if percent or out_of:
            divisor = float(out_of or 100)
            # Rounded, so that 57% is 0.57 when it is written back.
            keywords[key] = float(f"{float(amount) / divisor:.15g}") if divisor else math.nan
    return Rule(**keywords)
