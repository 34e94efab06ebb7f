"""Which form a browser tab shows.

The address names it, so that a reload and the Back button find it. The session finds it after a
switch of pages, and the tab's own storage after a reload on another page, whose address people
share and so must not name it.
"""

from dataclasses import dataclass, field

import streamlit as st

from mol_core.dashboard.new_study.drafts import Draft, DraftStore

REMEMBER = """
export default function ({ data, setStateValue }) {
  const known = sessionStorage.getItem("paretoscope-draft");
  if (data.token) sessionStorage.setItem("paretoscope-draft", data.token);
  else if (data.fresh && known) setStateValue("token", known);
  else sessionStorage.removeItem("paretoscope-draft");
}
"""


@dataclass
class Tab:
    """`own` gives this tab's copy for each token that it has met, and `written` is the address's.

    left: the form that was open before another job was shown.
    lost: the address named a form that the server does not have. fresh: no form was open yet.
    """

    drafts: DraftStore
    draft: Draft = field(default_factory=Draft)
    own: dict[str, str] = field(default_factory=dict)
    written: str | None = None
    left: Draft | None = None
    lost: bool = False
    fresh: bool = True

    def open(self, draft: Draft, *, returnable: bool = False) -> None:
        self.left = (self.left or self.draft) if returnable and self.draft.begun else None
        self.draft, self.lost, self.fresh = draft, False, False

    def follow(self, token: str) -> None:
        """Another tab's form is copied, so that two tabs with one address stay apart."""
        known = self.drafts.find(self.own.get(token, token))
        self.open(Draft() if known is None else known if token in self.own else known.copy())
        self.own[token], self.lost = self.draft.token, known is None


def current_tab(drafts: DraftStore) -> Tab:
    tab: Tab = st.session_state.setdefault("new study", Tab(drafts))
    linked = st.query_params.get("draft")
    stored = st.session_state.get("remembered", {}).get("token")
    if linked and linked != tab.written:
        tab.follow(linked)
    elif stored and tab.fresh and not tab.draft.begun:
        tab.follow(stored)
    tab.written = tab.draft.token if tab.draft.begun else None
    if tab.written:
        drafts.remember(tab.draft)
        tab.own[tab.written], tab.lost, tab.fresh = tab.written, False, False
    if linked != tab.written:
        st.query_params.from_dict({"draft": tab.written} if tab.written else {})
    remember = st.components.v2.component("remember", js=REMEMBER)
    data = {"token": tab.written, "fresh": tab.fresh}
    remember(key="remembered", data=data, on_token_change=lambda: None)
    return tab
