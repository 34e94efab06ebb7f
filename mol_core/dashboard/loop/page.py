"""The More data page: whether more would help, the way to add it, and what came of that."""

import streamlit as st

from mol_core.dashboard.loop import advising, updating
from mol_core.dashboard.loop.advice import advice
from mol_core.dashboard.loop.labeling import ADD_TAB
from mol_core.dashboard.loop.last_update import UPDATE_TAB, last_update
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import Frame
from mol_core.page.labels import CHANGE_TAB

ADVICE_TAB = "Would more data help?"
TABS = {
    ADVICE_TAB: advice,
    ADD_TAB: updating.adding,
    CHANGE_TAB: updating.changing,
    UPDATE_TAB: last_update,
}


def more_data(page: Frame) -> None:
    literal.heading("More data", 1)
    with st.container():
        if updating.is_running(page):
            return
    updated, key = page.study.last_update is not None, page.key("more data")
    labels = [label for label in TABS if updated or label != UPDATE_TAB]
    if (asked := st.query_params.get("tab")) not in labels:
        news = updated and not (advising.advice_of(page) or advising.job_of(page.id))
        asked = UPDATE_TAB if news else ADVICE_TAB
    st.session_state[key] = asked

    def switched() -> None:
        st.query_params["tab"] = st.session_state[key]

    for label, tab in zip(labels, st.tabs(labels, key=key, on_change=switched), strict=True):
        if tab.open:
            with tab, literal.showing_errors():
                TABS[label](page)
