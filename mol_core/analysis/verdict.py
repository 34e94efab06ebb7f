"""How good a study is: Balanced in an everyday measure, and what the unlabeled rows bought."""

from collections.abc import Iterator

import numpy as np

from mol_core.deciding.rules import Quantity
from mol_core.deciding.wording import shown, span
from mol_core.front.presets import BALANCED
from mol_core.learning.measuring.baselines import CONSTANT
from mol_core.measures.differences import against, risk_change
from mol_core.measures.measure_table import Candidates
from mol_core.measures.parts import ALL, objective_column
from mol_core.record.record import Record
from mol_core.record.solving import ExactSolver


def how_measured(record: Record) -> str:
    if record.summary.tested:
        return "taken on the test table"
    return "taken forward in time" if record.summary.recipe.get("time") else "cross-validated"


def verdict_of(solver: ExactSolver) -> Iterator[str]:
    """A line per target, and one on the unlabeled rows."""
    record, reader = solver.record, solver.reader
    model = record.models.index[record.summary.presets[BALANCED]]
    weights = record.models.weights[model]
    rival = int(np.abs(record.supervised("weights") - weights).sum(axis=1).argmin())
    taught = record.summary.recipe.get("method") != "supervised"

    quantity = _everyday(record)
    reading = reader.read(quantity, Candidates.of([(model, None)]))
    measure, parts = reading.measure, reading.parts
    constant = measure.value(reader.of_baseline(CONSTANT, measure, parts).value)[:, 0]
    alone = measure.value(reader.of_supervised(measure, parts).value)[:, rival]
    label = measure.label if measure.label.isupper() else measure.label.lower()
    grouped = " per group" * bool(any(objective.rows for objective in record.objectives))
    for at, (value, low, high) in enumerate(measure.ends(reading.measured).array[..., 0].T):
        where = "" if parts[at].name == ALL else f" on {parts[at].name!r}"
        yield (
            f"Balanced measures {label} {shown(quantity, value)}{where} (95% interval: "
            f"{span(quantity, low, high)}), against {shown(quantity, constant[at])} for a constant"
            f"{grouped}" + f" and {shown(quantity, alone[at])} from the labels alone" * taught + "."
        )
    if not taught:
        yield "It learned from the labels alone, so unlabeled rows bought nothing."
        return
    raw = reader.held_out.raw([model])[..., 0], record.supervised("predictions")[..., rival]
    value, low, high = risk_change(record.held_out, weights, *raw)
    worth = (
        "bought a lower risk" if high < 0 else "did harm" if low > 0 else "bought nothing certain"
    )
    problem = record.problem
    unlabeled = not problem.any_label.all()
    subject = "The unlabeled rows" if unlabeled else "With no unlabeled rows, the teachers"
    yield (
        f"{subject} {worth}: against the labels alone, Balanced's risk is {against(value)} (95% "
        f"interval: {against(low)} to {against(high)})."
    )


def _everyday(record: Record) -> Quantity:
    """Where classes are objectives, Balanced does not aim at plain accuracy."""
    if not record.summary.classes:
        return Quantity("mae" if record.sided else "rmse")
    classes = [o.of_class for o in record.objectives if o.of_class is not None]
    if classes and len(set(classes)) < len(record.summary.classes):
        # The held-out rows lack the other classes.
        return Quantity("error_rate", by=objective_column(record.problem))
    return Quantity("balanced_accuracy" if classes else "accuracy")
