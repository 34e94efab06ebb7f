"""Which decision the Check page is about."""

import streamlit as st

from mol_core.dashboard.loop.decisions import chosen_in, is_drawn, kept
from mol_core.dashboard.shell.frame import Frame, linked
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.spellings import QUERY_KEYS
from mol_core.page.view import View

SELECT_WIDTH = 340


def to_check(page: Frame) -> tuple[Assessment, str]:
    """The address's decision, or else Explore's. Also words for where it is from."""
    view, key = linked() if linked().model else page.view, page.key("checked decision")
    views, name = {name: own.view for name, own in kept(page).items()}, None

    def switch() -> None:
        fields = views.get(st.session_state[key], page.view).fields
        st.query_params.from_dict({"study": [page.entry.key], **fields})

    if views:
        asked = view.only(*QUERY_KEYS).fields
        fitting = [k for k, own in views.items() if own.only(*QUERY_KEYS).fields == asked]
        if st.session_state.get(key) not in fitting:
            st.session_state[key] = next(iter(fitting), None)
        name = st.selectbox(
            "Decision",
            list(views),
            index=None,
            key=key,
            on_change=switch,
            placeholder="Choose a kept decision",
            width=SELECT_WIDTH,
        )
    chosen = chosen_in(page.study, view)
    # The address holds the decision, so that a link or a reload checks the same. So does the tab,
    # which comes back to it from any other page.
    page.remember(view if view.model else view.but(**View.of(chosen).fields))
    if not linked().model:
        st.query_params.update(page.view.fields)
    said = [f"kept as {name!r}"] if name else []
    if not is_drawn(page.study, chosen.id):
        said.append("from before this study was updated or learned again")
    return chosen, ", ".join(said) or "as chosen in Explore"
