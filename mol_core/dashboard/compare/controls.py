"""Widgets that several tabs share."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mol_core.dashboard.compare import address
from mol_core.dashboard.compare.compared import Compared
from mol_core.dashboard.shell import literal
from mol_core.measures.definitions import Measure

SELECT_WIDTH = 240


def toolbar() -> st.delta_generator.DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def linked(
    compared: Compared, key: str, texts: Mapping[str, str], default: int = 0
) -> dict[str, Any]:
    """A widget's keywords, with which it keeps its value in the address, under `key`.

    `texts` are what the widget shows for each value of the address.
    """
    settings, name = address.settings(compared.page.entry.key), compared.page.key(key)
    st.session_state[name] = texts.get(settings.get(key, ""), list(texts.values())[default])

    def changed() -> None:
        settings.update((key, it) for it, text in texts.items() if text == st.session_state[name])

    return {"key": name, "on_change": changed}


def pick(
    compared: Compared,
    key: str,
    label: str,
    options: Sequence[Any],
    default: int = 0,
    values: Sequence[str] | None = None,
) -> int:
    """The index of one option, asked for only if there is a choice. `values` are the address's."""
    if len(options) == 1:
        return 0
    texts = [str(option) for option in options]
    # Streamlit tells options apart by their text.
    texts = [f"{it} ({at + 1})" if texts.count(it) > 1 else it for at, it in enumerate(texts)]
    kept = linked(compared, key, dict(zip(values or texts, texts, strict=True)), default)
    return texts.index(st.selectbox(label, texts, width=SELECT_WIDTH, **kept))


def pick_model(compared: Compared, key: str, label: str, but: int | None = None) -> int:
    """It goes by the id, so that it stays the same model under another name.

    At first it is the user's own, if that is there.
    """
    among = [at for at in range(len(compared.names)) if at != but]
    names = [compared.names[at] for at in among]
    theirs = next((at for at, name in enumerate(names) if name in compared.baselines), 0)
    return among[pick(compared, key, label, names, theirs, [compared.models[k] for k in names])]


def pick_class(compared: Compared, key: str) -> int:
    return pick(compared, key, "Class", compared.comparison.classes, compared.sought or 0)


def typed(compared: Compared, key: str, label: str, **options: Any) -> str:
    """A line of text that the address keeps, under `key`."""
    settings, name = address.settings(compared.page.entry.key), compared.page.key(key)
    st.session_state[name] = settings.get(key, "")

    def changed() -> None:
        settings[key] = st.session_state[name]

    return str(st.text_input(label, key=name, on_change=changed, width=SELECT_WIDTH, **options))


def segments(compared: Compared, key: str, label: str, texts: Mapping[str, str]) -> int:
    shown, kept = list(texts.values()), linked(compared, key, texts)
    return shown.index(st.segmented_control(label, shown, required=True, wrap=True, **kept))


def pick_measure(compared: Compared, key: str, measures: Sequence[Measure]) -> Measure:
    labels = {measure.key: measure.label for measure in measures}
    return measures[segments(compared, key, "Measure", labels)]


def download(compared: Compared, text: str, csv: Any, name: str, kind: Any = "secondary") -> None:
    file, icon = f"{literal.file_stem(compared.page.entry.name)}-{name}.csv", ":material/download:"
    st.download_button(text, csv, file, "text/csv", on_click="ignore", type=kind, icon=icon)


def plot(figure: go.Figure, key: str, alt: str) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False}, alt=alt)
