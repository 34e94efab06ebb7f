"""Whether to switch: an earlier model beside a new one, on the new study's held-out rows.

Each row is predicted, for either model, by a fit that did not see its label.
"""

from copy import copy
from typing import Literal, NamedTuple

import numpy as np

from mol_core.deciding.assessment import Assessment
from mol_core.deciding.decision import Decision
from mol_core.deciding.picking import scalarizer_of
from mol_core.measures.definitions import Measure
from mol_core.measures.differences import against, risk_change
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import ALL, Group
from mol_core.measures.held_out import HeldOut
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.policies import Candidate, Candidates, Policy
from mol_core.measures.quantity import Quantity
from mol_core.problem.weighting.explanations import NEGLIGIBLE
from mol_core.record.joint_classes.calibration import Calibration, calibrated
from mol_core.record.record import Indices

Verdict = Literal["switch", "stay", "cannot tell"]
# Fewer rows show nothing.
FEWEST_ROWS = 20


class Line(NamedTuple):
    """Of both models on the same rows. The interval is that of new minus old."""

    measure: str
    group: str
    old: float
    new: float
    low: float
    high: float


class Finding(NamedTuple):
    verdict: Verdict
    reason: str
    rows: int = 0
    lines: tuple[Line, ...] = ()


class Old(NamedTuple):
    """An earlier model's (n, C) raw predictions of the held-out rows, NaN where there is none."""

    raw: np.ndarray
    policy: Policy
    calibration: Calibration


class Beside(HeldOut):
    """Model 0 is the `old` one, and model 1 is `new`.

    The rows that both predict stand for the others that have their weight.
    """

    def __init__(self, evaluator: Evaluator, old: Old, new: int) -> None:
        super().__init__(evaluator.solver)
        self._calibrations = old.calibration, evaluator.calibration(new)
        self.known = ~np.isnan(old.raw[:, 0])
        self._both = np.dstack([np.nan_to_num(old.raw), evaluator.held_out.raw([new])])
        weighting, mass = self.problem.weighting, self.record.held_out.weights.sum(axis=1)
        cell = weighting.cell[0, self.rows] if weighting else np.zeros(len(old.raw), dtype=int)
        every, known = (np.bincount(cell, mass * rows) for rows in (True, self.known))
        self.factor = self.known * (every / np.maximum(known, 1e-300))[cell]
        self.enough = (
            self.known.sum() >= FEWEST_ROWS and every[known == 0].sum() <= NEGLIGIBLE * mass.sum()
        )

    def _raw(self, models: Indices) -> np.ndarray:
        return self._both[..., list(models)]

    def calibrated(self, models: Indices, raw: np.ndarray) -> np.ndarray:
        return calibrated([self._calibrations[at] for at in models], raw)

    def weights(self, k: int) -> np.ndarray:
        return np.asarray(super().weights(k) * self.factor)

    def objective_with(self, group: Group, measure: Measure) -> int | None:
        return None


def whether_to_switch(new: Assessment, old: Old, *, kept: bool) -> Finding:
    """`kept`: whether the old model's own study found that it keeps the rules, as was asked."""
    evaluator, decision = new.evaluator, new.decision
    rows = Beside(evaluator, old, new.candidate.model)
    if not rows.enough:
        return Finding("cannot tell", "Too few of the labeled rows are new to the old model.")
    if evaluator.record.doubts:
        return Finding("cannot tell", "The study doubts that its labels stand for new rows.")
    pair = Candidates.of([Candidate(0, old.policy), Candidate(1, decision.policy)])
    named = (*filter(None, [decision.best]), *(rule.quantity for rule in decision.rules))
    tables = {quantity: MeasureTable(evaluator, rows, quantity, pair) for quantity in named}
    lines = [line for table in tables.values() for line in _lines(table)]
    if decision.best:
        gain, said = _by_measure(tables[decision.best])
    else:
        gain, said, line = _by_risk(new, rows, pair)
        lines.insert(0, line)
    verdict: Verdict = "switch" if gain > 0 else "stay" if gain < 0 else "cannot tell"
    broken, clearly = _broken(decision, tables)
    if broken:
        said = f"{broken} The new one keeps it. {said}"
        # A new model that was picked by its measured values may only have been luckier.
        verdict = "switch" if clearly or decision.confidence or gain > 0 else "cannot tell"
    if not kept:
        verdict, said = "switch", f"Only the new model was found to keep the rules. {said}"
    return Finding(verdict, said, int(rows.known.sum()), tuple(lines))


