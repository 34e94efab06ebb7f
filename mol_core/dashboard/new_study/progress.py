"""A job on the page: this tab's own in full, and one line for each of the others."""

import streamlit as st

from mol_core.dashboard.new_study.drafts import Draft
from mol_core.dashboard.new_study.form import Form
from mol_core.dashboard.new_study.jobs import Job
from mol_core.dashboard.new_study.naming import folder_name
from mol_core.dashboard.new_study.tab import Tab
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import explore
from mol_core.dashboard.shell.memory import memory

POLL_SECONDS = 0.5
OTHERS_POLL_SECONDS = 2
ENDS = {"saved": "is ready", "failed": "failed", "canceled": "was canceled"}


@st.fragment(run_every=POLL_SECONDS)
def running(job: Job) -> None:
    status = job.status
    if not job.running:
        st.rerun()
    minutes, seconds = divmod(int(job.seconds), 60)
    literal.heading(f"Learning {status.name}", 2)
    st.progress(status.done, f"{status.stage} · {status.done:.0%} · {minutes}:{seconds:02}")
    literal.caption("You can switch pages or reload. Learning goes on while the server runs.")
    if job.owner == memory().browser:
        st.button("Cancel", on_click=job.cancel)
    else:
        literal.caption("Only the browser that started it can cancel it.")


def saved(form: Form, job: Job) -> None:
    name = job.status.name

    def again() -> None:
        form.draft.job = None
        form.drafts.suggest_name(form.draft, name)

    literal.heading(f"{name} is ready", 2)
    literal.caption("The trade-offs are learned and measured. Next, steer to the one you want.")
    with st.container(horizontal=True):
        if st.button("Explore this study", type="primary"):
            explore(folder_name(name))
        st.button("Change the answers and learn again", on_click=again)


def ended(job: Job) -> None:
    """Above the form, after a job that left no study."""
    if job.status.state == "canceled":
        literal.notice("Canceled. Nothing was saved, and your answers are below.")
    else:
        cause = job.status.cause
        literal.notice(f"Learning failed, and your answers are kept below.\n{cause}", "error")


def others(tab: Tab) -> None:
    """Jobs of this browser's other tabs, and of this one before it began another form."""
    if _unseen(tab):
        _others(tab)


def _unseen(tab: Tab) -> dict[Job, Draft]:
    """Another browser's form is not shown."""
    jobs = tab.drafts.unseen.copy()
    own = (job for job in jobs if job.owner == memory().browser and job is not tab.draft.job)
    return {job: jobs[job] for job in own}


@st.fragment(run_every=OTHERS_POLL_SECONDS)
def _others(tab: Tab) -> None:
    for job, draft in _unseen(tab).items():
        status = job.status
        news = ENDS.get(status.state, f"is being learned: {status.done:.0%}")
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.text(f"{status.name} {news}", width="stretch")
            if st.button("Show", key=f"show-{draft.token}"):
                tab.open(draft.copy(), returnable=True)
                st.rerun()
