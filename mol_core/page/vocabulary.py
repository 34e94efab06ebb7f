"""Rules and free measures in the page's words, and what its forms may offer."""

from dataclasses import replace
from typing import Any

from mol_core.analysis.explore.scorecard import Score, unit_of
from mol_core.deciding.assessment import groups_note
from mol_core.deciding.rules import OneSided
from mol_core.measures.bins import MOST_GROUPS, is_ordered
from mol_core.measures.definitions import REVIEW_RATE, measures_for
from mol_core.measures.groups import (
    columns_to_group_by,
    group_columns,
    needs_class,
    objective_column,
)
from mol_core.measures.intervals import Interval
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.quantity import Quantity
from mol_core.problem.problem import Problem
from mol_core.problem.values import distinct

Json = dict[str, Any]


def _unit(table: MeasureTable) -> str:
    quantity, unit = table.quantity, table.measure.unit
    if quantity.between:
        unit = f"{unit.replace('selection rate', 'selection')} {quantity.between}"
    return unit_of(unit, quantity.of_class)


def _rows(quantity: Quantity) -> str:
    return " and ".join(f"{name} = {' or '.join(map(str, cells))}" for name, cells in quantity.rows)


def score_of(table: MeasureTable, shown: Quantity, axis: int, side: int | None = None) -> Score:
    """One number per candidate: of several groups, the worst. `shown` has the names to use."""
    rows = _rows(shown)
    title = rows or ("all rows" if len(table.groups) == 1 else "the worst target")
    if shown.split:
        title = f"the {'groups' if shown.between else 'worst group'} of {shown.split.title}"
        title += f", where {rows}" if rows else ""
    score = Score(
        title,
        axis,
        _unit(table),
        table.interval(side),
        table.values(estimated=True) if side is None else None,
        style="percent" if shown.percent else "number",
        higher=table.higher,
        left_out=groups_note(table),
    )
    if side is not None or not is_turned(shown):
        return score
    value, low, high = score.measured
    decided = Interval(1 - value, 1 - high, 1 - low)
    return replace(
        score, unit="share decided", measured=decided, estimated=decided.value, higher=True
    )


def is_turned(axis: Quantity) -> bool:
    """A review rate is drawn as the share that the model decides."""
    return axis.key == REVIEW_RATE.key and not axis.between


def sentence(rule: OneSided, table: MeasureTable) -> str:
    quantity = rule.quantity
    amount = f"{100 * rule.bound:.4g}%" if quantity.percent else f"{rule.bound:,.6g}"
    words = [_unit(table), "at least" if rule.side > 0 else "at most", amount]
    if quantity.split:
        words += ["between the groups of" if quantity.between else "in each group of"]
        words.append(quantity.split.title)
    elif len(table.groups) > 1 and not quantity.rows:
        words.append("for each target")
    if quantity.rows:
        words += ["where", _rows(quantity)]
    return " ".join(words)


def vocabulary(problem: Problem) -> Json:
    """The measures, columns and classes that a rule or an axis can be made of."""
    measures = [
        {key: getattr(measure, key) for key in ("key", "label", "higher", "percent")}
        | {"sought": needs_class(problem, measure)}
        for measure in measures_for(problem, reviews=True)
    ]
    columns = []
    for name in columns_to_group_by(problem):
        cells, column = problem.table[name], problem.columns[name]
        count, ordered = cells.nunique(), is_ordered(problem, name)
        values = list(map(str, distinct(cells, column))) if count <= MOST_GROUPS else []
        if count > 1 and (values or ordered):
            columns.append({"name": name, "values": values, "ordered": ordered})
    objectives = {"name": objective_column(problem), "values": problem.names}
    apart = len(problem.targets) > 1
    return {
        "measures": measures,
        "columns": [objectives, *columns] if apart else [*columns, objectives],
        "grouped": bool(group_columns(problem)) or apart,
        "classes": list(map(str, problem.classes)),
    }
