"""Users' names as literal text on a page and in a file name.

Most of Streamlit reads Markdown, in which `![](url)` fetches the URL. `st.text`, `st.code`,
`st.dataframe` and the options of a selectbox are literal already.
"""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Literal

import pandas as pd
import streamlit as st

from mol_core.analysis.card.markdown import fence
from mol_core.errors import InputError
from mol_core.page.labels import in_form_words

Tone = Literal["info", "success", "warning", "error"]

# File systems allow 255 bytes, a letter takes up to four, and an id and a suffix follow.
LONGEST_STEM = 48


def code(text: object) -> str:
    """A Markdown code span, for a name inside a widget's label."""
    # Streamlit rewrites `:material/` even in code, unless a word joiner splits it.
    line = " ".join(str(text).split()).replace(":material/", ":\u2060material/")
    return f"{fence(line, 1)} {line} {fence(line, 1)}"


def heading(text: object, level: Literal[1, 2, 3, 4] = 2) -> None:
    st.html(f'<h{level} class="literal-heading">{html.escape(str(text))}</h{level}>')


def caption(text: object) -> None:
    st.html(f'<p class="literal-caption">{html.escape(str(text))}</p>')


def notice(message: object, tone: Tone = "info") -> None:
    """What `st.info`, `st.warning` and `st.error` show: no Markdown, and the forms' words."""
    role, text = "alert" if tone == "error" else "status", in_form_words(message)
    st.html(f'<div class="literal-notice {tone}" role="{role}">{html.escape(text)}</div>')


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        notice(error, "error")


def table(frame: pd.DataFrame) -> None:
    """For texts that `st.dataframe` would cut off. On a phone, each row is a block of its own."""
    labels = [html.escape(str(name)) for name in frame.columns]
    head = "".join(f'<th scope="col">{label}</th>' for label in labels)
    cell = '<td data-label="{}">{}</td>'.format
    rows = frame.astype(str).map(html.escape).to_numpy()
    body = "".join(f"<tr>{''.join(map(cell, labels, row))}</tr>" for row in rows)
    st.html(f'<table class="literal-table"><thead><tr>{head}</tr></thead>{body}</table>')


def when(moment: datetime) -> str:
    """The server does not know its reader's time zone."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def file_stem(name: str) -> str:
    """Letters, digits and hyphens only, so that a name is never a path."""
    return "-".join(re.findall(r"\w+", name))[:LONGEST_STEM] or "study"
