"""What a text about a study may say of its cells: everything, or what is listed for sharing."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import PureWindowsPath

import pandas as pd

from mol_core.deciding.decision import Decision
from mol_core.deciding.rules import OneSided
from mol_core.errors import Message, parts_of
from mol_core.measures.groups import OTHERS, group_columns
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.quantity import Quantity
from mol_core.problem.recipe import SHEETS, TABLES
from mol_core.problem.values import cell_among, one_or_many
from mol_core.record.record import Record
from mol_core.tables.cells.arrow_types import MISSING_SPELLINGS, PLACEHOLDERS
from mol_core.tables.repeats import QUOTED

# A warning quotes any cell that it names, but for a number that may be a date.
NAMED = re.compile(rf"{QUOTED.pattern}|(?<=Read )\d[\d.e+]*(?= in the column )")
OMITTED = "[…]"
NUMBERED = re.compile(r"\(rare \d+\)$")


class Disclosure:
    """Says everything, to those who have the study."""

    def covers(self, column: str) -> bool:
        """Whether any cell of the column may be named."""
        return True

    def cell(self, column: str, value: object) -> str:
        """The value, or what stands for it."""
        return str(value)

    def warning(self, warning: Message) -> Message:
        return warning

    def quantity(self, quantity: Quantity) -> Quantity:
        """To be shown, and not to be measured. So is a `rule`."""
        return quantity

    def rule(self, rule: OneSided) -> OneSided:
        return rule.on(self.quantity(rule.quantity))

    def decision(self, decision: Decision) -> Decision:
        best = decision.best and self.quantity(decision.best)
        return replace(decision, best=best, rules=tuple(map(self.rule, decision.rules)))

    def hides(self, quantity: Quantity) -> bool:
        """Whether it selects rows by a cell that is not named."""
        return any(self.cell(name, v) != str(v) for name, values in quantity.rows for v in values)

    def names(self, table: MeasureTable) -> list[str]:
        """Of its groups."""
        by = table.quantity.by or ""
        if table.plan.ranges and self.covers(by):
            # They are numbers or dates, even where an ignored column keeps them as text.
            return [group.name for group in table.groups]
        return [group.prefix + self.cell(by, group.label) for group in table.groups]


EVERYTHING = Disclosure()


class ForSharing(Disclosure):
    """Says only what is on this list:

    - the names of columns, objectives, classes and tables, and the values that define objectives;
    - of the columns that the model or the `quantities` use: numbers, dates, and the text that
      enough cases share.
    """

    def __init__(self, record: Record, quantities: Iterable[Quantity] = ()) -> None:
        self._record, self._problem = record, record.problem
        asked = [name for quantity in quantities for name in quantity.columns]
        used = (*record.encoder.names, *self._problem.targets, *group_columns(self._problem))
        self._columns = {*used, *asked} & self._problem.columns.keys()
        self._texts, self._others = cache(self._listed_texts), cache(self._other_texts)

    def covers(self, column: str) -> bool:
        return column in self._columns

    def texts(self, column: str) -> set[str]:
        """All that it may name in a column of text."""
        return self._texts(column) if self.covers(column) else set()

    def _listed_texts(self, name: str) -> set[str]:
        problem, column = self._problem, self._problem.columns[name]
        selections = ((objective.rows or {}).get(name, ()) for objective in problem.objectives)
        cells = problem.table[name].dropna().unique()
        selected = (cell_among(v, cells, column) for each in selections for v in one_or_many(each))
        return {*problem.shared(name), *selected, OTHERS}

    def _other_texts(self, name: str) -> pd.Index:
        cells = self._problem.table[name].dropna().drop_duplicates()
        return pd.Index(cells[~cells.isin(self._texts(name))])

    def _number(self, column: str, value: object) -> int:
        """From 1 for text that is not on the list, and else 0."""
        # The objectives count as a column, which the table does not have.
        known = self._problem.columns.get(column)
        if known is None or known.kind != "text":
            return 0
        if cell_among(value, self._texts(column), known) in self._texts(column):
            return 0
        others = self._others(column)
        text = cell_among(value, others, known)
        return 1 + (others.get_loc(text) if text in others else len(others))

    def cell(self, column: str, value: object) -> str:
        if column in self._problem.columns and not self.covers(column):
            return OMITTED
        number = self._number(column, value)
        return f"(rare {number})" if number else str(value)

    def quantity(self, quantity: Quantity) -> Quantity:
        """Rare cells come last, as they do among groups: their place in the alphabet would tell."""
        rows = []
        for name, values in quantity.rows:
            ordered = sorted(values, key=partial(self._number, name))
            rows.append((name, tuple(self.cell(name, value) for value in ordered)))
        return replace(quantity, rows=tuple(rows))

    @cached_property
    def _quotable(self) -> set[str]:
        problem, recipe = self._problem, self._record.summary.recipe
        found = {*problem.columns, *problem.names, *map(str, problem.classes)}
        # The group of an objective such as GROUP/CLASS.
        found |= {name.rpartition("/")[0] for name in problem.names}
        found |= {PureWindowsPath(recipe[key]).name for key in (*TABLES, *SHEETS) if key in recipe}
        columns = (problem.columns[name] for name in self._columns)
        each = (self._texts(c.name) for c in columns if c.categorical)
        return found.union(MISSING_SPELLINGS, PLACEHOLDERS, *each)

    def warning(self, warning: Message) -> Message:
        """A study stores its warnings as text, so each thing that one quotes is looked up."""

        def listed(found: re.Match[str]) -> str:
            with suppress(SyntaxError, ValueError):
                if ast.literal_eval(found[0]) in self._quotable:
                    return found[0]
            return OMITTED

        parts = (NAMED.sub(listed, p) if isinstance(p, str) else p for p in parts_of(warning))
        return Message(*parts, severity=warning.severity)
