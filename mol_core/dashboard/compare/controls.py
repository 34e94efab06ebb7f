"""Widgets that several tabs share."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mol_core.dashboard.compare.pinned_models import PinnedModels
from mol_core.dashboard.shell import literal
from mol_core.measures.definitions import Measure

SELECT_WIDTH = 240


def toolbar() -> st.delta_generator.DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def pick(
    pinned: PinnedModels, key: str, label: str, options: Sequence[Any], default: int = 0
) -> int:
    """The index of one option, asked for only if there is a choice. It outlives a change of tab."""
    if len(options) == 1:
        return 0
    texts = [str(option) for option in options]
    # Streamlit tells options apart by their text.
    texts = [f"{it} ({at + 1})" if texts.count(it) > 1 else it for at, it in enumerate(texts)]
    key = pinned.key(key)
    chosen = st.selectbox(
        label, texts, default, key=key, width=SELECT_WIDTH, persist_state="session"
    )
    return texts.index(chosen)


def pick_class(pinned: PinnedModels, key: str) -> int:
    classes = pinned.comparison.classes
    return pick(pinned, key, "Class", classes, int(len(classes) == 2))


def pick_measure(pinned: PinnedModels, key: str, measures: Sequence[Measure]) -> Measure:
    by_label = {measure.label: measure for measure in measures}
    chosen = st.segmented_control(
        "Measure",
        list(by_label),
        default=measures[0].label,
        required=True,
        key=pinned.key(key),
        wrap=True,
        persist_state="session",
    )
    return by_label[chosen]


def download(pinned: PinnedModels, text: str, csv: Any, name: str, kind: Any = "secondary") -> None:
    file, icon = f"{literal.file_stem(pinned.page.entry.name)}-{name}.csv", ":material/download:"
    st.download_button(text, csv, file, "text/csv", on_click="ignore", type=kind, icon=icon)


def plot(figure: go.Figure, key: str, alt: str) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False}, alt=alt)
