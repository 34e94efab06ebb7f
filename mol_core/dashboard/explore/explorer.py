"""The Explore page's one widget: the JavaScript in web/, and the state that it shares with Python.

The browser reports the version of the front that it holds, the model that it settled on, and its
unanswered requests. Only this fragment runs again for that, and the front is sent only once.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import plotly
import streamlit as st
from streamlit.components.v1 import declare_component

from mol_core.dashboard.explore import downloads
from mol_core.dashboard.explore.answers import answer
from mol_core.dashboard.explore.payload import Json, as_json, payload_of
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.pins import pins
from mol_core.errors import InputError

HERE = Path(__file__).parent
LOADER = (HERE / "loader.js").read_text("utf-8")
UNKNOWN_MODEL = "The link names a model that is not on this front. This is Balanced instead."


def _served(name: str, folder: Path) -> str:
    """The address of a folder. Streamlit serves a declared component's files, mounted or not."""
    return f"component/{declare_component(name, path=folder).name}"


@st.fragment
def explorer(page: Frame) -> None:
    key = "explorer-" + page.entry.key.encode().hex()
    browser = st.session_state.get(key, {}).get("browser") or {}
    # The address names the model on arrival. From then on the browser keeps it up to date.
    if model := browser.get("model") or st.query_params.get("model"):
        page.choose(model)
    try:
        page = replace(page, study=page.library.open(page.entry))
        data = _data(page, browser)
    except InputError as error:
        literal.notice(f"The study {page.entry.title!r} cannot be shown. {error}", "error")
        return
    mount = st.components.v2.component(
        "explorer", html='<div class="ps"></div>', js=LOADER, isolate_styles=False
    )
    mount(key=key, data=data, on_browser_change=lambda: None)


def _replies(page: Frame, requests: list[Json]) -> dict[str, Json]:
    """Each request is answered once, and its reply is sent until the browser stops asking."""
    replies = st.session_state.setdefault("replies", {})
    for received in replies.keys() - {request["id"] for request in requests}:
        del replies[received]
    for request in requests:
        if request["id"] not in replies:
            replies[request["id"]] = answer(page, request)
    return dict(replies)


def _data(page: Frame, browser: Json) -> Json:
    replies = _replies(page, browser.get("requests", []))
    payload, entry = payload_of(page.study), page.entry
    data: Json = {
        "plotly": _served("plotly", Path(plotly.__file__).parent / "package_data")
        + "/plotly.min.js",
        "web": _served("web", HERE / "web"),
        "version": payload.version,
        "model": page.model,
        "pins": list(pins(entry.key).items()),
        "replies": replies,
    }
    if browser.get("version") != payload.version:
        data["front"] = as_json(payload.front(entry) | {"formats": downloads.menu(page.study)})
        data["notice"] = page.model and page.model not in payload.ids and UNKNOWN_MODEL
    return data


def prepare(page: Frame) -> None:
    """The first look at a study predicts with every model, which takes a while on a large one."""
    with st.spinner("Measuring every model. This happens once."), suppress(InputError):
        payload_of(page.study).front(page.entry)
