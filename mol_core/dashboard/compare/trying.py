"""Score a typed row or an uploaded table with each model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from mol_core.analysis.compare import trials
from mol_core.analysis.scoring import score_prefix
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.compared import Compared
from mol_core.dashboard.compare.mistakes import score_notes
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.fields import Fields
from mol_core.dashboard.shell.new_rows import new_rows
from mol_core.deciding.checking.new_rows import open_for
from mol_core.errors import InputError
from mol_core.page import wording
from mol_core.page.labels import in_form_words
from mol_core.tables.columns import Column, ReadOptions
from mol_core.tables.safe_csv import to_csv

# The other columns of a wide table keep their typical value until they are asked for.
MOST_FIELDS = 24
ROWS_SHOWN = 200
EMPTY = "Empty"


@dataclass(frozen=True, eq=False)
class ScoredTable:
    """`csv` is made ahead, because a download that is made on the click fails during a redraw."""

    head: pd.DataFrame
    rows: int
    csv: bytes
    notices: Sequence[str]


def trying(compared: Compared) -> None:
    if compared.comparison.store.needs_trust:
        literal.notice(wording.NO_NEW_ROWS)
        return
    with st.container(border=True, key="card-row"):
        _row(compared)
    with st.container(border=True, key="card-upload"):
        _table(compared)


def _row(compared: Compared) -> None:
    record = compared.comparison.record
    literal.heading("Try one row", 3)
    literal.caption("It starts as a typical row. An empty field is a missing value.")
    if (key := compared.page.key("row")) not in st.session_state:
        st.session_state[key] = trials.typical_row(record.problem)
    fields, features = Fields(st.session_state[key], key), list(record.problem.features)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        if others := {column.name: column for column in features[MOST_FIELDS:]}:
            more = st.multiselect(
                "More columns",
                others,
                key=compared.page.key("more"),
                select_all=False,
                persist_state="session",
            )
            features[MOST_FIELDS:] = [others[name] for name in more]
        with st.container(horizontal=True, vertical_alignment="bottom", key="cells"):
            for column in features:
                _cell(fields, column, trials.categories(record.problem, column))
    with right:
        try:
            predicted, notices = trials.score_row(compared.comparison, fields.values)
        except InputError as error:
            literal.notice(error, "error")
            return
        rows = [
            [markup.named(at, name), _prediction(compared, predicted.iloc[at])]
            for at, name in enumerate(compared.names)
        ]
        st.html(markup.grid([markup.card("Predictions", "", ("Model", "Says"), rows)], "predicted"))
        _notices(notices)
    why = [
        markup.card(markup.named(at, name), "", (), [[escape(text)] for text in reasons.dropna()])
        for at, (name, (_, reasons)) in enumerate(
            zip(compared.names, predicted.filter(regex=r"^reason\.").iterrows(), strict=True)
        )
    ]
    literal.caption("What mattered most, against an average row:")
    st.html(markup.grid(why, "reasons"))
    score_notes(compared)


def _cell(fields: Fields, column: Column, categories: list[Any]) -> None:
    options = {"label": literal.code(column.name), "placeholder": EMPTY}
    if column.kind == "number" and not column.clock:
        fields.number(column.name, format="%g", step=1.0, **options)
    elif column.free_text:
        with st.container(key=f"sentence-{column.name.encode().hex()}"):
            fields.text(column.name, **options)
    elif column.kind in ("number", "date"):
        fields.text(column.name, **options)
    else:
        fields.one(column.name, categories, accept_new_options=column.kind == "text", **options)


def _prediction(compared: Compared, predicted: pd.Series) -> str:
    classes, prediction = compared.comparison.classes, predicted["prediction"]
    if not classes:
        return markup.stacked(markup.number(prediction, digits=5))
    prefix = score_prefix(compared.comparison.record)
    scores = predicted[[f"{prefix}{name}" for name in classes]].to_numpy(float)
    at = 1 if len(classes) == 2 else scores.argmax()
    score, kind = markup.number(scores[at], percent=True), prefix.rstrip(".").capitalize()
    return markup.stacked(str(prediction), f"{kind} of {classes[at]}: {score}")


def _table(compared: Compared) -> None:
    literal.heading("Score a table", 3)
    literal.caption(f"It needs the columns above, in any order. {wording.NOT_KEPT}")
    question = [(name, compared.models[name]) for name in compared.names]
    work, show = partial(_scored, compared), partial(_result, compared)
    new_rows(compared.page, "Table to score", question, work, show)


def _scored(compared: Compared, path: Path, options: ReadOptions) -> ScoredTable:
    table = open_for(compared.comparison.record, path, options)
    scored, notices = trials.score_table(compared.comparison, compared.names, table)
    head = scored.head(ROWS_SHOWN).copy(deep=True)
    return ScoredTable(head, len(scored), to_csv(scored).encode(), notices)


def _notices(notices: Sequence[str]) -> None:
    if notices:
        literal.notice("\n".join(map(in_form_words, notices)), "warning")


def _result(compared: Compared, found: ScoredTable) -> None:
    _notices(found.notices)
    st.dataframe(found.head, hide_index=True, placeholder="")
    rows = "the row" if found.rows == 1 else f"all {found.rows:,} rows"
    controls.download(compared, f"Download {rows}", found.csv, "scored", "primary")
