"""Uploads that outlast their widget, and the new rows that Try them and Check work on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.fields import Fields
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.reading import read_options, reading_fields
from mol_core.dashboard.shell.uploads import MAX_UPLOAD_MB, shared_scratch
from mol_core.errors import InputError
from mol_core.tables.columns import ReadOptions

Result = TypeVar("Result")


def uploader(label: str, take: Callable[[str, bytes], None], help: str | None = None) -> None:
    """Hands a file over once. The widget is then replaced, which frees its memory."""
    turns = st.session_state.setdefault("uploaders", {})
    key = f"upload-{label}-{turns.get(label, 0)}"
    file = st.file_uploader(label, key=key, help=help, max_upload_size=MAX_UPLOAD_MB)
    if file is None:
        return
    with literal.showing_errors():
        take(file.name, file.getvalue())
        turns[label] = turns.get(label, 0) + 1
        st.rerun()


@dataclass
class _UploadedRows:
    """One tab's file for one study, how it is read, and what was last `found` when so `asked`."""

    study: str
    name: str = ""
    content: bytes = b""
    options: dict[str, Any] = field(default_factory=dict)
    asked: object = None
    found: Any = None

    def take(self, name: str, content: bytes) -> None:
        self.name, self.content, self.asked, self.found = name, content, None, None


def new_rows(
    page: Frame,
    label: str,
    question: object,
    work: Callable[[Path, ReadOptions], Result],
    show: Callable[[Result], None],
) -> None:
    """Asks for a table, and shows what `work` makes of it, anew whenever `question` changes.

    The tab keeps both the question and the result, so neither may hold the study.
    """
    key = f"rows-{label}"
    if key not in st.session_state or st.session_state[key].study != page.entry.key:
        st.session_state[key] = _UploadedRows(page.entry.key)
    rows: _UploadedRows = st.session_state[key]
    uploader(label, rows.take)
    if not rows.name:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(rows.name)
        st.button("Remove", key=f"remove-{label}", on_click=rows.take, args=("", b""))
    options = read_options(rows.options)
    with st.container():
        if rows.asked != (page.id, question, options):
            scratch = shared_scratch(page.library.settings)
            try:
                with st.spinner("Reading"), scratch.passing(rows.name, rows.content) as path:
                    rows.found = work(path, options)
            except InputError as error:
                # A new error, because the traceback would keep the table in memory.
                rows.found = InputError(error)
            rows.asked = page.id, question, options
    refused = isinstance(rows.found, InputError)
    with st.container():
        if refused:
            literal.notice(rows.found, "error")
        else:
            show(rows.found)
    with st.expander("How the file is read", refused or options != ReadOptions()):
        reading_fields(Fields(rows.options, page.key(key)))
