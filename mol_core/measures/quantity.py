"""A measure on some rows, as an object and as one line of text. With bounds, that line is a rule.

    MEASURE[>=NUMBER][ and ][<=NUMBER] [of CLASS] [by BY] [where COLUMN=VALUE|VALUE and ...]
    BY: COLUMN [in quarters | cut EDGE,EDGE,...]

A name that could be misread stands in double quotes, as in JSON.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mol_core.errors import InputError, listed
from mol_core.measures.definitions import MEASURES, REVIEW_RATE
from mol_core.measures.intervals import TOO_FEW, is_vague
from mol_core.problem.objectives import Value, name_of_column
from mol_core.problem.values import one_or_many

_QUOTED = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"'
_NAME = rf"{_QUOTED}|.+?"
_AMOUNT = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
BOUND = rf"\s*(>=|<=)\s*([-+]?{_AMOUNT})(?:\s*(%)|\s*/\s*({_AMOUNT}))?"
_MEASURE = re.compile(
    rf"(\w+?)(?:_(gap|ratio))?(?:\(((?:\s*{_AMOUNT}\s*,){{1,2}}\s*{_AMOUNT}\s*)\))?"
)
QUARTERS, CUT = "in quarters", "cut "
# A number, a date or a time of day.
_EDGE = r"[-+.]*\d[-+.:/\dTeE]*(?: \d+:[\d:]+)?"
_BINS = rf"in\s+quarters|cut\s+{_EDGE}(?:\s*,\s*{_EDGE})*"
_BINNED = re.compile(rf"({_NAME})\s+({_BINS})")
_LINE = re.compile(
    rf"(?P<measure>\w+(?:\([^)]*\))?)(?P<bounds>(?:{BOUND}(?:\s+and{BOUND})?)?)"
    rf"(?:\s+of\s+(?P<of>{_NAME}))?(?:\s+by\s+(?P<by>(?:{_NAME})(?:\s+(?:{_BINS}))?))?"
    r"(?:\s+where\s+(?P<where>.+))?"
)
_NEXT_CONDITION = rf"\s+and\s+(?=(?:{_QUOTED}|(?:(?!\sand\s)[^|=])+)\s*=)"
_CONDITION = re.compile(rf"({_NAME})\s*=\s*((?:{_QUOTED}|.)+?)(?:{_NEXT_CONDITION}|$)")
_NEEDS_QUOTES = re.compile(r'["|=\x00-\x1f]|\s(by|where|and)(\s|$)|^\s|\s$|^$')


class By(NamedTuple):
    """A column to group by. `bins` is `QUARTERS`, or `CUT` and its edges, or empty."""

    column: str
    bins: str = ""

    @classmethod
    def read(cls, text: str) -> "By":
        """A name needs quotes here only if it ends as bins do."""
        if found := _BINNED.fullmatch(text):
            return cls(_unquoted(found[1]), re.sub(" ?, ?", ",", " ".join(found[2].split())))
        quoted = re.fullmatch(_QUOTED, text) and _BINNED.fullmatch(_unquoted(text))
        return cls(_unquoted(text) if quoted else text)

    def __str__(self) -> str:
        misread = _BINNED.fullmatch(self.column)
        name = json.dumps(self.column, ensure_ascii=False) if misread else _quoted(self.column)
        return f"{name} {self.bins}" if self.bins else name

    @property
    def title(self) -> str:
        """For people, with no quotes."""
        return f"{self.column} {self.bins}" if self.bins else self.column


@dataclass(frozen=True)
class Quantity:
    """One number, or one for each group of the column `by`, or of its `bins`.

    key: one of `MEASURES`. between: "gap" or "ratio".
    costs: of a missed case, a false alarm and perhaps a review; or of a unit too low and too high.
    """

    key: str
    between: str | None = None
    costs: tuple[float, ...] | None = None
    by: str | None = None
    rows: tuple[tuple[str, tuple[Value, ...]], ...] = ()
    of_class: Value | None = None
    bins: str = ""

    @classmethod
    def of(cls, measure: Any, by: Any = None, rows: Any = None, of_class: Any = None) -> "Quantity":
        found = _MEASURE.fullmatch(str(measure).strip().lower())
        known = MEASURES.get(found[1]) if found else None
        if not found or not known or (found[3] and known.prices is None):
            raise InputError(
                f"There is no measure {measure!r}; use {', '.join(MEASURES)}, with _gap or _ratio "
                "to compare groups. Money takes two or three costs, as in money(500,20)."
            )
        if not isinstance(by := name_of_column(by), str | None):
            raise InputError(f"Give `by` as one column's name, not {by!r}; make a rule for each.")
        if not isinstance(rows, Mapping | None):
            raise InputError("Give a rule's rows as column and value, such as {'site': 'north'}.")
        if known.signed and found[2] == "ratio":
            raise InputError(f"A {known.key} has a sign, so it has no ratio; use {known.key}_gap.")
        selected = ((str(name), tuple(one_or_many(each))) for name, each in (rows or {}).items())
        costs = tuple(map(float, found[3].split(","))) if found[3] else None
        whole = cls(known.key, found[2], costs, None, tuple(selected), of_class)
        return whole.grouped(None if by is None else By.read(by))

    @classmethod
    def parse(cls, text: Any) -> "Quantity":
        keywords, bounds = read_line(str(text), "accuracy")
        if bounds:
            raise InputError(f"{text!r} is a rule, where a measure is wanted; drop its bound.")
        return cls.of(**keywords)

    @property
    def split(self) -> By | None:
        return None if self.by is None else By(self.by, self.bins)

    def grouped(self, split: By | None) -> "Quantity":
        """The same measure of other groups, or of none."""
        return replace(self, by=split and split.column, bins=split.bins if split else "")

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.by]), *dict(self.rows)]

    @property
    def reviews(self) -> bool:
        """Whether naming it lets a policy hand cases over."""
        return self.key == REVIEW_RATE.key or len(self.costs or ()) > 2

    @property
    def percent(self) -> bool:
        return MEASURES[self.key].percent or self.between == "ratio"

    def text(self, bounds: str = "") -> str:
        text = f"{self.key}_{self.between}" if self.between else self.key
        text += f"({','.join(map(exactly, self.costs))}){bounds}" if self.costs else bounds
        text += "" if self.of_class is None else f" of {_quoted(self.of_class)}"
        text += f" by {self.split}" if self.split else ""
        rows = (f"{_quoted(name)}={'|'.join(map(_quoted, values))}" for name, values in self.rows)
        return f"{text} where {' and '.join(rows)}" if self.rows else text

    def __str__(self) -> str:
        return self.text()

    def shown(self, value: float) -> str:
        """A value of it, for people."""
        if not np.isfinite(value):
            return "n/a"
        return f"{value:.1%}" if self.percent else f"{float(f'{value:.4g}'):,}".removesuffix(".0")

    def span(self, low: float, high: float, time: str | None = None) -> str:
        """An interval of it, for people. `time` is the study's."""
        measure = MEASURES[self.key]
        if measure.skewed and not self.between and is_vague(low, high, measure.root, time):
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
    by, of_class = line["by"], line["of"] and _unquoted(line["of"])
    if by and By.read(by) == By(by):
        by = _unquoted(by)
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
