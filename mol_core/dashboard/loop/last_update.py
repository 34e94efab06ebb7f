"""What the last update brought, and each kept decision's old model beside its new one."""

from collections.abc import Callable
from contextlib import suppress

import pandas as pd
import streamlit as st

from mol_core.analysis.compare.switching import Line
from mol_core.analysis.compare.update_report import Outcome
from mol_core.dashboard.loop.decisions import kept
from mol_core.dashboard.loop.earlier import ways_to
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import Frame
from mol_core.errors import InputError, Message
from mol_core.measures.quantity import Quantity
from mol_core.page.view import View
from mol_core.study.choice import assessment_of
from mol_core.study.study import record_of

UPDATE_TAB = "Last update"
TONES: dict[str, literal.Tone] = {"switch": "success", "no answer": "warning"}


def last_update(page: Frame) -> None:
    if (update := page.study.last_update) is None:
        return
    literal.heading(update.headline)
    literal.caption(f"Learned again on {literal.when(record_of(page.study).archive.date)}.")
    for note in update.notes:
        literal.notice(note, "warning")
    if not update.outcomes:
        literal.caption("Keep a decision in Explore, and the next update says whether to switch.")
    for at, outcome in enumerate(update.outcomes):
        with st.container(border=True, key=f"outcome-{at}"), literal.showing_errors():
            _outcome(page, outcome, at)


def _outcome(page: Frame, outcome: Outcome, at: int) -> None:
    literal.heading(outcome.decision, 3)
    said = Message(outcome.advice, "\n", outcome.reason)
    literal.notice(said, TONES.get(outcome.verdict, "info"))
    if outcome.lines:
        columns = ["Measure", "Rows", "Old", "New", "New minus old, 95% interval"]
        literal.table(pd.DataFrame(map(_shown, outcome.lines), columns=columns))
        literal.caption(f"Both were measured on {outcome.rows:,} labels that they did not see.")
    known = kept(page).get(outcome.decision)
    models = {"Old model": outcome.old, "New model": outcome.new}
    if outcome.new in (None, outcome.old):
        models = {"Model": outcome.old}
    for column, (title, id) in zip(st.columns(2), models.items(), strict=False):
        with column:
            literal.heading(f"{title} {id}", 4)
            shipped = View.of(assessment_of(page.study.choice(str(id))))
            view = known.view if known and known.view.model == id else shipped
            ways_to(page, view, f"{title.split()[0].lower()}-{at}")


def _shown(line: Line) -> tuple[str, ...]:
    shown: Callable[[float], str] = _share
    with suppress(InputError):
        shown = Quantity.parse(line.measure).shown
    change = f"{shown(line.low)} to {shown(line.high)}"
    return line.measure, line.group, shown(line.old), shown(line.new), change


def _share(value: float) -> str:
    """Of the weighted risk, which is no measure, and is given as a share of the old one."""
    return f"{value:.1%}"
