"""A study's front as a figure."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from mol_core.plots.charts import AXIS
from mol_core.plots.literal import plotly_text, shortened
from mol_core.plots.palette import ROLES

LONGEST_NAME = 30


def front_figure(
    front: pd.DataFrame,
    rival: pd.DataFrame,
    risks: Mapping[str, str],
    presets: Mapping[str, str],
) -> go.Figure:
    """`front` and `rival` are a study's `front` and `supervised`. `risks` name each objective's."""
    names = list(risks)
    if len(names) > 2:
        return _parallel(front, risks)
    if len(names) == 1:
        return _alone(front[front["model"] == presets["Balanced"]], rival, risks)
    front = front.sort_values(f"weight.{names[0]}")
    named = front.set_index("model").loc[[presets["Balanced"]]].reset_index()

    def trace(frame: pd.DataFrame, kind: str, name: str, role: str, **style: object) -> go.Scatter:
        x, y = (frame[f"{kind}.{name}"] for name in names)
        line = {"color": ROLES[role]}
        return go.Scatter(x=x, y=y, name=name, line=line, hovertext=frame.get("model"), **style)

    bars = {f"error_{axis}": _bars(named, name) for axis, name in zip("xy", names, strict=True)}
    traces: Sequence[go.Scatter] = [
        trace(front, "estimated", "Estimated", "estimated", mode="lines"),
        trace(front, "measured", "Measured", "measured", mode="markers", marker_symbol="diamond"),
        trace(rival, "measured", "Labels only, measured", "supervised", mode="markers"),
        trace(named, "measured", "Balanced, with its 95% band", "cutoff", mode="markers", **bars),
    ]
    x, y = (plotly_text(f"{name}: {risk}") for name, risk in risks.items())
    legend = {"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0}
    return (
        go.Figure(traces)
        .update_xaxes(AXIS)
        .update_yaxes(AXIS)
        .update_layout(xaxis_title=x, yaxis_title=y, legend=legend)
    )


def _bars(frame: pd.DataFrame, name: str) -> dict[str, pd.Series]:
    low, value, high = (frame[f"{kind}.{name}"] for kind in ("low", "measured", "high"))
    return {"array": high - value, "arrayminus": value - low}


def _alone(model: pd.DataFrame, rival: pd.DataFrame, risks: Mapping[str, str]) -> go.Figure:
    """One objective has no curve, so each risk gets a line of its own."""
    [(name, risk)] = risks.items()

    def point(frame: pd.DataFrame, kind: str, label: str, role: str, **style: object) -> go.Scatter:
        marker = {"color": ROLES[role], "size": 10}
        return go.Scatter(x=frame[f"{kind}.{name}"], y=[label], marker=marker, **style)

    traces = [
        point(rival, "measured", "Labels only, measured", "supervised", error_x=_bars(rival, name)),
        point(model, "estimated", "Estimated", "estimated"),
        point(model, "measured", "Measured", "measured", error_x=_bars(model, name)),
    ]
    title = plotly_text(f"{name}: {risk}, with 95% bands")
    figure = go.Figure(traces).update_traces(mode="markers", hoverinfo="x+y")
    return figure.update_xaxes(AXIS).update_layout(xaxis_title=title, showlegend=False)


def _parallel(front: pd.DataFrame, risks: Mapping[str, str]) -> go.Figure:
    axes = [
        {"label": plotly_text(shortened(name, LONGEST_NAME)), "values": front[f"measured.{name}"]}
        for name in risks
    ]
    lines = go.Parcoords(dimensions=axes, line={"color": ROLES["measured"]})
    title = f"Measured {' and '.join(dict.fromkeys(risks.values()))}; a line is a model"
    return go.Figure(lines).update_layout(title=plotly_text(title))
