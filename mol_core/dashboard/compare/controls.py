"""Widgets that several tabs share."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mol_core.analysis.explore.scorecard import Measure
from mol_core.dashboard.compare.pinned_models import Bench

SELECT_WIDTH = 240


def toolbar() -> st.delta_generator.DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def pick(bench: Bench, key: str, label: str, options: Sequence[Any], default: int = 0) -> int:
    """The index of one option, asked for only if there is a choice. It outlives a change of tab."""
    if len(options) == 1:
        return 0
    texts = [str(option) for option in options]
    # Streamlit tells options apart by their text.
    texts = [f"{it} ({at + 1})" if texts.count(it) > 1 else it for at, it in enumerate(texts)]
    key = bench.key(key)
    chosen = st.selectbox(
        label, texts, default, key=key, width=SELECT_WIDTH, persist_state="session"
    )
    return texts.index(chosen)


def pick_class(bench: Bench, key: str) -> int:
    classes = bench.lineup.classes
    return pick(bench, key, "Class", classes, int(len(classes) == 2))


def pick_measure(bench: Bench, key: str, measures: Sequence[Measure]) -> Measure:
    by_label = {measure.label: measure for measure in measures}
    chosen = st.segmented_control(
        "Measure",
        list(by_label),
        default=measures[0].label,
        required=True,
        key=bench.key(key),
        wrap=True,
        persist_state="session",
    )
    return by_label[chosen]


def plot(figure: go.Figure, key: str, alt: str) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False}, alt=alt)