def on_breaking(evaluator: Evaluator, decision: Decision, old: Old) -> str:
    """Of a decision that has no new answer: a rule that its old one breaks, if there is any."""
    rows, alone = Beside(evaluator, old, 0), Candidates.of([Candidate(0, old.policy)])
    quantities = (rule.quantity for rule in decision.rules if rows.enough)
    tables = {quantity: MeasureTable(evaluator, rows, quantity, alone) for quantity in quantities}
    return _broken(decision, tables)[0] if tables else ""


def _lines(table: MeasureTable) -> list[Line]:
    if table.quantity.between:
        value, low, high = table.interval()
        return [
            Line(str(table.quantity), ALL, value[0], value[1], low[1] - high[0], high[1] - low[0])
        ]
    values, (_, low, high) = table.measure.value(table.measured.value), table.differences(0)[0]
    name = str(table.quantity.grouped(None))
    each = enumerate(table.groups)
    return [
        Line(name, own.name, values[at, 0], values[at, 1], low[at, 1], high[at, 1])
        for at, own in each
    ]


def _by_measure(table: MeasureTable) -> tuple[int, str]:
    """1 if the new model is clearly better, -1 if it is clearly worse, and else 0."""
    quantity, lines, (old, new) = table.quantity, _lines(table), table.values()
    if not quantity.between:
        # Either model's worst group bounds how the worst value has changed.
        lines = [lines[at] for at in table.worst(table.measure.value(table.measured.value))]
    low, high = min(line.low for line in lines), max(line.high for line in lines)
    gain = (int(low > 0) - int(high < 0)) * (1 if table.higher else -1)
    if table.measure.neutral and not quantity.between:
        # It is best at 0, so a clear change counts by where it leads.
        gain = abs(gain) * int(np.sign(abs(old) - abs(new)))
    change = f"{quantity.shown(low)} to {quantity.shown(high)}"
    return gain, (
        f"In {quantity}, the new model has {quantity.shown(new)} and the old one "
        f"{quantity.shown(old)} (95% interval of the difference: {change})."
    )


def _by_risk(new: Assessment, rows: Beside, pair: Candidates) -> tuple[int, str, Line]:
    """Of scores shifted until the cutoff is 1/2, as weights pick."""
    record, decision = new.record, new.decision
    weights = record.models.weights[new.candidate.model]
    if decision.weights and decision.scalarizer == "sum" and not decision.limits:
        weights = scalarizer_of(record, decision).slopes
    held_out = copy(record.held_out)
    held_out.weights = held_out.weights * rows.factor[:, None]
    raw = rows.raw([0, 1]) - pair.shifts
    value, low, high = risk_change(held_out, weights, raw[..., 1], raw[..., 0])
    said = (
        f"The new model's weighted risk is {against(value)} than the old one's (95% interval "
        f"{low:+.1%} to {high:+.1%})."
    ).replace("high than", "high as")
    return (
        int(high < 0) - int(low > 0),
        said,
        Line("weighted risk, relative", ALL, 1, 1 + value, low, high),
    )


def _broken(decision: Decision, tables: dict[Quantity, MeasureTable]) -> tuple[str, bool]:
    """Of a rule that the old model breaks as measured, and whether its interval does too."""
    found = [("", False)]
    for rule in decision.rules:
        quantity = rule.quantity
        value, low, high = tables[quantity].interval(rule.side).at(0)
        clearly = not low <= rule.bound <= high
        # The pool settled such a rule, with no margin for the luck of these few rows.
        if rule.side * (value - rule.bound) < 0 and (
            clearly or not tables[quantity].measure.label_free
        ):
            measured = f"{quantity.shown(value)} ({quantity.span(low, high)})"
            said = f"The old model breaks '{rule}' on these rows, at {measured}."
            found.append((said, clearly))
    return max(found, key=lambda own: (own[1], own[0]))
