"""A button that saves a file, which is made when it is clicked.

Leaving a field for the button redraws the page. `st.download_button` would then give the file
from before, or, with a function as its data, fail. So the click goes to the server behind the last
answer, and the file comes back through a component.
"""

from base64 import b64encode
from collections.abc import Callable
from typing import Any
from uuid import uuid4

import streamlit as st

from mol_core.dashboard.shell import literal

# The last file is sent with every redraw, since the browser may skip one.
SAVE_ONCE = """
export default function ({ data: { click, name, content } }) {
  const saved = (window.paretoscopeSaved ??= new Set());
  if (!click || saved.has(click)) return;
  saved.add(click);
  const text = atob(content);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
"""


def file_button(
    label: str, key: str, make: Callable[[], tuple[str, bytes]], **options: Any
) -> None:
    """`make` gives the file's name and content, or raises `InputError`."""
    state = st.session_state

    def clicked() -> None:
        state["file asked"] = key

    with st.container(gap=None, width=options.get("width", "stretch")):
        st.button(label, key=f"save-{key}", on_click=clicked, **options)
        with st.container(), literal.showing_errors():
            if state.get("file asked") == key and not options.get("disabled"):
                try:
                    name, content = make()
                finally:
                    del state["file asked"]
                encoded = b64encode(content).decode()
                state["file made"] = {key: {"click": uuid4().hex, "name": name, "content": encoded}}
        data = state.get("file made", {}).get(key, {})
        st.components.v2.component("file", js=SAVE_ONCE)(key=f"file-{key}", data=data)
