"""Figures of the Compare page. A model has the color and the marker of its position."""

import textwrap
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from mol_core.analysis.compare.changes import Reliance, Response
from mol_core.analysis.compare.reliability import Calibration
from mol_core.plots.literal import plotly_text
from mol_core.plots.palette import NEUTRAL, color, faded

# Shapes tell the models apart where colors do not.
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross")
MOST_FEATURES = 12
LONGEST_TICK = 20
HEIGHT = 380


def _short(text: object, width: int = LONGEST_TICK) -> str:
    """Cut in the middle, because long names tend to differ at their ends."""
    full, half = str(text), width // 2
    return plotly_text(full if len(full) <= width else f"{full[:half]}…{full[1 - half :]}")


def _title(text: str) -> str:
    return "<br>".join(map(plotly_text, textwrap.wrap(text, 42, max_lines=2, placeholder="…")))


def _figure(traces: Sequence[go.Scatter | go.Heatmap], height: int = HEIGHT) -> go.Figure:
    figure = go.Figure(traces)
    figure.update_layout(
        height=height,
        margin={"l": 0, "r": 8, "t": 8, "b": 0},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0},
        dragmode=False,
    )
    return figure.update_xaxes(automargin=True).update_yaxes(automargin=True)


def _series(at: int, name: str, **trace: object) -> go.Scatter:
    marker = {"color": color(at), "symbol": SYMBOLS[at % len(SYMBOLS)], "size": 8}
    return go.Scatter(name=_short(name, 30), marker=marker, line={"color": color(at)}, **trace)


def _ticks(labels: Sequence[object], width: int = LONGEST_TICK) -> dict[str, object]:
    """Categories lie at 0, 1, 2, so that two names that are cut to the same stay apart."""
    return {"tickvals": list(range(len(labels))), "ticktext": [_short(it, width) for it in labels]}


def _dodge(at: int, count: int) -> float:
    return (at - (count - 1) / 2) * 0.5 / count


def reliance_figure(found: Reliance, names: Sequence[str], unit: str, percent: bool) -> go.Figure:
    features, digits = found.features[:MOST_FEATURES], ".1%" if percent else ".3g"
    figure = _figure(
        [
            _series(
                at,
                name,
                x=found.moves[: len(features), at],
                y=np.arange(len(features)) + _dodge(at, len(names)),
                mode="markers",
                text=[plotly_text(feature) for feature in features],
                hovertemplate=f"%{{text}}: %{{x:{digits}}}",
            )
            for at, name in enumerate(names)
        ],
        height=min(460, 160 + 12 * (len(names) + 1) * len(features)),
    )
    figure.update_xaxes(title=_title(unit), rangemode="tozero", tickformat="~%" if percent else "")
    return figure.update_yaxes(
        range=[len(features) - 0.5, -0.5], zeroline=False, **_ticks(features)
    )


def response_figure(
    found: Response, output: int, names: Sequence[str], unit: str, percent: bool
) -> go.Figure:
    places = np.arange(len(found.at))
    figure = _figure(
        [
            _series(
                at,
                name,
                x=places + _dodge(at, len(names)) if found.categories else found.at,
                y=found.means[:, output, at],
                mode="markers" if found.categories else "lines+markers",
                text=[plotly_text(value) for value in found.at],
                hovertemplate=f"%{{text}}: %{{y:{'.1%' if percent else '.4g'}}}",
            )
            for at, name in enumerate(names)
        ]
    )
    if found.categories:
        figure.update_xaxes(**_ticks(found.at))
    else:
        figure.update_traces(marker_size=6)
    figure.update_xaxes(title=_title(found.feature), zeroline=False)
    return figure.update_yaxes(title=_title(unit), tickformat="~%" if percent else "")


def calibration_figure(
    curves: Sequence[Calibration], names: Sequence[str], sought: object
) -> go.Figure:
    figure = _figure(
        [
            _series(
                at,
                name,
                x=curve.score,
                y=curve.share.value,
                error_y={
                    "array": curve.share.high - curve.share.value,
                    "arrayminus": curve.share.value - curve.share.low,
                    "color": faded(color(at), 0.45),
                    "width": 0,
                },
                mode="lines+markers",
                customdata=curve.rows,
                hovertemplate="Scored %{x:.1%}, and %{y:.1%} of %{customdata:,} rows are",
            )
            for at, (name, curve) in enumerate(zip(names, curves, strict=True))
        ],
        height=440,
    )
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": NEUTRAL, "dash": "dot"})
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    figure.update_xaxes(title=_title(f"Score for {sought}"), **axis)
    return figure.update_yaxes(title=_title(f"Rows that really are {sought}"), **axis)


def confusion_figure(counts: np.ndarray, classes: Sequence[object], at: int) -> go.Figure:
    """`counts` is (true class, predicted class). A cell's shade is its share of the true class."""
    labels = [plotly_text(name) for name in classes]
    cells = go.Heatmap(
        z=counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        zmin=0,
        zmax=1,
        colorscale=[[0, faded(color(at), 0.06)], [1, faded(color(at), 0.45)]],
        showscale=False,
        xgap=3,
        ygap=3,
        text=[[f"Truly {true}, predicted {said}" for said in labels] for true in labels],
        hovertemplate="%{text}: %{z:.1%}<extra></extra>",
    )
    figure = _figure([cells], height=min(170 + 36 * len(classes), 480))
    font = {"size": 14 if len(classes) <= 5 else 9}
    figure.update_layout(
        annotations=[
            {"x": said, "y": true, "text": f"{count:,}", "showarrow": False, "font": font}
            for (true, said), count in np.ndenumerate(counts)
        ]
    )
    axis = {
        "showgrid": False,
        "zeroline": False,
        "ticklabeloverflow": "allow",
        **_ticks(classes, 14),
    }
    figure.update_xaxes(title="Predicted", **axis)
    return figure.update_yaxes(title="True", autorange="reversed", **axis)
