"""What every page starts with: the top bar, the study selector and the address.

page = frame("Compare")                      # stops the script if no study opens
page = plain_frame("New study")              # a page that needs no study
"""

import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import streamlit as st

from mol_core import Study
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.launch import APP_FOLDER
from mol_core.dashboard.shell.library import Entry, Library, shared_library
from mol_core.dashboard.shell.memory import VIEW, held, memory, recall
from mol_core.dashboard.shell.settings import Settings
from mol_core.demos.catalog import DEMOS
from mol_core.errors import InputError
from mol_core.measures.evaluator import Evaluator
from mol_core.page.payload import About
from mol_core.page.view import View
from mol_core.study.study import evaluator_of

WEB = Path(__file__).with_name("web")
EXPLORE, MORE_DATA, CHECK = "app.py", "pages/3_More_data.py", "pages/4_Check.py"
OF_A_STUDY = (EXPLORE, "pages/2_Compare.py", MORE_DATA, CHECK)
SCRIPT = (WEB / "frame.js").read_text("utf-8")


@dataclass(frozen=True)
class PlainFrame:
    library: Library

    @property
    def read_only(self) -> bool:
        return self.library.settings.read_only

    @property
    def folder(self) -> Path:
        return self.library.settings.folder


@dataclass(frozen=True)
class Frame(PlainFrame):
    """Streamlit keeps a tab's callbacks and fragments, even after the tab is closed.

    So those hold a frame and never a study, which the library could then not free.
    """

    entry: Entry
    opened: weakref.ref[Study]

    @property
    def study(self) -> Study:
        """Shared by all browsers: change it only through the library."""
        return self.opened() or self.library.open(self.entry)

    @property
    def evaluator(self) -> Evaluator:
        return evaluator_of(self.study)

    @property
    def id(self) -> str:
        """An update or a new fit changes it."""
        return self.evaluator.record.archive.id

    @property
    def about(self) -> About:
        return About(self.entry.title, self.entry.description, self.entry.credit)

    def key(self, widget: str) -> str:
        """A widget starts afresh in another study, where its value may mean nothing."""
        return f"{widget}-{self.entry.key.encode().hex()}"

    def refreshed(self) -> "Frame":
        """With the study as its folder has it now."""
        return replace(self, opened=weakref.ref(self.library.open(self.entry)))

    @property
    def view(self) -> View:
        """The decision that this tab last explored or checked in this study."""
        opening = DEMOS[self.entry.demo].view if self.entry.demo else ""
        return held(self.entry.key, VIEW, lambda: View(opening))

    def remember(self, view: View) -> None:
        memory().studies.setdefault(self.entry.key, {})[VIEW] = view


def linked() -> View:
    """What the address says."""
    return View().but(**{key: st.query_params.get_all(key) for key in st.query_params})


def plain_frame(title: str) -> PlainFrame:
    library = shared_library(Settings.current())
    _begin(title)
    _top_bar(library, memory().study)
    return PlainFrame(library)


def frame(title: str) -> Frame:
    library = shared_library(Settings.current())
    _begin(title)
    entries = library.entries()
    key = st.query_params.get("study") or memory().study or _first(library)
    with _top_bar(library, key if key in entries else None):
        if entries:
            _selector(entries, key)
    if not entries:
        _stop("There is no study here yet. Learn one on New study, or with `paretoscope fit`.")
    if key not in entries:
        _stop(f"There is no study named {key!r} here. Choose one from the list above.")
    memory().study = key
    if st.query_params.get("study") != key:
        st.query_params["study"] = key
    return Frame(library, entries[key], weakref.ref(_opened(library, entries[key])))


def explore(study: str, view: View | None = None) -> None:
    """Go to the Explore page. `study` is an `Entry.key`: for a user's study, its folder's name."""
    go(EXPLORE, study, view.fields if view else {})


def go(script: str, study: str, query: Mapping[str, list[str]]) -> None:
    st.switch_page(script, query_params={"study": [study], **query})


def _first(library: Library) -> str | None:
    """The study that a bare address opens: the newest that is whole, or else the first demo."""
    entries = library.entries().values()
    own = [entry for entry in entries if entry.demo is None]
    for entry in sorted(own, key=lambda entry: -entry.path.stat().st_mtime):
        try:
            library.open(entry)
        except InputError:
            continue
        return entry.key
    return next((entry.key for entry in [*entries][len(own) :] + own), None)


def _begin(title: str) -> None:
    st.set_page_config(f"{title} · Paretoscope", WEB / "icon.svg", layout="wide")
    st.html(WEB / "frame.css")
    recall(explores=title == "Explore")


def _top_bar(library: Library, study: str | None) -> st.delta_generator.DeltaGenerator:
    bar = st.container(key="top-bar", horizontal=True, vertical_alignment="center", gap="xsmall")
    brand = f'<span class="brand">Paretoscope</span><script>{SCRIPT}</script>'
    bar.html(brand, width="content", unsafe_allow_javascript=True)
    labels = {EXPLORE: "Explore"} | {
        f"pages/{script.name}": script.stem.lstrip("0123456789_").replace("_", " ").capitalize()
        for script in sorted((APP_FOLDER / "pages").glob("[!_]*.py"))
    }
    for script, label in labels.items():
        # A page that had to add the study to its address would cost the Back button a step.
        query = {"study": study} if study and script in OF_A_STUDY else None
        bar.page_link(script, label=label, query_params=query)
    bar.space("stretch")
    if library.settings.read_only:
        bar.badge("Read-only", color="gray")
    return bar


def _selector(entries: dict[str, Entry], key: str | None) -> None:
    def switch() -> None:
        st.query_params.from_dict({"study": st.session_state["study-selector"]})

    st.session_state["study-selector"] = key if key in entries else None
    st.selectbox(
        "Study",
        entries,
        index=None if key not in entries else 0,
        format_func=lambda key: ("Demo: " if entries[key].demo else "") + entries[key].title,
        key="study-selector",
        on_change=switch,
        placeholder="Choose a study",
        label_visibility="collapsed",
        width=340,
    )


def _opened(library: Library, entry: Entry) -> Study:
    slot = st.empty()

    def show(stage: str, done: float) -> None:
        slot.progress(done, f"Learning this demo, which happens once. {stage}")

    if not library.is_learned(entry):
        show("", 0.0)
    try:
        study = library.open(entry, show)
    except InputError as error:
        _stop(f"The study {entry.title!r} cannot be opened. {error}", "error")
    slot.empty()
    return study


def _stop(message: str, tone: literal.Tone = "info") -> NoReturn:
    literal.notice(message, tone)
    st.stop()
