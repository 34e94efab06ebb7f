"""Learning curves: how the weighted risk, and each objective's, changes with less data."""

import pandas as pd

from mol_core.plots.charts import Chart, Series

X_TITLES = {"labels": "Share of today's labels", "pool": "Share of today's pool"}


def learning_curves(curves: pd.DataFrame, varied: str) -> Chart:
    """`curves` are those of an `Advice`. Only the curve that the verdict rests on is in view."""
    (name, total), *objectives = curves[curves["varied"] == varied].groupby("objective", sort=False)
    if len(objectives) == 1:
        name, objectives = objectives[0][0], []
    interval = total["low"], total["high"]
    series = [Series(str(name), total["share"], total["change"], "marked", None, *interval)]
    for hue, (name, own) in enumerate(objectives):
        series.append(Series(str(name), own["share"], own["change"], "dashed", hue, folded=True))
    ticks = tuple(curves["share"].unique())
    # On a scale of its own, a flat curve would look as steep as the one beside it.
    totals = curves[curves["objective"] == curves["objective"].iloc[0]]
    reach = totals["low"].min(), totals["high"].max()
    return Chart(
        X_TITLES[varied],
        "Risk above today's",
        series,
        log="x",
        percent=True,
        ticks=ticks,
        reach=reach,
    )
