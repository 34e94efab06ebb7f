"""A rule and the quantity that it bounds, as objects and as one line of text.

    MEASURE[>=NUMBER][ and ][<=NUMBER] [of CLASS] [by COLUMN] [where COLUMN=VALUE|VALUE and ...]

A name that could be misread stands in double quotes, as in JSON.
"""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any

from mol_core.errors import InputError, listed
from mol_core.problem.objectives import Value, name_of_column
from mol_core.problem.values import one_or_many

OF_CLASSES = ("accuracy", "balanced_accuracy", "error_rate")
OF_A_CLASS = ("recall", "precision", "f1", "false_alarm_rate", "selection_rate", "auc", "money")
OF_NUMBERS = ("rmse", "mae", "bias")
OF_SIDES = ("coverage", "excess", "shortfall", "money")
MEASURES = tuple(dict.fromkeys((*OF_CLASSES, *OF_A_CLASS, *OF_NUMBERS, *OF_SIDES, "risk")))
SHARES = {*OF_CLASSES, *OF_A_CLASS, "coverage"} - {"money"}

_QUOTED = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"'
_NAME = rf"{_QUOTED}|.+?"
_AMOUNT = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_BOUND = rf"\s*(>=|<=)\s*([-+]?{_AMOUNT})(?:\s*(%)|\s*/\s*({_AMOUNT}))?"
_MEASURE = re.compile(rf"(\w+?)(?:_(gap|ratio))?(?:\(\s*({_AMOUNT})\s*,\s*({_AMOUNT})\s*\))?")
_LINE = re.compile(
    rf"(?P<measure>\w+(?:\([^)]*\))?)(?P<bounds>(?:{_BOUND}(?:\s+and{_BOUND})?)?)"
    rf"(?:\s+of\s+(?P<of>{_NAME}))?(?:\s+by\s+(?P<by>{_NAME}))?(?:\s+where\s+(?P<where>.+))?"
)
_NEXT_CONDITION = rf"\s+and\s+(?=(?:{_QUOTED}|(?:(?!\sand\s)[^|=])+)\s*=)"
_CONDITION = re.compile(rf"({_NAME})\s*=\s*((?:{_QUOTED}|.)+?)(?:{_NEXT_CONDITION}|$)")
_NEEDS_QUOTES = re.compile(r'["|=\x00-\x1f]|\s(by|where|and)(\s|$)|^\s|\s$|^$')


@dataclass(frozen=True)
class Quantity:
    """A measure on some rows: one number, or one for each group of the column `by`.

    key: one of `MEASURES`. between: "gap" or "ratio".
    costs: of a missed case and a false alarm, or of a unit too low and a unit too high.
    """

    key: str
    between: str | None = None
    costs: tuple[float, float] | None = None
    by: str | None = None
    rows: tuple[tuple[str, tuple[Value, ...]], ...] = ()
    of_class: Value | None = None

    @classmethod
    def of(cls, measure: Any, by: Any = None, rows: Any = None, of_class: Any = None) -> "Quantity":
        found = _MEASURE.fullmatch(str(measure).strip().lower())
        if not found or found[1] not in MEASURES or (found[3] and found[1] != "money"):
            raise InputError(
                f"There is no measure {measure!r}; use {', '.join(MEASURES)}, with _gap or _ratio "
                "to compare groups. Money takes its two costs, as in money(500,20)."
            )
        if not isinstance(by := name_of_column(by), str | None):
            raise InputError(f"Give `by` as one column's name, not {by!r}; make a rule for each.")
        if not isinstance(rows, Mapping | None):
            raise InputError("Give a rule's rows as column and value, such as {'site': 'north'}.")
        if found[1] == "bias" and found[2] == "ratio":
            raise InputError("A bias has a sign, so it has no ratio; use bias_gap.")
        selected = tuple((str(k), tuple(one_or_many(it))) for k, it in (rows or {}).items())
        costs = (float(found[3]), float(found[4])) if found[3] else None
        return cls(found[1], found[2], costs, by, selected, of_class)

    @classmethod
    def parse(cls, text: Any) -> "Quantity":
        line = _line(str(text), "accuracy")
        if line["bounds"]:
            raise InputError(f"{text!r} is a rule, where a measure is wanted; drop its bound.")
        return cls.of(line["measure"], **_scope(line))

    @property
    def measure(self) -> str:
        costs = f"({','.join(map(_number, self.costs))})" if self.costs else ""
        return self.key + (f"_{self.between}" if self.between else "") + costs

    @property
    def percent(self) -> bool:
        return self.key in SHARES or self.between == "ratio"

    @property
    def scope(self) -> str:
        rows = (f"{_quoted(name)}={'|'.join(map(_quoted, values))}" for name, values in self.rows)
        clauses = {"of": self.of_class, "by": self.by}
        text = "".join(f" {word} {_quoted(it)}" for word, it in clauses.items() if it is not None)
        return text + (f" where {' and '.join(rows)}" if self.rows else "")

    def __str__(self) -> str:
        return self.measure + self.scope


