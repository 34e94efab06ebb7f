"""A measure on some rows, as an object and as one line of text. With bounds, that line is a rule.

    MEASURE[>=NUMBER][ and ][<=NUMBER] [of CLASS] [by COLUMN] [where COLUMN=VALUE|VALUE and ...]

A name that could be misread stands in double quotes, as in JSON.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mol_core.errors import InputError, listed
from mol_core.measures.definitions import MEASURES
from mol_core.measures.intervals import TOO_FEW, is_vague
from mol_core.problem.objectives import Value, name_of_column
from mol_core.problem.values import one_or_many

_QUOTED = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"'
_NAME = rf"{_QUOTED}|.+?"
_AMOUNT = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
BOUND = rf"\s*(>=|<=)\s*([-+]?{_AMOUNT})(?:\s*(%)|\s*/\s*({_AMOUNT}))?"
_MEASURE = re.compile(rf"(\w+?)(?:_(gap|ratio))?(?:\(\s*({_AMOUNT})\s*,\s*({_AMOUNT})\s*\))?")
_LINE = re.compile(
    rf"(?P<measure>\w+(?:\([^)]*\))?)(?P<bounds>(?:{BOUND}(?:\s+and{BOUND})?)?)"
    rf"(?:\s+of\s+(?P<of>{_NAME}))?(?:\s+by\s+(?P<by>{_NAME}))?(?:\s+where\s+(?P<where>.+))?"
)
_NEXT_CONDITION = rf"\s+and\s+(?=(?:{_QUOTED}|(?:(?!\sand\s)[^|=])+)\s*=)"
_CONDITION = re.compile(rf"({_NAME})\s*=\s*((?:{_QUOTED}|.)+?)(?:{_NEXT_CONDITION}|$)")
_NEEDS_QUOTES = re.compile(r'["|=\x00-\x1f]|\s(by|where|and)(\s|$)|^\s|\s$|^$')


@dataclass(frozen=True)
class Quantity:
    """One number, or one for each group of the column `by`.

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
        known = MEASURES.get(found[1]) if found else None
        if not found or not known or (found[3] and known.prices is None):
            raise InputError(
                f"There is no measure {measure!r}; use {', '.join(MEASURES)}, with _gap or _ratio "
                "to compare groups. Money takes its two costs, as in money(500,20)."
            )
        if not isinstance(by := name_of_column(by), str | None):
            raise InputError(f"Give `by` as one column's name, not {by!r}; make a rule for each.")
        if not isinstance(rows, Mapping | None):
            raise InputError("Give a rule's rows as column and value, such as {'site': 'north'}.")
        if known.signed and found[2] == "ratio":
            raise InputError(f"A {known.key} has a sign, so it has no ratio; use {known.key}_gap.")
        selected = ((str(name), tuple(one_or_many(each))) for name, each in (rows or {}).items())
        costs = (float(found[3]), float(found[4])) if found[3] else None
        return cls(known.key, found[2], costs, by, tuple(selected), of_class)

    @classmethod
    def parse(cls, text: Any) -> "Quantity":
        keywords, bounds = read_line(str(text), "accuracy")
        if bounds:
            raise InputError(f"{text!r} is a rule, where a measure is wanted; drop its bound.")
        return cls.of(**keywords)

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.by]), *dict(self.rows)]

    @property
    def percent(self) -> bool:
        return MEASURES[self.key].percent or self.between == "ratio"

    def text(self, bounds: str = "") -> str:
        text = f"{self.key}_{self.between}" if self.between else self.key
        text += f"({','.join(map(exactly, self.costs))}){bounds}" if self.costs else bounds
        for word, name in {"of": self.of_class, "by": self.by}.items():
            text += "" if name is None else f" {word} {_quoted(name)}"
        rows = (f"{_quoted(name)}={'|'.join(map(_quoted, values))}" for name, values in self.rows)
        return f"{text} where {' and '.join(rows)}" if self.rows else text

    def __str__(self) -> str:
        return self.text()

    def shown(self, value: float) -> str:
        """A value of it, for people."""
        if not np.isfinite(value):
            return "n/a"
        return f"{value:.1%}" if self.percent else f"{float(f'{value:.4g}'):,}".removesuffix(".0")

    def span(self, low: float, high: float) -> str:
        """An interval of it, for people."""
        measure = MEASURES[self.key]
        if measure.skewed and not self.between and is_vague(low, high, root=measure.root):
            return TOO_FEW
        return f"{self.shown(low)} to {self.shown(high)}"


def read_line(text: str, example: str) -> tuple[dict[str, Any], str]:
    """The keywords of a `Quantity` or a `Rule`, and the text of any bounds."""
    if not (line := _LINE.fullmatch(text.strip())):
        examples = listed([example, f"{example} by sex", f"{example} where site=north"])
        raise InputError(
            f"Cannot read {text!r}; write it as in {examples}, with >= or <= in a rule."
        )
    rows, rest = {}, line["where"] or ""
    while rest:
        if not (found := _CONDITION.match(rest)):
            raise InputError(f"Cannot read 'where {line['where']}'; write where COLUMN=VALUE.")
        values = re.findall(rf"\s*({_QUOTED}|[^|]+)", found[2])
        rows[_unquoted(found[1])], rest = list(map(_unquoted, values)), rest[found.end() :]
    by, of_class = (name and _unquoted(name) for name in (line["by"], line["of"]))
    keywords = {"measure": line["measure"], "by": by, "rows": rows or None, "of_class": of_class}
    return keywords, line["bounds"]


def _unquoted(name: str) -> str:
    return json.loads(name, strict=False) if re.fullmatch(_QUOTED, name) else name.strip()


def _quoted(name: object) -> str:
    text = str(name)
    return json.dumps(text, ensure_ascii=False) if _NEEDS_QUOTES.search(text) else text


def exactly(value: float) -> str:
    """A number as Python and JavaScript both read it back."""
    return json.dumps(float(value)).removesuffix(".0")
