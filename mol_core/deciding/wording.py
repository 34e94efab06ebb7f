"""A choice's rules, and what is promised about them, in words."""

from collections.abc import Iterator

import numpy as np

from mol_core.deciding.rules import Quantity, quantity_of
from mol_core.deciding.scores import Scores
from mol_core.measures.intervals import TOO_FEW, is_vague
from mol_core.measures.parts import ALL
from mol_core.record.record import Record


def shown(quantity: Quantity, value: float) -> str:
    if not np.isfinite(value):
        return "n/a"
    return f"{value:.1%}" if quantity.percent else f"{float(f'{value:.4g}'):,}".removesuffix(".0")


def span(quantity: Quantity, low: float, high: float) -> str:
    """An interval."""
    unbounded = (
        quantity.key in ("risk", "rmse", "mae", "excess", "shortfall") and not quantity.between
    )
    if unbounded and is_vague(low, high, root=quantity.key == "rmse"):
        return TOO_FEW
    return f"{shown(quantity, low)} to {shown(quantity, high)}"


def standing(scores: Scores) -> Iterator[str]:
    """A line per rule."""
    for rule, it in zip(scores.decision.rules, scores.rules().itertuples(), strict=True):
        quantity = quantity_of(rule)
        value = shown(quantity, it.value)
        where = "" if quantity.between or it.group == ALL else f" in {it.group!r}"
        basis = f"95% interval {span(quantity, it.low, it.high)}; {it.cases:,} cases"
        yield f"{it.rule}: {it.state}. It is {value}{where} ({basis})."


def guarantee(scores: Scores) -> list[str]:
    return [promise(scores.record, scores.decision.confidence)] * bool(scores.decision.rules)


def promise(record: Record, confidence: float | None) -> str:
    """What kind of guarantee the rules come with."""
    if confidence is None:
        return (
            "The rules go by measured values alone. A model that is picked to just meet one "
            "often breaks it on new rows."
        )
    basis = "on your test table" if record.summary.tested else "by cross-validation"
    if record.summary.recipe.get("time") and not record.summary.tested:
        basis = "forward in time"
    return (
        f"With confidence means: in about {confidence * 100:g} of 100 studies like this one, the "
        f"model keeps all its rules on new rows that are like these. It is tested {basis}, and "
        "allows for the model having been picked. It is approximate, does not cover a change in "
        "the data, and a small batch of new rows can still miss by chance."
    )
