"""Whether more data would help: a verdict, the remedies behind it, and the learning curves."""

from functools import partial

import streamlit as st

from mol_core.analysis.advice.advice import Advice, subject
from mol_core.analysis.advice.remedies import METHOD, Verdict, remedy_table
from mol_core.dashboard.loop import advising, labeling
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.memory import memory
from mol_core.dashboard.shell.saving import file_button
from mol_core.errors import Option
from mol_core.page.labels import CHANGE_TAB, as_label, with_directions
from mol_core.plots.charts import chart_figure
from mol_core.plots.learning_curves import learning_curves
from mol_core.tables.safe_csv import to_csv

POLL_SECONDS = 1
CURVES = {
    "labels": ("With fewer labels", "Labels are hidden at random. Their rows stay in the pool."),
    "pool": ("With a smaller pool", "The model sees fewer rows. The teachers keep all labels."),
}


def advice(page: Frame) -> None:
    literal.caption(
        f"To find out, {subject(page.evaluator.record)} is learned again from parts of this "
        "study's own data. If halving something hurts, more of it should help."
    )
    job = advising.job_of(page.id)
    if job and job.running:
        _progress(page.id)
    elif found := advising.advice_of(page):
        _show(page, found)
    else:
        if job:
            literal.notice(job.failure, "error")
        st.button("Find out", type="primary", on_click=lambda: advising.start(page))
        literal.caption(
            "This takes a few times as long as learning the study did. You can leave the page "
            "meanwhile."
        )


@st.fragment(run_every=POLL_SECONDS)
def _progress(id: str) -> None:
    job = advising.job_of(id)
    if job is None or not job.running:
        st.rerun()
    st.progress(job.done, "Refitting on parts of the data")
    if job.owner == memory().browser:
        st.button("Stop", on_click=lambda: advising.stop(id))


def _sheet(page: Frame, verdict: Verdict) -> None:
    """Twice the labels, as was measured, for the objectives that the verdict names."""
    problem, names = page.evaluator.problem, verdict.names or page.study.names
    tasks = [problem.task_of[problem.names.index(name)] for name in names]
    among = (problem.task_weights[:, tasks] > 0).any(axis=1) & ~problem.rows.test
    rows, asked = int((among & problem.any_label).sum()), {"weights": dict.fromkeys(names, 1)}
    if free := int((among & ~problem.any_label).sum()):
        make = partial(labeling.sheet, page, min(rows, free), asked)
        file_button(f"Download {min(rows, free):,} rows to label", "advised", make, type="primary")
        literal.caption(labeling.pointer(page))


def _as_offered(option: Option) -> str:
    """This page takes unlabeled rows where it takes any others."""
    return f"“{labeling.ADD_TAB}”" if option.key == "unlabeled" else as_label(option)


def _show(page: Frame, advice: Advice) -> None:
    verdict, stem = advice.verdict, literal.file_stem(page.entry.name)
    literal.heading(verdict.headline)
    literal.notice(verdict.reason, "success" if verdict.firm else "warning")
    if labeling.can_label(page) and (
        verdict.kind == "labels" or not (verdict.kind or verdict.firm)
    ):
        _sheet(page, verdict)
    elif verdict.kind:
        tab = CHANGE_TAB if verdict.kind == "class" else labeling.ADD_TAB
        literal.caption(f"You can do that under “{tab}”.")
    literal.table(remedy_table(advice.remedies, _as_offered))
    literal.caption(" ".join([METHOD, *map(with_directions, advice.notes)]))

    literal.heading("Learning curves")
    several = " The verdict goes by the weighted sum; click an objective's name to add its curve."
    literal.caption(
        "If a curve still falls on its last stretch, more would help."
        + several * (len(page.study.names) > 1)
    )
    shown = advice.curves["varied"].unique()
    for column, varied in zip(st.columns(len(shown), gap="large"), shown, strict=True):
        with column:
            title, explanation = CURVES[varied]
            literal.heading(title, 3)
            literal.caption(explanation)
            figure = chart_figure(learning_curves(advice.curves, varied))
            st.plotly_chart(figure, key=varied, config={"displayModeBar": False})
    table = to_csv(advice.curves)
    st.download_button(
        "Download the curves", table, f"{stem}-curves.csv", "text/csv", on_click="ignore"
    )
