"""Which form a browser tab shows.

The address names it, so that a reload and the Back button find it. On another page, whose address
people share and so must not name it, the tab's memory does.
"""

from dataclasses import dataclass, field

import streamlit as st

from mol_core.dashboard.new_study.drafts import Draft, DraftStore
from mol_core.dashboard.shell.memory import memory


@dataclass
class Tab:
    """`own` gives this tab's copy for each token that it has met, and `written` is the address's.

    left: the form that was open before another job was shown.
    lost: the address named a form that the server does not have.
    """

    drafts: DraftStore
    draft: Draft = field(default_factory=Draft)
    own: dict[str, str] = field(default_factory=dict)
    written: str | None = None
    left: Draft | None = None
    lost: bool = False

    def open(self, draft: Draft, *, returnable: bool = False) -> None:
        self.left = (self.left or self.draft) if returnable and self.draft.begun else None
        self.draft, self.lost = draft, False

    def follow(self, token: str) -> None:
        """Another tab's form is copied, so that two tabs with one address stay apart."""
        known = self.drafts.find(self.own.get(token, token))
        self.open(Draft() if known is None else known if token in self.own else known.copy())
        self.own[token], self.lost = self.draft.token, known is None


def current_tab(drafts: DraftStore) -> Tab:
    tab: Tab = st.session_state.setdefault("new study", Tab(drafts))
    linked = st.query_params.get("draft")
    if (token := linked or memory().draft) and token != tab.written:
        tab.follow(token)
    tab.written = memory().draft = tab.draft.token if tab.draft.begun else None
    if tab.written:
        drafts.remember(tab.draft)
        tab.own[tab.written], tab.lost = tab.written, False
    if linked != tab.written:
        st.query_params.from_dict({"draft": tab.written} if tab.written else {})
    return tab
