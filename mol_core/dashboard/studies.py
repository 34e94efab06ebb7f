"""The Studies page: the list of them, and renaming, removing and restoring one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from mol_core.dashboard import shelf
from mol_core.dashboard.loop import advising
from mol_core.dashboard.new_study.drafts import shared_drafts
from mol_core.dashboard.new_study.naming import LONGEST_NAME, folder_name
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import PlainFrame, explore
from mol_core.dashboard.shell.library import Entry
from mol_core.dashboard.shell.memory import memory
from mol_core.errors import InputError, listed
from mol_core.record.folder import id_in


def studies(page: PlainFrame) -> None:
    literal.heading("Studies", 1)
    entries = page.library.entries().values()
    if not (own := [entry for entry in entries if entry.demo is None]):
        literal.caption("There is no study of your own here yet.")
    with st.container():
        if complaint := st.session_state.pop("studies complaint", None):
            literal.notice(complaint, "error")
        if not (page.read_only or page.library.single):
            _removed(page)
    for entry in own:
        _row(page, entry)
    if demos := [entry for entry in entries if entry.demo]:
        literal.heading("Demos", 2)
        for entry in demos:
            _row(page, entry)


@contextmanager
def _line(key: str, title: str, caption: str) -> Iterator[None]:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=key):
        with st.container(gap=None, key=f"about-{key}"):
            literal.heading(title, 3)
            literal.caption(caption)
        yield


def _row(page: PlainFrame, entry: Entry) -> None:
    key, whole = entry.key.encode().hex(), True
    try:
        about = entry.description if entry.demo else _said(shelf.facts(entry.path))
    except InputError as error:
        about, whole = f"Damaged or unreadable. {error}", False
    if busy := _is_busy(page, entry):
        about += " · It is being worked on; see More data."
    with _line(f"study-{key}", entry.title, about):
        if whole and st.button("Open", key=f"open-{key}"):
            explore(entry.key)
        if page.library.can_move(entry) and not busy:
            with st.popover("Rename"), st.form(f"rename-{key}", border=False):
                st.text_input("New name", entry.title, LONGEST_NAME, key=f"name-{key}")
                rename = partial(_rename, page, entry, f"name-{key}")
                st.form_submit_button("Rename it", on_click=_trying, args=[rename])
            remove = partial(_remove, page, entry)
            st.button("Remove", key=f"remove-{key}", on_click=_trying, args=[remove])


def _said(facts: shelf.Facts) -> str:
    decisions = f"Decisions: {listed(facts.decisions)}" if facts.decisions else "No kept decision"
    return (
        f"{literal.when(facts.date)} · {facts.rows:,} rows · {facts.labels:,} labels · {decisions}"
    )


def _is_busy(page: PlainFrame, entry: Entry) -> bool:
    update = shared_drafts(page.library.settings).jobs.updates.get(entry.key)
    return any(job and job.running for job in (update, advising.job_of(id_in(entry.path) or "")))


def _trying(action: Callable[[], object]) -> None:
    try:
        action()
    except InputError as error:
        st.session_state["studies complaint"] = InputError(error)


@contextmanager
def _moving(page: PlainFrame, entry: Entry) -> Iterator[list[str]]:
    """Gives the names that jobs have claimed. None starts meanwhile."""
    jobs = shared_drafts(page.library.settings).jobs
    with jobs.lock, page.library.letting_go(entry):
        if _is_busy(page, entry):
            raise InputError(
                f"{entry.title!r} is being worked on; wait, or stop that on More data."
            )
        yield jobs.claimed
        jobs.updates.pop(entry.key, None)


def _rename(page: PlainFrame, entry: Entry, field: str) -> None:
    if (name := st.session_state[field].strip()) == entry.title:
        return
    with _moving(page, entry) as claimed:
        shelf.rename(entry.path, name, claimed)
    tab = memory()
    tab.studies[folder_name(name)] = tab.studies.pop(entry.key, {})
    if tab.study == entry.key:
        tab.study = folder_name(name)


def _remove(page: PlainFrame, entry: Entry) -> None:
    with _moving(page, entry):
        shelf.remove(entry.path)
    st.session_state["just removed"] = True
    if memory().study == entry.key:
        memory().study = None


def _removed(page: PlainFrame) -> None:
    if not (removed := shelf.removed(page.folder)):
        return
    claimed = shared_drafts(page.library.settings).jobs.claimed
    with st.expander(f"Removed ({len(removed)})", st.session_state.get("just removed", False)):
        for each in removed:
            key = each.path.parent.name
            with _line(f"removed-{key}", each.title, f"Removed on {literal.when(each.date)}"):
                restore = partial(shelf.restore, each, claimed)
                st.button("Restore", key=f"restore-{key}", on_click=_trying, args=[restore])
                with st.popover("Delete"):
                    literal.caption("Its rows, models and decisions cannot be brought back.")
                    delete = partial(shelf.delete, each)
                    st.button("Delete for good", f"delete-{key}", on_click=_trying, args=[delete])
