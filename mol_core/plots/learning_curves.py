"""Learning curves: how each objective's risk changes with less data."""

import pandas as pd

from mol_core.plots.charts import Chart, Series

X_TITLES = {"labels": "Share of today's labels", "pool": "Share of today's pool"}


def learning_curves(curves: pd.DataFrame, varied: str) -> Chart:
    """`curves` are those of an `Advice`."""
    by_objective = curves[curves["varied"] == varied].groupby("objective", sort=False)
    series = tuple(
        Series(str(name), own["share"], own["change"], "marked", hue, own["low"], own["high"])
        for hue, (name, own) in enumerate(by_objective)
    )
    ticks = tuple(curves["share"].unique())
    return Chart(X_TITLES[varied], "Risk above today's", series, log="x", percent=True, ticks=ticks)
