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
    """A row per target, and measure that is brief or that the decision names."""
    rows = []
    for quantity in chosen.quantities(brief=True):
        table = chosen.table(quantity)
        for at, group in enumerate(table.groups):
            value, low, high = table.ends.at(at, 0)
            numbers = quantity.shown(value), quantity.span(low, high), f"{table.cases[at, 0]:,}"
            rows.append((str(quantity), group.name, *numbers))
    return pd.DataFrame(rows, columns=["Measure", "Rows", "Measured", "95% interval", "Cases"])
