"""The Check page: whether the model that is chosen in Explore still holds on a new table."""

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from mol_core import Choice
from mol_core.analysis.safe_csv import to_csv
from mol_core.dashboard.explore.view import View
from mol_core.dashboard.shell import literal, wording
from mol_core.dashboard.shell.fields import Fields
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.reading import read_options, reading_fields
from mol_core.dashboard.shell.uploads import MAX_UPLOAD_MB, shared_scratch
from mol_core.errors import InputError, Message, listed
from mol_core.front.presets import BALANCED
from mol_core.study.checking.check import DRIFT, Check, Line
from mol_core.study.choice import judged, scores_of
from mol_core.study.deciding.decision import Decision
from mol_core.study.deciding.rules import Quantity, quantity_of
from mol_core.study.deciding.wording import shown, span
from mol_core.study.study import record_of, solver_of
from mol_core.tables.columns import ReadOptions


def checking(page: Frame) -> None:
    literal.heading("Does the model still hold?", 1)
    if solver_of(page.study).store.needs_trust:
        literal.notice(wording.NO_CHECK)
        return
    try:
        choice = _chosen(page)
    except InputError as error:
        literal.notice(error, "error")
        return
    rules = scores_of(choice).decision.rules
    literal.caption(
        f"Model {choice.id}, as chosen in Explore"
        + (f", under the rules {listed(rules)}" if rules else "")
        + ". Upload newer rows, with labels or without. Nothing is refitted, and the file is not "
        "kept."
    )
    key = f"check-{page.entry.key.encode().hex()}"
    file = st.file_uploader("New table", key=key, max_upload_size=MAX_UPLOAD_MB)
    if file is None:
        st.session_state.pop("checked", None)
        return
    fields = Fields(st.session_state.setdefault(f"{key}-options", {}), key)
    options = read_options(fields.values)
    asked = (file.file_id, options, choice.id, list(map(str, rules)))
    with st.container():
        if st.session_state.get("checked", [None])[0] != asked:
            with st.spinner("Checking"):
                st.session_state["checked"] = asked, _checked(page, choice, file, options)
    found = st.session_state["checked"][1]
    with st.container():
        if isinstance(found, Check):
            _result(found, f"{literal.file_stem(page.entry.name)}-{choice.id}-check.csv")
        else:
            literal.notice(found, "error")
    refused = not isinstance(found, Check)
    with st.expander("How the file is read", refused or options != ReadOptions()):
        reading_fields(fields, record_of(page.study).summary.features)


def _chosen(page: Frame) -> Choice:
    """The address names the model and its rules, so that a link or a reload checks the same."""
    linked = {key: st.query_params.get_all(key) for key in ("model", "rule", "confidence")}
    view = View().but(**linked) if linked["model"] else View(page.view)
    choice = page.study.choice(view.model or page.study.presets[BALANCED])
    if not linked["model"]:
        kept = {key: view.fields[key] for key in linked if key in view.fields}
        st.query_params.update(kept | {"model": [choice.id]})
    return judged(choice, Decision.of(view.question.rules, None, view.question.confidence))


def _checked(page: Frame, choice: Choice, file: UploadedFile, options: ReadOptions) -> Check | str:
    """Or why the table was refused."""
    try:
        with shared_scratch(page.library.settings).passing(file.name, file.getvalue()) as path:
            return Check(scores_of(choice), path, options)
    except InputError as error:
        return Message(error)


def _result(check: Check, name: str) -> None:
    findings = list(check.findings())
    tone: literal.Tone = "error" if not check.holds else "warning" if findings else "success"
    literal.notice("\n".join([check.headline, *findings]), tone)
    for note in check.notes:
        literal.notice(note)
    measures = [_row(check, line) for line in check.lines if line.measure != DRIFT]
    drift = sorted((it for it in check.lines if it.measure == DRIFT), key=lambda it: -it.value)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        literal.heading("Against what the study promised", 3)
        columns = ["Measure", "Rows", "State", "Now", "95% interval", "Promised", "Cases"]
        st.dataframe(pd.DataFrame(measures, columns=columns), hide_index=True)
    with right:
        literal.heading("Drift", 3)
        rows = [(it.group, f"{it.value:.0%}", it.state) for it in drift]
        st.dataframe(pd.DataFrame(rows, columns=["Column", "Moved", "State"]), hide_index=True)
    literal.caption(
        "Risks and rules are judged, allowing for chance. “Moved” is the share of the rows that "
        "would need other values for the column to look as it did."
    )
    st.download_button("Download", to_csv(check.table()), name, "text/csv", on_click="ignore")


def _row(check: Check, line: Line) -> list[str]:
    rules = {str(rule): quantity_of(rule) for rule in check.scores.decision.rules}
    quantity = rules.get(line.measure) or Quantity(line.measure.split()[0].partition("(")[0])
    now, promised = shown(quantity, line.value), shown(quantity, line.promised)
    interval = "" if pd.isna(line.low) else span(quantity, line.low, line.high)
    return [line.measure, line.group, line.state, now, interval, promised, f"{line.cases:,}"]
