"""What a browser tab has chosen, for as long as that tab is open.

A reload starts a new session, and an address holds only its own page's part. So the server keeps
each session's memory under a token, which the tab stores and shows to its next session.
"""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

Held = TypeVar("Held")

SCRIPT = (Path(__file__).with_name("web") / "memory.js").read_text("utf-8")
# A reload finds its memory as long as fewer than this many sessions were used since.
MAX_SESSIONS = 1000
VIEW = "view"


@dataclass
class Memory:
    """`browser` is the same in all tabs of one. `studies` has what is `held`, by a study's key.

    study, draft: the study that is open, and the token of New study's form.
    """

    browser: str = ""
    study: str | None = None
    draft: str | None = None
    studies: dict[str, dict[str, Any]] = field(default_factory=dict)


_memories = OrderedDict[str, Memory]()
_lock = threading.Lock()


def memory() -> Memory:
    return st.session_state["memory"]


def held(study: str, name: str, make: Callable[[], Held]) -> Held:
    """It is copied for the next session, so it may hold no study."""
    own = memory().studies.setdefault(study, {})
    if name not in own:
        own[name] = make()
    return own[name]


def recall(*, explores: bool) -> None:
    """Stops a new session's script until its tab has said who it is.

    A link from outside to a page that `explores` shows what it says, and no earlier choice.
    """
    state, named = st.session_state, st.query_params.get("study")
    token, told = state.setdefault("token", secrets.token_hex(16)), state.get("tab", {}).get("told")
    if "memory" not in state and told and told["token"] == token:
        # A copy, so that a duplicated tab goes its own way.
        found = deepcopy(_memories.get(told["earlier"], Memory()))
        found.browser = told["browser"]
        if explores and told["linked"]:
            found.study = None
            for key in found.studies.keys() & {named} if named else found.studies:
                found.studies[key].pop(VIEW, None)
        state["memory"] = found
    data = {"token": token, "known": "memory" in state}
    if data["known"]:
        with _lock:
            _memories[token] = memory()
            _memories.move_to_end(token)
            if len(_memories) > MAX_SESSIONS:
                _memories.popitem(last=False)
        data["view"] = str(memory().studies.get(named or memory().study or "", {}).get(VIEW, ""))
    st.components.v2.component("tab", js=SCRIPT)(key="tab", data=data, on_told_change=lambda: None)
    if not data["known"]:
        st.stop()


def forget_until(enough: Callable[[], bool]) -> None:
    """Frees the uploads of the sessions that were used longest ago."""
    with _lock:
        while _memories and not enough():
            _memories.popitem(last=False)
