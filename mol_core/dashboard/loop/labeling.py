"""Sheets of a study's own rows to label."""

from typing import Any

import streamlit as st

from mol_core.dashboard.loop.decisions import chosen_in, kept
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.saving import file_button
from mol_core.deciding.decision import Decision
from mol_core.deciding.spellings import as_keywords
from mol_core.errors import InputError, listed
from mol_core.page.view import View
from mol_core.record.record import Record
from mol_core.tables.safe_csv import to_csv

ADD_TAB = "Label and add rows"
USUAL_ROWS = 200
READ_ONLY = "This dashboard is read-only, so it hands out no rows; use `paretoscope to-label`."


def can_label(page: Frame) -> bool:
    """A read-only server could not take the labels back, and its visitors get no table."""
    problem = page.evaluator.problem
    empty = problem.table[problem.targets].isna().any(axis=1).to_numpy() & ~problem.rows.test
    return not page.read_only and bool(empty.any())


def pointer(page: Frame) -> str:
    return (
        f"Fill in {listed(page.evaluator.problem.targets)}, and bring the sheet back on More data, "
        f"under “{ADD_TAB}”."
    )


def question_of(record: Record, decision: Decision) -> dict[str, Any]:
    """The keywords of `Study.to_label`."""
    return {k: v for k, v in as_keywords(record, decision).items() if k not in ("id", "locks")}


def sheet(page: Frame, rows: int, asked: dict[str, Any]) -> tuple[str, bytes]:
    """A file's name and content. The study notes how the rows were drawn."""
    if page.read_only:
        raise InputError(READ_ONLY)
    drawn = page.study.to_label(rows, **asked)
    page.library.store(page.entry, page.study)
    return f"{literal.file_stem(page.entry.name)}-to-label.csv", to_csv(drawn).encode()


def sheet_form(page: Frame) -> None:
    views = {name: own.view for name, own in kept(page).items()}
    literal.caption(
        "The study's own unlabeled rows, drawn at random within the groups that a decision needs. "
        f"Fill in {listed(page.evaluator.problem.targets)} from the top, and add the sheet here."
    )
    left, right = st.columns([2, 1])
    name = left.selectbox(
        "For the decision",
        list(views),
        index=0 if views else None,
        key=page.key("sheet decision"),
        placeholder="None is kept: all objectives alike",
        disabled=not views,
    )
    rows = right.number_input("Rows", 1, value=USUAL_ROWS, step=50, key=page.key("sheet rows"))

    def make() -> tuple[str, bytes]:
        chosen = chosen_in(page.study, views.get(name or "", View()))
        return sheet(page, rows, question_of(chosen.record, chosen.decision))

    file_button("Download the sheet", "sheet", make, icon=":material/download:")
