"""The page: the models at the top, and one tab per question. Only the open tab is computed."""

from functools import partial
from pathlib import Path

import streamlit as st

from mol_core.dashboard.compare import controls
from mol_core.dashboard.compare.auditing import auditing
from mol_core.dashboard.compare.compared import FEWEST_MODELS, Compared, open_compared
from mol_core.dashboard.compare.differences import differences
from mol_core.dashboard.compare.mistakes import mistakes
from mol_core.dashboard.compare.models_row import models_row
from mol_core.dashboard.compare.side_by_side import side_by_side
from mol_core.dashboard.compare.trying import trying
from mol_core.dashboard.loop.earlier import earlier_card
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import Frame
from mol_core.errors import InputError, listed
from mol_core.measures.definitions import UNDER_REVIEW

TABS = {
    "Side by side": side_by_side,
    "What changes": differences,
    "Mistakes": mistakes,
    "Audit": auditing,
    "Try them": trying,
}


def compare(page: Frame) -> None:
    st.html(Path(__file__).with_name("page.css"))
    compared, unknown = open_compared(page)
    with st.container():
        literal.heading("Compare models", 1)
        literal.caption(
            "Keep decisions in Explore, or add models here. Renaming or removing one changes only "
            "this comparison, which the address of this page reopens."
        )
        if unknown:
            literal.notice(f"This study has no model for {listed(unknown)}.", "warning")
        for at, name in enumerate(compared.earlier):
            rest = {other: view for other, view in compared.views.items() if other != name}
            earlier_card(page, compared.views[name], name, str(at), partial(compared.set, rest))
    models_row(compared)
    with st.container():
        if compared.comparison.candidates.reviews:
            literal.caption(f"A person takes some cases. {UNDER_REVIEW}")
    left_out = [] if compared.comparison.classes else [mistakes]
    if len(compared.models) < FEWEST_MODELS:
        literal.notice("There is only one model here, so it is shown by itself.")
        left_out += [side_by_side]
    if len(compared.predicting.models) < FEWEST_MODELS:
        left_out += [differences]
    shown = {label: tab for label, tab in TABS.items() if tab not in left_out}
    tabs = st.tabs(list(shown), **controls.linked(compared, "tab", {tab: tab for tab in shown}))
    for tab, show in zip(tabs, shown.values(), strict=True):
        if tab.open:
            with tab:
                try:
                    show(_on_new_rows(compared) if show in (differences, trying) else compared)
                except InputError as error:
                    literal.notice(error, "error")


def _on_new_rows(compared: Compared) -> Compared:
    if names := compared.baselines:
        literal.caption(f"A column cannot predict, so this leaves out {listed(names)}.")
    return compared.predicting
