"""The Check page: whether Explore's model, or a bundle's, still holds on a new table."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from mol_core.analysis.shipping.package import unbundled
from mol_core.dashboard.loop.checked import to_check
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.new_rows import new_rows, uploader
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.checking.drift import MATTERS
from mol_core.deciding.checking.lines import FAILS, HOLDS, UNJUDGED
from mol_core.errors import listed
from mol_core.page import wording
from mol_core.study.choice import Choice, Use
from mol_core.tables.columns import ReadOptions
from mol_core.tables.safe_csv import to_csv

TONES: dict[str, literal.Tone] = {HOLDS: "success", FAILS: "error", UNJUDGED: "warning"}
# In the session: the name and the bytes of a bundle that is checked in place of the study.
BUNDLE = "checked-bundle"


@dataclass(frozen=True)
class Checked:
    """What is shown of a `Check`. The tab keeps it, so it holds neither the study nor the rows."""

    verdict: str
    tone: literal.Tone
    notes: list[str]
    promises: pd.DataFrame
    measures: pd.DataFrame
    drift: pd.DataFrame
    csv: str


def checking(page: Frame) -> None:
    literal.heading("Does the model still hold?", 1)
    name, content = st.session_state.get(BUNDLE, ("", b""))
    with st.expander("Check a bundle instead", expanded=bool(name)):
        uploader("Bundle", _take, "A .zip file that was exported. No code in it is run.")
        if name:
            st.button("Go back to the study", on_click=st.session_state.pop, args=(BUNDLE, None))
    with literal.showing_errors():
        chosen, source = (unbundled(content, name), f"from {name!r}") if name else to_check(page)
        if chosen.evaluator.store.needs_trust:
            literal.notice(wording.NO_CHECK)
            return
        rules = chosen.decision.rules
        literal.caption(
            f"Model {chosen.id}, {source}"
            + (f", under the rules {listed(rules)}" if rules else "")
            + ". Upload newer rows, with labels or without. Nothing is refitted. "
            + wording.NOT_KEPT
        )
        stem = literal.file_stem(Path(name).stem or page.entry.name)
        show = partial(_result, name=f"{stem}-{chosen.id}-check.csv")
        new_rows(page, "New table", (name, chosen.decision), partial(_checked, chosen), show)


def _take(name: str, content: bytes) -> None:
    unbundled(content, name)
    st.session_state[BUNDLE] = name, content


def _checked(chosen: Assessment, path: Path, options: ReadOptions) -> Checked:
    check = Use(Choice(chosen)).check(path, options)
    moves = [(line.group, f"{line.value:.0%}", line.state) for line in check.drifts]
    measures = pd.DataFrame([line.shown() for line in check.measures])
    return Checked(
        "\n".join([check.headline, *check.findings()]),
        TONES[check.verdict],
        list(check.notes),
        pd.DataFrame([line.shown() for line in check.promised]),
        measures.drop(columns="State", errors="ignore").rename(columns={"Promised": "Study"}),
        pd.DataFrame(moves, columns=["Column", "Effect", "State"]),
        to_csv(check.table()),
    )


def _result(found: Checked, name: str) -> None:
    literal.notice(found.verdict, found.tone)
    for note in found.notes:
        literal.notice(note)
    literal.heading("Against what the study promised", 3)
    literal.table(found.promises)
    literal.caption("A promise that the labels do not settle holds as long as nothing has drifted.")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        literal.heading("Other measures", 3)
        literal.table(found.measures)
    with right:
        literal.heading("Drift", 3)
        st.dataframe(found.drift, hide_index=True)
        literal.caption(
            "“Effect” is how far the change in a column moves the predictions, as a share of the "
            f"model's usual error. It matters from {MATTERS:.0%} on."
        )
    st.download_button("Download", found.csv, name, "text/csv", on_click="ignore")
