"""The Explore page's one widget: the JavaScript in web/, and the state that it shares with Python.

The browser reports the version of the front that it holds, the view that it settled on, and its
unanswered requests. Only this fragment runs again for that, and the front is sent only once.
"""

from contextlib import suppress
from pathlib import Path

import plotly
import streamlit as st

from mol_core.dashboard.explore.answers import answer, front_json
from mol_core.dashboard.loop.decisions import is_earlier, kept
from mol_core.dashboard.loop.earlier import in_place_of_explore
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.assets import served
from mol_core.dashboard.shell.frame import Frame, linked
from mol_core.errors import InputError
from mol_core.page.labels import in_form_words
from mol_core.page.payload import payload_of
from mol_core.page.report import WEB
from mol_core.page.view import View
from mol_core.page.vocabulary import Json

HERE = Path(__file__).parent
LOADER = (HERE / "loader.js").read_text("utf-8")
UNKNOWN_MODEL = "The link names a model that is not on this front. This is Balanced instead."
UPDATED = (
    "The model that was asked for is not on this front, so this is another one. The study was "
    "updated, which keeps only the models that were kept, downloaded or solved exactly."
)


@st.fragment
def explorer(page: Frame) -> None:
    key = page.key("explorer")
    browser = st.session_state.get(key, {}).get("browser") or {}
    page.remember(View(browser["view"]) if browser.get("view") else _on_arrival(page))
    try:
        page = page.refreshed()
        if is_earlier(page.study, page.view.model):
            in_place_of_explore(page)
            return
        data = _data(page, browser)
    except InputError as error:
        literal.notice(f"The study {page.entry.title!r} cannot be shown. {error}", "error")
        return
    mount = st.components.v2.component(
        "explorer", html='<div class="ps"></div>', js=LOADER, isolate_styles=False
    )
    mount(key=key, data=data, on_browser_change=lambda: None)


def _on_arrival(page: Frame) -> View:
    """An address that chooses a model is a whole decision. Others add to what this tab showed."""
    address = linked()
    chooses = address.fields.keys() & {"model", "weights", "best"}
    return address if chooses else page.view.but(**address.fields)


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
    if replies:
        # A request may have changed the study.
        page = page.refreshed()
    payload, changeable = payload_of(page.evaluator), page.library.can_change(page.entry)
    data: Json = {
        "plotly": served(Path(plotly.__file__).parent / "package_data") + "/plotly.min.js",
        "web": served(WEB),
        "study": page.entry.key,
        "version": payload.version,
        "model": page.view.model,
        # A new visit clears the address. Changed data has the browser write it again.
        "visit": st.session_state.get("visits"),
        "heard": browser.get("view"),
        "decisions": [
            {"name": name, "model": own.view.model, "view": str(own.view), "earlier": own.earlier}
            | {"inTab": own.in_tab, "fixed": not (own.in_tab or changeable)}
            for name, own in kept(page).items()
        ],
        "replies": replies,
    }
    if browser.get("version") != payload.version:
        view = page.view
        try:
            data["front"] = front_json(page, view)
        except InputError as error:
            data["notice"] = f"Only the link's model is shown. {in_form_words(error)}"
            view = view.only("model")
            data["front"] = front_json(page, view)
        if view.model not in (None, *payload.arrays(view).ids):
            data["notice"] = UPDATED if page.evaluator.record.archive.parents else UNKNOWN_MODEL
        elif not str(browser.get("version") or page.id).startswith(page.id):
            data.setdefault("notice", "This study was learned again meanwhile.")
    return data


def prepare(page: Frame) -> None:
    """The first look at a study predicts with every model, which takes a while on a large one."""
    st.session_state["visits"] = st.session_state.get("visits", 0) + 1
    with st.spinner("Measuring every model. This happens once."), suppress(InputError):
        payload_of(page.evaluator).front(page.about, View())
