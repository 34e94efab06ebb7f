"""A choice's numbers as text, and what is promised about them, for the card and other summaries."""

import pandas as pd

from mol_core.deciding.assessment import Assessment
from mol_core.measures.definitions import RISK
from mol_core.measures.quantity import Quantity
from mol_core.record.record import Record


def how_measured(record: Record) -> str:
    if record.summary.tested:
        return "taken on the test table"
    return "taken forward in time" if record.summary.recipe.get("time") else "cross-validated"


def promise(record: Record, confidence: float | None) -> str:
    """What kind of guarantee the rules come with."""
    if confidence is None:
        return (
            "The rules go by measured values alone. A model that is picked to just meet one "
            "often breaks it on new rows."
        )
    return (
        f"With confidence means: in about {confidence * 100:g} of 100 studies like this one, the "
        "model keeps all its rules on new rows that are like these. The tests are "
        f"{how_measured(record)}, and allow for the model having been picked. They are "
        "approximate, do not cover a change in the data, and a small batch can miss by chance."
    )


def risk_texts(chosen: Assessment) -> pd.DataFrame:
    """A row per objective."""
    risk, rows = Quantity(RISK.key), []
    for own, loss in zip(chosen.risks().itertuples(), chosen.record.problem.losses, strict=True):
        numbers = risk.shown(own.estimated), risk.shown(own.measured), risk.span(own.low, own.high)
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
        rows.append((name, group, quantity.shown(value), quantity.span(low, high), f"{cases:,}"))
    return pd.DataFrame(rows, columns=["Measure", "Rows", "Measured", "95% interval", "Cases"])
