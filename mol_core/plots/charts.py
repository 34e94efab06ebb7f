"""A chart of lines, bands and points as a record, and its figure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from mol_core.plots.literal import plotly_text
from mol_core.plots.palette import NEUTRAL, color, faded

Style = Literal["line", "dashed", "marked", "dots", "ring"]

# Shapes tell series apart where colors do not.
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x")
LONGEST_NAME = 38
HEIGHT = 360
# Room for one row of the legend, and about how many letters fit a row on a phone.
LEGEND_ROW = 20
LEGEND_LETTERS = 44


@dataclass(frozen=True, eq=False)
class Series:
    """`hue` is a position in the palette, or None for gray. `low` and `high` are an interval.

    With `z` (len(y), len(x)), the series is the curve on which z is zero.
    """

    name: str
    x: ArrayLike
    y: ArrayLike
    style: Style = "line"
    hue: int | None = None
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    z: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """`ticks` are the only marks on the x axis. `percent` names the axes that hold shares."""

    x_title: str
    y_title: str
    series: tuple[Series, ...]
    log: Literal["", "x", "y", "xy"] = ""
    percent: Literal["", "xy"] = ""
    ticks: tuple[float, ...] | None = None


def chart_figure(chart: Chart) -> go.Figure:
    bands = [_band(series) for series in chart.series if series.low is not None]
    figure = go.Figure([*bands, *map(_trace, chart.series)])
    longest = max(len(_shortened(series.name)) for series in chart.series)
    rows = -(-len(chart.series) // max(1, LEGEND_LETTERS // (longest + 6)))
    figure.update_layout(
        height=HEIGHT + LEGEND_ROW * rows,
        margin={"l": 0, "r": 8, "t": 8, "b": 0},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0, "maxheight": 0.6},
        legend_tracegroupgap=0,
        dragmode=False,
    )
    for axis, title in (("x", chart.x_title), ("y", chart.y_title)):
        options = {"title": plotly_text(title), "automargin": True, "hoverformat": ".3~g"}
        if axis in chart.log:
            options |= {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
        if axis in chart.percent:
            options |= {"tickformat": ".1~%", "hoverformat": ".1%"}
        figure.layout[f"{axis}axis"].update(options)
    if chart.ticks:
        figure.update_xaxes(tickvals=chart.ticks, tickmode="array")
    return figure


def _color(series: Series) -> str:
    return NEUTRAL if series.hue is None else color(series.hue)


def _shortened(name: str) -> str:
    """Cut in the middle, because long names tend to differ at their ends."""
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def _trace(series: Series) -> go.Scatter | go.Contour:
    style, shade = series.style, _color(series)
    line = {"color": shade, "width": 2, "dash": "dot" if style == "dashed" else "solid"}
    shared = {
        "name": plotly_text(_shortened(series.name)),
        "x": series.x,
        "y": series.y,
        "line": line,
        "showlegend": True,
        "legendgroup": str(id(series)),
    }
    if series.z is not None:
        level = {"start": 0, "end": 0, "size": 1, "coloring": "none"}
        return go.Contour(z=series.z, contours=level, hoverinfo="skip", **shared)
    marker = {"color": shade, "symbol": SYMBOLS[(series.hue or 0) % len(SYMBOLS)], "size": 7}
    if style == "ring":
        marker |= {"symbol": f"{marker['symbol']}-open", "size": 14, "line": {"width": 3}}
    mode = {"marked": "lines+markers", "dots": "markers", "ring": "markers"}.get(style, "lines")
    return go.Scatter(mode=mode, marker=marker, **shared)


def _band(series: Series) -> go.Scatter:
    x, low, high = map(np.asarray, (series.x, series.low, series.high))
    return go.Scatter(
        x=np.concatenate([x, x[::-1]]),
        y=np.concatenate([low, high[::-1]]),
        mode="none",
        fill="toself",
        fillcolor=faded(_color(series), 0.15),
        hoverinfo="skip",
        showlegend=False,
        legendgroup=str(id(series)),
    )