@dataclass(frozen=True)
class Rule:
    """A bound on a measure that the chosen model must keep.

    measure: accuracy, balanced_accuracy, error_rate, recall, precision, f1, false_alarm_rate,
        selection_rate, auc, money(MISSED,ALARM); rmse, mae, bias, coverage, excess, shortfall,
        money(TOO_LOW,TOO_HIGH); or risk. With `by`, MEASURE_gap is the highest group minus the
        lowest, and MEASURE_ratio the lowest over the highest.
    by: a column, in each of whose groups the rule must hold; or "objective".
    rows: column -> a value or a list of values, as on an `Objective`; "objective" counts as one.
    of_class: the class that is sought. Default: the second of two.
    """

    measure: str
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    by: str | None = None
    rows: Mapping[str, Any] | None = None
    of_class: Value | None = None

    def __post_init__(self) -> None:
        quantity, least, most = quantity_of(self), self.at_least, self.at_most
        given = [it for it in (least, most) if it is not None]
        if not given or not all(isinstance(it, Real) and math.isfinite(it) for it in given):
            self._refuse(f"needs a number as its bound, as in {self.measure}>=0.9")
        if quantity.percent and not all(0 <= it <= 1 for it in given):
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
        quantity, ends = quantity_of(self), {">=": self.at_least, "<=": self.at_most}
        bounds = (sign + _number(it) for sign, it in ends.items() if it is not None)
        return quantity.measure + " and ".join(bounds) + quantity.scope


def quantity_of(rule: Rule) -> Quantity:
    return Quantity.of(rule.measure, rule.by, rule.rows, rule.of_class)


def rule_from(rule: Any) -> Rule:
    """A rule, or its text."""
    if isinstance(rule, Rule):
        return rule
    line, bounds = _line(str(rule), "recall>=0.9"), dict[str, Any]()
    for sign, amount, percent, out_of in re.findall(_BOUND, line["bounds"]):
        divisor = 100 if percent else float(out_of or 1)
        # Rounded, so that 57% is 0.57 when it is written back.
        bound = float(f"{float(amount) / divisor:.15g}") if divisor else math.nan
        if (key := "at_least" if sign == ">=" else "at_most") in bounds:
            raise InputError(f"{rule!r} has two bounds on one side; keep the stricter.")
        bounds[key] = bound
    return Rule(line["measure"], **bounds, **_scope(line))


def one_sided(rule: Rule) -> list[Rule]:
    if rule.at_least is None or rule.at_most is None:
        return [rule]
    return [replace(rule, at_most=None), replace(rule, at_least=None)]


def bound_of(rule: Rule) -> tuple[int, float]:
    """Of a one-sided rule: 1 for "at least" or -1 for "at most", and the bound."""
    return (-1, float(rule.at_most or 0)) if rule.at_least is None else (1, float(rule.at_least))


def with_bound(rule: Rule, bound: float) -> Rule:
    return replace(rule, at_most=bound) if rule.at_least is None else replace(rule, at_least=bound)


def _line(text: str, example: str) -> re.Match[str]:
    if found := _LINE.fullmatch(text.strip()):
        return found
    examples = listed([example, f"{example} by sex", f"{example} where site=north"])
    raise InputError(f"Cannot read {text!r}; write it as in {examples}, with >= or <= in a rule.")


def _scope(line: re.Match[str]) -> dict[str, Any]:
    rows, rest = {}, line["where"] or ""
    while rest:
        if not (found := _CONDITION.match(rest)):
            raise InputError(f"Cannot read 'where {line['where']}'; write where COLUMN=VALUE.")
        values = re.findall(rf"\s*({_QUOTED}|[^|]+)", found[2])
        rows[_unquoted(found[1])], rest = list(map(_unquoted, values)), rest[found.end() :]
    names = {"by": line["by"], "of_class": line["of"]}
    return {key: name and _unquoted(name) for key, name in names.items()} | {"rows": rows or None}


def _unquoted(name: str) -> str:
    return json.loads(name, strict=False) if re.fullmatch(_QUOTED, name) else name.strip()


def _quoted(name: object) -> str:
    text = str(name)
    return json.dumps(text, ensure_ascii=False) if _NEEDS_QUOTES.search(text) else text


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
