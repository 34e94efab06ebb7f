"""How good a study is: Balanced in an everyday measure, and what the unlabeled rows bought."""

from collections.abc import Iterator

import numpy as np

from mol_core.analysis.compare.comparison import todays_models
from mol_core.errors import Message, Option
from mol_core.front.presets import BALANCED, subject
from mol_core.learning.measuring.baselines import CONSTANT
from mol_core.learning.measuring.naive import NAIVE
from mol_core.measures.differences import against, risk_change
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import ALL, objective_column
from mol_core.measures.per_objective import per_objective
from mol_core.measures.policies import Candidate, Candidates
from mol_core.measures.quantity import Quantity
from mol_core.record.record import Record

GROUPS_SHOWN = 5


def verdict_of(evaluator: Evaluator) -> Iterator[str]:
    """A line per model that the user gave, one per target, and one on the unlabeled rows."""
    record = evaluator.record
    model = record.models.index[record.summary.presets[BALANCED]]
    weights = record.models.weights[model]
    rival = int(np.abs(record.supervised("weights") - weights).sum(axis=1).argmin())

    name, quantity = subject(len(weights)), _everyday(record)
    for column, theirs in todays_models(record).items():
        yield _against_theirs(
            evaluator, quantity, column, Candidates.of([theirs, Candidate(model)])
        )
    table, shown = evaluator.table(quantity, Candidates.of([Candidate(model)])), quantity.shown
    constant, alone = table.measure.value(table.baseline(CONSTANT).value), table.supervised()
    kinds = (each for each in record.summary.baselines if each in NAIVE)
    forecasts = {each: table.measure.value(table.baseline(each).value) for each in kinds}
    grouped = " per group" if any(objective.rows for objective in record.objectives) else ""
    ahead = " for the next period" if record.time else ""
    for at, group in enumerate(table.groups):
        value, low, high = table.ends.at(at, 0)
        where = "" if group.name == ALL else f" on {group.name!r}"
        labels = f" and {shown(alone[at, rival])} from the labels alone" if record.taught else ""
        naive = "".join(f", {shown(own[at, 0])} for the {each}" for each, own in forecasts.items())
        yield (
            f"{name.capitalize()} measures {table.measure.unit} {shown(value)}{where} (95% "
            f"interval{ahead}: {quantity.span(low, high, record.time)}), against "
            f"{shown(constant[at, 0])} for a constant{grouped}{naive}{labels}."
        )
    if not record.taught:
        yield "It learned from the labels alone, so unlabeled rows bought nothing."
        return
    raw = evaluator.held_out.raw([model])[..., 0], record.supervised("predictions")[..., rival]
    value, low, high = risk_change(record.held_out, weights, *raw)
    worth = (
        "bought a lower risk" if high < 0 else "did harm" if low > 0 else "bought nothing certain"
    )
    unlabeled = not record.problem.any_label.all()
    cause = "The unlabeled rows" if unlabeled else "With no unlabeled rows, the teachers"
    yield (
        f"{cause} {worth}: against the labels alone, {name}'s risk is {against(value)} (95% "
        f"interval: {against(low)} to {against(high)})."
    )


def _against_theirs(
    evaluator: Evaluator, quantity: Quantity, column: str, both: Candidates
) -> Message:
    """With each objective's rows too, since a model that wins overall may lose there."""
    record, table, shown = evaluator.record, evaluator.table(quantity, both), quantity.shown
    name, sign = subject(len(record.names)), 1 if table.measure.higher else -1
    ends = sign * np.array(table.differences(0)[0])[1:, :, 1]
    ours, theirs = (ends > 0).all(), (ends < 0).all()
    finding = f"{name.capitalize()} beats your model {column!r}"
    if not ours:
        finding = f"Your model {column!r} {'beats' if theirs else 'is level with'} {name}"
    groups = [(table, 0, "")] if len(table.groups) == 1 else []
    if len(record.problem.tasks) > 1 or not groups:
        places = per_objective(record.problem, table.measure)
        groups += [(evaluator.table(own.quantity, both), own.at, own.title) for own in places]
    numbers = "; ".join(
        f"{shown(own.ends.value[at, 0])} against {shown(own.ends.value[at, 1])}"
        + (f" on {title!r}" if title else "")
        for own, at, title in groups[:GROUPS_SHOWN]
    )
    sure = "" if ours or theirs else ", within the 95% interval of their difference"
    way = (
        ""
        if ours or both.models[0] >= 0
        else f" To start from it, use {Option('build_on', column)}."
    )
    return Message(
        f"{finding} over all rows{sure}. In {table.measure.unit}, yours measures {numbers}.{way}"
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
