"""A choice's numbers as text, and what is promised about them, for the card and other summaries."""

import pandas as pd

from mol_core.deciding.assessment import Assessment
from mol_core.measures.definitions import RISK
from mol_core.measures.quantity import Quantity
from mol_core.record.record import Record


def how_measured(record: Record) -> str:
    if record.summary.tested:
        return "taken on the test table"
    return "taken forward in time" if record.time else "cross-validated"


def promise(record: Record, confidence: float | None) -> str:
    """What kind of guarantee the rules come with."""
    if confidence is None:
        return (
            "The rules go by measured values alone. A model that is picked to just meet one "
            "often breaks it on new rows."
        )
    rows, change = "on new rows that are like these", "a change in the data"
    if record.time:
        rows, change = "over the next period", "a larger change than those between the periods"
    return (
        f"With confidence means: in about {confidence * 100:g} of 100 studies like this one, the "
        f"model keeps all its rules {rows}. The tests are "
        f"{how_measured(record)}, and allow for the model having been picked. They are "
        f"approximate, do not cover {change}, and a small batch can miss by chance."
    )


def risk_texts(chosen: Assessment) -> pd.DataFrame:
    """A row per objective."""
    risk, rows = Quantity(RISK.key), []
    for own, loss in zip(chosen.risks().itertuples(), chosen.record.problem.losses, strict=True):
        span = risk.span(own.low, own.high, chosen.record.time)
        numbers = risk.shown(own.estimated), risk.shown(own.measured), span
        rows.append((own.Index, loss.described or loss.title, *numbers))
    columns = ["Objective", "Risk", "Estimated", "Measured", "95% interval"]
    return pd.DataFrame(rows, columns=columns)


def measure_texts(chosen: Assessment) -> pd.DataFrame:
    """What the decision names, and then the brief measures. Of several groups, the worst."""
    rows = []
    for quantity in dict.fromkeys([*chosen.reported, *chosen.quantities(brief=True)]):
        group, (value, low, high), cases = chosen.summary(quantity)
        name = str(chosen.disclosure.quantity(quantity).grouped(None))
        if not quantity.between and len(chosen.table(quantity).groups) > 1:
            group += f", the worst by {quantity.split.title if quantity.split else 'target'}"
        span = quantity.span(low, high, chosen.record.time)
        rows.append((name, group, quantity.shown(value), span, f"{cases:,}"))
    return pd.DataFrame(rows, columns=["Measure", "Rows", "Measured", "95% interval", "Cases"])
