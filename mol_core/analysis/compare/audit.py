"""How each model treats the groups of any column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from mol_core.analysis.compare.comparison import Comparison
from mol_core.measures.definitions import RISK, Measure, measures_for
from mol_core.measures.groups import EMPTY, by_of, spelled_out
from mol_core.measures.intervals import Interval
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.quantity import By, Quantity
from mol_core.problem.objectives import Value


@dataclass(frozen=True, eq=False)
class Audit:
    """The part of a table that is about one target, with this class sought."""

    table: MeasureTable
    target: str
    sought: Value | None

    @cached_property
    def groups(self) -> np.ndarray:
        """Their indices in the table."""
        objectives = self.table.rows.problem.objectives
        targets = [objectives[group.objectives[0]].target for group in self.table.groups]
        return np.flatnonzero([target == self.target for target in targets])

    @cached_property
    def disparities(self) -> dict[str, Interval]:
        return self.table.disparities(self.groups)


def audit_measures(comparison: Comparison) -> list[Measure]:
    """Objectives may differ in their loss, so a group has no one risk."""
    brief = measures_for(
        comparison.record.problem, brief=True, reviews=comparison.candidates.reviews
    )
    return [measure for measure in brief if measure.key != RISK.key]


def audits(comparison: Comparison, target: str, sought: Value | None, by: By | str) -> list[Audit]:
    """In every measure."""
    problem, found = comparison.record.problem, []
    for measure in audit_measures(comparison):
        quantity = Quantity(measure.key, of_class=sought if measure.of_a_class else None)
        quantity = spelled_out(problem, quantity.grouped(by_of(problem, by)))
        found.append(Audit(comparison.table(quantity), target, sought))
    return found


def audit_table(found: Iterable[Audit], names: Sequence[str]) -> pd.DataFrame:
    """Per measure and model, a row for each group, the gap, the ratio, and any rows left out."""
    rows: list[tuple[object, ...]] = []
    for audit, (model, name) in product(found, enumerate(names)):
        table, cases = audit.table, audit.table.cases[:, model]
        sizes = np.array([len(subject.rows) for subject in table.subjects])
        own: list[tuple[object, ...]] = [
            ("value", table.groups[at].label, sizes[at], *table.ends.at(at, model), cases[at])
            for at in audit.groups
        ]
        for statistic, interval in audit.disparities.items():
            total, counted = sizes[audit.groups].sum(), cases[audit.groups].sum()
            own.append((statistic, None, total, *interval.at(model), counted))
        if table.left_out:
            own.append(("left out", EMPTY, table.left_out, np.nan, np.nan, np.nan, 0))
        id = table.candidates[model].id(table.rows.record)
        about = id, audit.target, audit.sought, table.quantity.by
        rows += [(table.measure.label, name, *row, *about) for row in own]
    columns = ["measure", "model", "statistic", "group", "rows", "measured", "low", "high"]
    return pd.DataFrame(rows, columns=[*columns, "cases", "id", "target", "class", "column"])
