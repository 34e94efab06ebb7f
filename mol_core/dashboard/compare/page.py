"""The page: the models at the top, and one tab per question. Only the open tab is computed."""

from pathlib import Path

import streamlit as st

from mol_core.dashboard.compare import controls
from mol_core.dashboard.compare.auditing import auditing
from mol_core.dashboard.compare.differences import differences
from mol_core.dashboard.compare.mistakes import mistakes
from mol_core.dashboard.compare.pinned_models import FEWEST_MODELS, open_pinned
from mol_core.dashboard.compare.pins_row import pins_row
from mol_core.dashboard.compare.side_by_side import side_by_side
from mol_core.dashboard.compare.trying import trying
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import Frame
from mol_core.errors import InputError, listed

TABS = {
    "Side by side": side_by_side,
    "What changes": differences,
    "Mistakes": mistakes,
    "Audit": auditing,
    "Try them": trying,
}


def compare(page: Frame) -> None:
    st.html(Path(__file__).with_name("page.css"))
    pinned, unknown = open_pinned(page)
    with st.container():
        literal.heading("Compare models", 1)
        literal.caption(
            "Pin models in Explore or add them here, and click a name to change it. The address "
            "of this page reopens the same comparison."
        )
        if unknown:
            literal.notice(f"This study has no model for {listed(unknown)}.", "warning")
    if len(pinned.models) < FEWEST_MODELS:
        literal.notice("One model is best for every objective, so there is nothing to compare.")
        return
    pins_row(pinned)
    shown = {
        label: tab for label, tab in TABS.items() if pinned.comparison.classes or tab != mistakes
    }
    tabs = st.tabs(list(shown), **controls.linked(pinned, "tab", {tab: tab for tab in shown}))
    for tab, show in zip(tabs, shown.values(), strict=True):
        if tab.open:
            with tab:
                try:
                    show(pinned)
                except InputError as error:
                    literal.notice(error, "error")
