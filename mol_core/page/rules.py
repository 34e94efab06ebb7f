"""Rules and free measures in the page's words, and what its forms may offer."""

from dataclasses import asdict
from typing import Any

import numpy as np

from mol_core.analysis.compare.audit import audit_columns
from mol_core.analysis.explore.outlook import Outlook
from mol_core.analysis.explore.scorecard import UNITS, Score
from mol_core.deciding.rules import OF_A_CLASS, Quantity, Rule, bound_of
from mol_core.deciding.wording import promise
from mol_core.measures import parts
from mol_core.measures.measure_table import Candidates, Reading
from mol_core.page.labels import in_form_words
from mol_core.problem.problem import Problem
from mol_core.problem.values import distinct

Json = dict[str, Any]


def unit_of(reading: Reading) -> str:
    quantity, label = reading.quantity, reading.measure.label
    unit = label if label[1:].isupper() or label == "F1" else label.lower()
    if quantity.key == "money":
        unit = UNITS["money"]
    if quantity.between:
        unit = f"{unit.replace('selection rate', 'selection')} {quantity.between}"
    return unit + ("" if quantity.of_class is None else f" of “{quantity.of_class}”")


def _rows(quantity: Quantity) -> str:
    return " and ".join(f"{name} = {' or '.join(map(str, it))}" for name, it in quantity.rows)


def score_of(reading: Reading, side: int | None = None) -> Score:
    """One number per candidate: of several groups, the worst."""
    quantity, rows = reading.quantity, _rows(reading.quantity)
    title = rows or ("all rows" if len(reading.parts) == 1 else "the worst target")
    if quantity.by is not None:
        groups = "groups" if quantity.between else "worst group"
        title = f"the {groups} of {quantity.by}" + f", where {rows}" * bool(rows)
    return Score(
        title,
        0,
        unit_of(reading),
        reading.interval(side),
        reading.values(estimated=True) if side is None else None,
        style="percent" if quantity.percent else "number",
        higher=reading.higher,
    )


def sentence(rule: Rule, reading: Reading) -> str:
    quantity, (side, bound) = reading.quantity, bound_of(rule)
    amount = f"{100 * bound:.4g}%" if quantity.percent else f"{bound:,.6g}"
    words = [unit_of(reading), "at least" if side > 0 else "at most", amount]
    if quantity.by is not None:
        words.append(
            f"{'between the groups' if quantity.between else 'in each group'} of {rule.by}"
        )
    elif len(reading.parts) > 1 and not quantity.rows:
        words.append("for each target")
    return " ".join(words + [f"where {_rows(quantity)}"] * bool(quantity.rows))


def worst_groups(rule: Rule, reading: Reading) -> Json:
    if reading.quantity.between or len(reading.parts) == 1:
        return {"groups": None}
    worst = reading.worst(reading.measured.value, bound_of(rule)[0])
    return {"groups": [part.name for part in reading.parts], "worst": worst.tolist()}


def states(outlook: Outlook, candidates: Candidates) -> list[Json]:
    """Per rule, the distinct states and each candidate's index among them."""
    each = (np.unique(it, return_inverse=True) for it in outlook.vouching.states(candidates))
    return [{"states": names.tolist(), "stateOf": index.tolist()} for names, index in each]


def standing(outlook: Outlook) -> Json:
    refusal, confidence = outlook.refusal, outlook.decision.confidence
    axes = map(outlook.disclosure.quantity, outlook.axes)
    return {
        "confidence": confidence,
        "promise": promise(outlook.reader.record, confidence),
        "axes": [asdict(axis) | {"text": str(axis)} for axis in axes],
        "refusal": refusal
        and {
            "text": in_form_words(refusal.message),
            "reach": list(map(str, refusal.within_reach)),
            "measured": refusal.as_measured,
        },
    }


def vocabulary(problem: Problem) -> Json:
    """The measures, columns and classes that a rule or an axis can be made of."""
    measures = []
    for key in parts.measures_of(problem):
        quantity = Quantity(key)
        measure = parts.measure_of(problem, quantity)
        about = {"key": key, "label": measure.label, "higher": measure.higher}
        sought = key in OF_A_CLASS and bool(problem.classes)
        measures.append(about | {"percent": quantity.percent, "sought": sought})
    columns = []
    for name in audit_columns(problem):
        cells, column = problem.table[name], problem.columns[name]
        count = cells.nunique()
        few = count <= parts.MOST_RULED_GROUPS
        if count > 1 and (few or column.kind != "text"):
            columns.append(
                {"name": name, "values": list(map(str, distinct(cells, column))) if few else []}
            )
    objectives = {"name": parts.objective_column(problem), "values": problem.names}
    grouped = bool(parts.group_columns(problem))
    apart = len(problem.targets) > 1
    return {
        "measures": measures,
        "columns": [objectives, *columns] if apart else [*columns, objectives],
        "grouped": grouped or apart,
        "classes": list(map(str, problem.classes)),
    }
