"""A chart of lines, bands and points as a record, and its figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from mol_core.plots.literal import plotly_text, shortened
from mol_core.plots.palette import NEUTRAL, color, faded

Style = Literal["line", "dashed", "marked", "dots", "ring"]

# Shapes tell series apart where colors do not.
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x")
LONGEST_NAME = 38
HEIGHT = 400
# A long legend gets a row per series beyond these, which is what it takes on a phone.
FREE_ROWS = 6
LEGEND_ROW = 20
# Plotly would write 0.0001 as 100µ.
AXIS = {"automargin": True, "exponentformat": "power", "minexponent": 6, "separatethousands": True}


@dataclass(frozen=True, eq=False)
class Series:
    """`hue` is a position in the palette, or None for gray. `low` and `high` are an interval.

    With `z` (len(y), len(x)), the series is the curve on which z is zero. One that is `folded`
    is drawn after a click on its name.
    """

    name: str
    x: ArrayLike
    y: ArrayLike
    style: Style = "line"
    hue: int | None = None
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    z: np.ndarray | None = None
    folded: bool = False


@dataclass(frozen=True, eq=False)
class Chart:
    """`ticks` are the only marks on the x axis. With `percent`, both axes hold shares.

    The y axis takes in at least the values of `reach`.
    """

    x_title: str
    y_title: str
    series: Sequence[Series]
    log: Literal["", "x", "xy"] = ""
    percent: bool = False
    ticks: tuple[float, ...] | None = None
    reach: tuple[float, ...] = ()


def plain_figure(traces: Sequence[object], height: int = 380) -> go.Figure:
    figure = go.Figure(traces).update_xaxes(AXIS).update_yaxes(AXIS)
    legend = {"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0}
    margin = {"l": 0, "r": 8, "t": 8, "b": 0}
    return figure.update_layout(height=height, margin=margin, legend=legend, dragmode=False)


def chart_figure(chart: Chart) -> go.Figure:
    bands, lines = [], []
    for at, series in enumerate(chart.series):
        visible = "legendonly" if series.folded else True
        lines.append(_trace(series).update(legendgroup=at, visible=visible))
        if series.low is not None:
            bands.append(_band(series).update(legendgroup=at))
    figure = plain_figure(
        bands + lines, HEIGHT + LEGEND_ROW * max(0, len(chart.series) - FREE_ROWS)
    )
    figure.update_layout(legend_maxheight=0.6, legend_tracegroupgap=0)
    for axis, title in (("x", chart.x_title), ("y", chart.y_title)):
        options = {"title": plotly_text(title), "hoverformat": ",.4~r"}
        if axis in chart.log:
            options |= {"type": "log", "dtick": "D2", "tickformat": ",~r"}
        if chart.percent:
            options |= {"tickformat": ".1~%", "hoverformat": ".1%"}
        figure.layout[f"{axis}axis"].update(options)
    if chart.reach:
        figure.update_yaxes(autorangeoptions_include=chart.reach)
    if chart.ticks:
        labels = [format(tick, ".0%" if chart.percent else ",g") for tick in chart.ticks]
        figure.update_xaxes(tickvals=chart.ticks, ticktext=labels, tickmode="array")
    return figure


def _color(series: Series) -> str:
    return NEUTRAL if series.hue is None else color(series.hue)


def _trace(series: Series) -> go.Scatter | go.Contour:
    style, shade = series.style, _color(series)
    line = {"color": shade, "width": 2, "dash": "dot" if style == "dashed" else "solid"}
    name = plotly_text(shortened(series.name, LONGEST_NAME))
    shared = {"name": name, "x": series.x, "y": series.y, "line": line, "showlegend": True}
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
    )
