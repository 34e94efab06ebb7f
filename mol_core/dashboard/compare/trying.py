"""Score a typed row or an uploaded table with each model."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from mol_core.analysis.compare import trials
from mol_core.analysis.safe_csv import to_csv
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.mistakes import score_notes
from mol_core.dashboard.compare.pinned_models import PinnedModels
from mol_core.dashboard.shell import literal, wording
from mol_core.dashboard.shell.fields import Fields
from mol_core.dashboard.shell.labels import in_form_words
from mol_core.dashboard.shell.reading import read_options, reading_fields
from mol_core.dashboard.shell.uploads import MAX_UPLOAD_MB, shared_scratch
from mol_core.errors import InputError
from mol_core.study.checking.new_rows import doubts, open_for
from mol_core.tables.columns import Column, ReadOptions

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
    notices: tuple[str, ...]


def trying(pinned: PinnedModels) -> None:
    if pinned.comparison.store.needs_trust:
        literal.notice(wording.NO_NEW_ROWS)
        return
    with st.container(border=True, key="card-row"):
        _row(pinned)
    with st.container(border=True, key="card-upload"):
        _table(pinned)


def _row(pinned: PinnedModels) -> None:
    record = pinned.comparison.record
    literal.heading("Try one row", 3)
    literal.caption("It starts as a typical row. An empty field is a missing value.")
    if (key := pinned.key("row")) not in st.session_state:
        st.session_state[key] = trials.typical_row(record.problem)
    fields, features = Fields(st.session_state[key], key), list(record.problem.features)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        if others := {column.name: column for column in features[MOST_FIELDS:]}:
            more = st.multiselect("More columns", others, key=pinned.key("more"), select_all=False)
            features[MOST_FIELDS:] = [others[name] for name in more]
        with st.container(horizontal=True, vertical_alignment="bottom", key="cells"):
            for column in features:
                _cell(fields, column, trials.categories(record.problem, column))
    with right:
        try:
            predicted = trials.score_row(pinned.comparison, fields.values)
        except InputError as error:
            literal.notice(error, "error")
            return
        rows = [
            [markup.named(at, name), _prediction(pinned, predicted.iloc[at])]
            for at, name in enumerate(pinned.names)
        ]
        st.html(markup.grid([markup.card("Predictions", "", ("Model", "Says"), rows)], "predicted"))
    score_notes(pinned)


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


def _prediction(pinned: PinnedModels, predicted: pd.Series) -> str:
    classes, prediction = pinned.comparison.classes, predicted["prediction"]
    if not classes:
        return markup.stacked(markup.number(prediction, digits=5))
    scored = classes[1] if len(classes) == 2 else prediction
    score = markup.number(predicted[f"probability.{scored}"], percent=True)
    return markup.stacked(str(prediction), f"Score for {scored}: {score}")


def _table(pinned: PinnedModels) -> None:
    literal.heading("Score a table", 3)
    literal.caption("It needs the columns above, in any order. The file is not kept.")
    key = pinned.key("scored")
    file = st.file_uploader("Table to score", key=key, max_upload_size=MAX_UPLOAD_MB)
    if file is None:
        st.session_state.pop("scored", None)
        return
    fields = Fields(st.session_state.setdefault(f"{key}-options", {}), key)
    options = read_options(fields.values)
    asked = (file.file_id, options, pinned.comparison, pinned.names)
    with st.container():
        if st.session_state.get("scored", [None])[0] != asked:
            with st.spinner("Scoring"):
                st.session_state["scored"] = asked, _scored(pinned, file, options)
    found = st.session_state["scored"][1]
    with st.container():
        if isinstance(found, str):
            literal.notice(found, "error")
        else:
            _result(pinned, found)
    with st.expander("How the file is read", isinstance(found, str) or options != ReadOptions()):
        reading_fields(
            fields, [column.name for column in pinned.comparison.record.problem.features]
        )


def _scored(pinned: PinnedModels, file: UploadedFile, options: ReadOptions) -> ScoredTable | str:
    """The table with its predictions, or why it was refused."""
    scratch = shared_scratch(pinned.page.library.settings)
    try:
        with scratch.passing(file.name, file.getvalue()) as path:
            table = open_for(pinned.comparison.record, path, options)
            notices = (*table.notices, *doubts(pinned.comparison.record, table.frame()))
            scored = trials.score_table(pinned.comparison, pinned.names, table)
    except InputError as error:
        return in_form_words(error)
    head = scored.head(ROWS_SHOWN).copy(deep=True)
    return ScoredTable(head, len(scored), to_csv(scored).encode(), notices)


def _result(pinned: PinnedModels, found: ScoredTable) -> None:
    if found.notices:
        literal.notice("\n".join(map(in_form_words, found.notices)), "warning")
    st.dataframe(found.head, hide_index=True, placeholder="")
    controls.download(pinned, f"Download all {found.rows:,} rows", found.csv, "scored", "primary")
