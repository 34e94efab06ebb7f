"""Figures of the Compare page. A model has the color and the marker of its position."""

import textwrap
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from mol_core.analysis.compare.changes import Reliance, Response
from mol_core.analysis.compare.comparison import IN_REVIEW
from mol_core.measures.reliability import Reliability
from mol_core.plots.charts import plain_figure
from mol_core.plots.literal import plotly_text, shortened
from mol_core.plots.palette import NEUTRAL, color, faded

# Shapes tell the models apart where colors do not.
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross")
MOST_FEATURES = 12
LONGEST_TICK = 20


def _short(text: object, width: int = LONGEST_TICK) -> str:
    return plotly_text(shortened(str(text), width))


def _title(text: str) -> str:
    return "<br>".join(map(plotly_text, textwrap.wrap(text, 42, max_lines=2, placeholder="…")))


def _series(at: int, name: str, **trace: object) -> go.Scatter:
    marker = {"color": color(at), "symbol": SYMBOLS[at % len(SYMBOLS)], "size": 8}
    return go.Scatter(name=_short(name, 30), marker=marker, line={"color": color(at)}, **trace)


def _ticks(labels: Sequence[object], width: int = LONGEST_TICK) -> dict[str, object]:
    """Categories lie at 0, 1, 2, so that two names that are cut to the same stay apart."""
    short = [_short(label, width) for label in labels]
    return {"tickvals": list(range(len(labels))), "ticktext": short}


def _dodge(at: int, count: int) -> float:
    return (at - (count - 1) / 2) * 0.5 / count


def reliance_figure(found: Reliance, names: Sequence[str], unit: str, percent: bool) -> go.Figure:
    features, digits = found.features[:MOST_FEATURES], ".1%" if percent else ".3g"
    figure = plain_figure([], min(460, 160 + 12 * (len(names) + 1) * len(features)))
    for at, name in enumerate(names):
        x, y = found.moves[: len(features), at], np.arange(len(features)) + _dodge(at, len(names))
        figure.add_trace(_series(at, name, x=x, y=y, mode="markers"))
    labels = [plotly_text(feature) for feature in features]
    figure.update_traces(text=labels, hovertemplate=f"%{{text}}: %{{x:{digits}}}")
    figure.update_xaxes(title=_title(unit), rangemode="tozero", tickformat="~%" if percent else "")
    return figure.update_yaxes(
        range=[len(features) - 0.5, -0.5], zeroline=False, **_ticks(features)
    )


def response_figure(
    found: Response, output: int, names: Sequence[str], unit: str, percent: bool
) -> go.Figure:
    figure, digits = plain_figure([]), ".1%" if percent else ".4g"
    for at, name in enumerate(names):
        x = np.arange(len(found.at)) + _dodge(at, len(names)) if found.categories else found.at
        figure.add_trace(_series(at, name, x=x, y=found.means[:, output, at], mode="markers"))
    labels = [plotly_text(value) for value in found.at]
    figure.update_traces(text=labels, hovertemplate=f"%{{text}}: %{{y:{digits}}}")
    if found.categories:
        figure.update_xaxes(**_ticks(found.at))
    else:
        figure.update_traces(marker_size=6, mode="lines+markers")
    figure.update_xaxes(title=_title(found.feature), zeroline=False)
    return figure.update_yaxes(title=_title(unit), tickformat="~%" if percent else "")


def calibration_figure(
    curves: Sequence[Reliability], names: Sequence[str], positive_class: object
) -> go.Figure:
    figure = plain_figure([], 440)
    for at, (name, curve) in enumerate(zip(names, curves, strict=True)):
        share, shade = curve.share, faded(color(at), 0.45)
        bars = {"array": share.high - share.value, "arrayminus": share.value - share.low}
        trace = _series(at, name, x=curve.score, y=share.value, customdata=curve.rows)
        figure.add_trace(trace.update(error_y=bars | {"color": shade, "width": 0}))
    hover = "Scored %{x:.1%}, and %{y:.1%} of %{customdata:,} rows are"
    figure.update_traces(mode="lines+markers", hovertemplate=hover)
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": NEUTRAL, "dash": "dot"})
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    figure.update_xaxes(title=_title(f"Score for {positive_class}"), **axis)
    return figure.update_yaxes(title=_title(f"Rows that really are {positive_class}"), **axis)


def confusion_figure(counts: np.ndarray, classes: Sequence[object], at: int) -> go.Figure:
    """`counts` is (true class, action). A cell's shade is its share of the true class."""
    actions = [*classes, IN_REVIEW][: counts.shape[1]]
    labels = [plotly_text(name) for name in actions]
    cells = go.Heatmap(
        z=counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        zmin=0,
        zmax=1,
        colorscale=[[0, faded(color(at), 0.06)], [1, faded(color(at), 0.45)]],
        showscale=False,
        xgap=3,
        ygap=3,
        text=[
            [f"Truly {true}, predicted {predicted}" for predicted in labels]
            for true in labels[: len(classes)]
        ],
        hovertemplate="%{text}: %{z:.1%}<extra></extra>",
    )
    figure = plain_figure([cells], min(170 + 36 * len(classes), 480))
    note = {"showarrow": False, "font": {"size": 14 if len(classes) <= 5 else 9}}
    notes = [note | {"x": x, "y": y, "text": f"{n:,}"} for (y, x), n in np.ndenumerate(counts)]
    figure.update_layout(annotations=notes)
    axis = {"showgrid": False, "zeroline": False, "ticklabeloverflow": "allow"}
    figure.update_xaxes(title="Predicted", **_ticks(actions, 14) | axis)
    return figure.update_yaxes(title="True", autorange="reversed", **_ticks(classes, 14) | axis)
