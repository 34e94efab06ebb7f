"""The page's states: an empty form, a form with a table, a job that runs, and a saved study."""

from pathlib import Path

import streamlit as st

from mol_core.analysis.preview import Plan, Preview
from mol_core.dashboard.new_study import progress
from mol_core.dashboard.new_study.drafts import Draft, shared_drafts
from mol_core.dashboard.new_study.form import Form
from mol_core.dashboard.new_study.options_step import options_step
from mol_core.dashboard.new_study.summary import summary
from mol_core.dashboard.new_study.tab import current_tab
from mol_core.dashboard.new_study.table_step import first_table, table_step
from mol_core.dashboard.new_study.trade_step import carry_over, trade_step
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import PlainFrame

READ_ONLY = (
    "This dashboard is read-only, so it takes no uploads and learns nothing. To learn a study, "
    "start it without --read-only."
)
LOST = (
    "The server no longer has this tab's form, most likely because it was restarted. A study that "
    "was ready by then is listed on Explore. One that was still being learned was not saved."
)
SINGLE = (
    "This dashboard serves one study, which leaves no place for a new one. To learn a study, "
    "serve the folder around it."
)


def new_study(page: PlainFrame) -> None:
    st.html(Path(__file__).with_name("page.css"))
    with st.container(key="new-study"):
        header = st.container(horizontal=True, vertical_alignment="center")
        with header.container():
            literal.heading("New study", 1)
            literal.caption(
                "Say what your model has to balance, and get every trade-off to pick from."
            )
        if page.read_only or page.library.single:
            literal.notice(READ_ONLY if page.read_only else SINGLE)
            return
        drafts = shared_drafts(page.library.settings)
        tab = current_tab(drafts)
        form = Form(drafts, tab.draft)
        if tab.left:
            header.button("Back to your form", on_click=tab.open, args=[tab.left], type="primary")
        elif form.draft.begun:
            label = "Start another" if form.draft.job else "Start over"
            header.button(label, on_click=tab.open, args=[Draft()])
        with st.container():
            if tab.lost:
                literal.notice(LOST, "warning")
            progress.others(tab)
        _body(form)


def _body(form: Form) -> None:
    job, news = form.draft.job, st.container()
    if job is not None:
        if job.running:
            with news.container(border=True, key="card-running"):
                progress.running(job)
            return
        form.drafts.unseen.pop(job, None)
        if job.status.state == "saved":
            with news.container(border=True, key="card-saved"):
                progress.saved(form, job)
            return
        if form.draft.question == form.draft.asked:
            with news:
                progress.ended(job)
        else:
            form.draft.job = None
    if "table" in form.draft.tables:
        _steps(form)
    else:
        first_table(form)


def _steps(form: Form) -> None:
    steps, side = st.container(key="steps").columns([2, 1], gap="medium")
    card = side.container(border=True, key="card-summary")
    with steps.container(border=True, key="card-table"):
        # Spinners come and go here, which would shift the widgets of any other container.
        with st.container(key="busy"):
            preview, plan = form.preview, form.plan
        table_step(form)
    if isinstance(plan, Plan):
        carry_over(form.draft.answers, plan)
    if isinstance(preview, Preview):
        with steps.container(border=True, key="card-trade"):
            trade_step(form.fields, preview)
        with steps.container(border=True, key="card-options"):
            options_step(form, preview)
    with card:
        summary(form)
