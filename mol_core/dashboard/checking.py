"""The Check page: whether the model that is chosen in Explore still holds on a new table."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from mol_core import Choice
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.new_rows import new_rows
from mol_core.deciding.checking.check import DRIFT, Check, Line
from mol_core.deciding.decision import Decision
from mol_core.deciding.rules import Quantity, quantity_of
from mol_core.deciding.wording import shown, span
from mol_core.errors import InputError, listed
from mol_core.front.presets import BALANCED
from mol_core.page import wording
from mol_core.page.view import View
from mol_core.study.choice import judged, scores_of
from mol_core.study.study import solver_of
from mol_core.tables.columns import ReadOptions
from mol_core.tables.safe_csv import to_csv


@dataclass(frozen=True)
class Checked:
    """What is shown of a `Check`. The tab keeps it, so it holds neither the study nor the rows."""

    verdict: str
    tone: literal.Tone
    notes: list[str]
    measures: pd.DataFrame
    drift: pd.DataFrame
    csv: str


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
        + f". Upload newer rows, with labels or without. Nothing is refitted. {wording.NOT_KEPT}"
    )
    question = choice.id, list(map(str, rules)), scores_of(choice).decision.confidence
    show = partial(_result, name=f"{literal.file_stem(page.entry.name)}-{choice.id}-check.csv")
    new_rows(page, "New table", question, partial(_checked, choice), show)


def _chosen(page: Frame) -> Choice:
    """The address names the model and its rules, so that a link or a reload checks the same."""
    linked = {key: st.query_params.get_all(key) for key in ("model", "rule", "confidence")}
    view = View().but(**linked) if linked["model"] else View(page.view)
    choice = page.study.choice(view.model or page.study.presets[BALANCED])
    if not linked["model"]:
        kept = {key: view.fields[key] for key in linked if key in view.fields}
        st.query_params.update(kept | {"model": [choice.id]})
    return judged(choice, Decision.of(view.question.rules, None, view.question.confidence))


def _checked(choice: Choice, path: Path, options: ReadOptions) -> Checked:
    check = Check(scores_of(choice), path, options)
    findings = list(check.findings())
    measures = [_row(check, line) for line in check.lines if line.measure != DRIFT]
    drift = sorted((it for it in check.lines if it.measure == DRIFT), key=lambda it: -it.value)
    moves = [(it.group, f"{it.value:.0%}", it.state) for it in drift]
    columns = ["Measure", "Rows", "State", "Now", "95% interval", "Promised", "Cases"]
    return Checked(
        "\n".join([check.headline, *findings]),
        "error" if not check.holds else "warning" if findings else "success",
        list(check.notes),
        pd.DataFrame(measures, columns=columns),
        pd.DataFrame(moves, columns=["Column", "Moved", "State"]),
        to_csv(check.table()),
    )


def _result(found: Checked, name: str) -> None:
    literal.notice(found.verdict, found.tone)
    for note in found.notes:
        literal.notice(note)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        literal.heading("Against what the study promised", 3)
        literal.table(found.measures)
    with right:
        literal.heading("Drift", 3)
        st.dataframe(found.drift, hide_index=True)
    literal.caption(
        "Risks and rules are judged, allowing for chance. “Moved” is the share of the rows that "
        "would need other values for the column to look as it did."
    )
    st.download_button("Download", found.csv, name, "text/csv", on_click="ignore")


def _row(check: Check, line: Line) -> list[str]:
    rules = {str(rule): quantity_of(rule) for rule in check.scores.decision.rules}
    quantity = rules.get(line.measure) or Quantity(line.measure.split()[0].partition("(")[0])
    now, promised = shown(quantity, line.value), shown(quantity, line.promised)
    interval = "" if pd.isna(line.low) else span(quantity, line.low, line.high)
    return [line.measure, line.group, line.state, now, interval, promised, f"{line.cases:,}"]
