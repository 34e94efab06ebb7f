"""Learn a study again, with more rows or other answers, as a job like New study's."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

import streamlit as st

from mol_core import Study
from mol_core.analysis.preview import Preview, open_preview
from mol_core.dashboard.loop.decisions import tabs_own
from mol_core.dashboard.loop.labeling import can_label, sheet_form
from mol_core.dashboard.loop.last_update import UPDATE_TAB
from mol_core.dashboard.new_study import progress
from mol_core.dashboard.new_study.answers import (
    OWN,
    TRADED,
    Answers,
    Unanswered,
    answers_of,
    own_entries,
    recipe_of,
)
from mol_core.dashboard.new_study.drafts import shared_drafts
from mol_core.dashboard.new_study.job_process import Order
from mol_core.dashboard.new_study.naming import folder_name
from mol_core.dashboard.new_study.options_step import option_sections
from mol_core.dashboard.new_study.table_step import column_fields
from mol_core.dashboard.new_study.trade_step import trade_fields
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.fields import Fields
from mol_core.dashboard.shell.frame import MORE_DATA, Frame, go
from mol_core.dashboard.shell.memo import memoized
from mol_core.dashboard.shell.memory import held, memory
from mol_core.dashboard.shell.new_rows import uploader
from mol_core.dashboard.shell.reading import read_options, reading_fields
from mol_core.dashboard.shell.uploads import Upload
from mol_core.errors import InputError
from mol_core.page.labels import LABELS
from mol_core.problem.preparing.earlier import as_written
from mol_core.problem.recipe import Recipe, word_for_none
from mol_core.problem.recipe_file import plain_data, recipe_from
from mol_core.study.study import record_of
from mol_core.tables.columns import ReadOptions

READING = [each.name for each in fields(ReadOptions)]


@dataclass
class _Form:
    """One tab's, for one state of a study. `adding` has the key, and how the table is read."""

    answers: Answers
    adding: Answers = field(default_factory=dict)
    tables: dict[str, Upload] = field(default_factory=dict)


def _form(page: Frame) -> _Form:
    forms = held(page.entry.key, "update forms", dict[str, _Form])
    if page.id not in forms:
        forms.clear()
        forms[page.id] = _Form(_answers(page.study))
    return forms[page.id]


def _answers(study: Study) -> Answers:
    record = record_of(study)
    answers = answers_of(recipe_from(record.summary.recipe))
    if answers["kind"] != OWN:
        answers["objectives"] = own_entries(record.objectives)
    return answers


def is_running(page: Frame) -> bool:
    """Shows this study's job, whoever started it: its progress, or how it ended."""
    jobs, watched = shared_drafts(page.library.settings).jobs, page.key("watched")
    job = jobs.updates.get(page.entry.key)
    if job is None:
        return False
    if job.running:
        st.session_state[watched] = True
        with st.container(border=True):
            progress.running(job)
        return True
    status = job.status
    if st.session_state.pop(watched, False) and status.state == "saved":
        go(
            MORE_DATA,
            page.entry.key if job.in_place else folder_name(status.name),
            {"tab": [UPDATE_TAB]},
        )
    if job.order and job.order.id == page.id:
        if status.state == "saved":
            literal.notice(f"The update was saved as the study {status.name!r}.", "success")
        elif status.state == "canceled":
            literal.notice("Canceled. The study is as it was.")
        else:
            literal.notice(
                f"The update failed, and the study is as it was.\n{status.cause}", "error"
            )
        if st.button("Dismiss", type="tertiary"):
            jobs.updates.pop(page.entry.key, None)
            st.rerun()
    return False


def _obstacle(page: Frame) -> str | None:
    summary = record_of(page.study).summary
    if page.read_only:
        return "This dashboard is read-only. To update a study, start it without --read-only."
    if summary.own_estimator or summary.own_teachers:
        return (
            "This study was learned with its author's own estimators, which the dashboard never "
            "runs. Update it from Python, with `study.update`."
        )
    if summary.recipe.get("sentence_model") and not _answers(page.study)["sentence_model"]:
        return (
            "This study uses a sentence model that this server does not offer. Update it with "
            "`paretoscope update`."
        )
    if not page.library.can_change(page.entry) and page.library.single:
        return "This study cannot be changed, and there is no place here for a new one."
    if not page.entry.path.is_dir():
        return "This demo could not be saved. To learn it again, take its sample on New study."
    return None


def adding(page: Frame) -> None:
    obstacle, labelable = _obstacle(page), can_label(page)
    left, right = st.columns(2, gap="medium") if labelable else (None, st.container())
    if left:
        with left.container(border=True):
            literal.heading("Get rows to label", 3)
            sheet_form(page)
    with right.container(border=True):
        literal.heading("Add rows or labels", 3)
        if obstacle:
            literal.notice(obstacle)
            return
        form = _form(page)
        literal.caption("A sheet that was filled in, or a table of new rows, new labels or both.")
        _table(page, form, "table", "Rows or labels")
        if "table" in form.tables:
            _how_to_add(page, form)
        keywords = asdict(read_options(form.adding)) | {"key": form.adding.get("key")}
        given = {key: value for key, value in keywords.items() if value}
        _start(page, form, "Update the study", "table" in form.tables, keywords=given)


def _how_to_add(page: Frame, form: _Form) -> None:
    own, columns = Fields(form.adding, f"add-{page.id}"), page.evaluator.problem.columns
    own.many(
        "key",
        [*columns, word_for_none(columns)],
        placeholder="Optional: a sheet's rows and equal rows are recognized",
        help="Columns that name a row, such as its id. A table can then correct cells too. Choose "
        "“none” if all rows are new.",
    )
    job = shared_drafts(page.library.settings).jobs.updates.get(page.entry.key)
    blamed = job is not None and any(f"“{LABELS[key]}" in job.status.cause for key in READING)
    with st.expander("How the file is read", blamed or read_options(form.adding) != ReadOptions()):
        reading_fields(own)


def changing(page: Frame) -> None:
    if obstacle := _obstacle(page):
        literal.notice(obstacle)
        return
    form, preview = _form(page), _preview(page.study)
    own = Fields(form.answers, f"change-{page.id}")
    literal.caption("The study is learned again from its own rows. It needs no file.")
    left, right = st.columns(2, gap="large")
    with left:
        literal.heading("What is traded off?", 3)
        trade_fields(own, preview)
    with right:
        literal.heading("Columns and options", 3)
        column_fields(own, tuple(preview.profiles), preview)
        option_sections(own, preview, set())
        try:
            old, new = (plain_data(recipe_of(k, {})) for k in (_answers(page.study), form.answers))
        except InputError as error:
            literal.notice(error, "info" if isinstance(error, Unanswered) else "error")
            return
        changed = [key.name for key in fields(Recipe) if old.get(key.name) != new.get(key.name)]
        if changed:
            literal.caption(f"Changed: {', '.join(LABELS.get(key, key) for key in changed)}.")
        # These say one thing together.
        changed += TRADED if set(TRADED) & set(changed) else ()
        _start(page, form, "Learn again", bool(changed), recipe=new, changed=changed)


@memoized
def _preview(study: Study) -> Preview:
    problem = record_of(study).problem
    return open_preview(as_written(problem, problem.table), ReadOptions())


def _table(page: Frame, form: _Form, role: str, label: str) -> None:
    def take(name: str, content: bytes) -> None:
        form.tables[role] = shared_drafts(page.library.settings).keep(name, content)

    with st.container():
        if role not in form.tables:
            uploader(label, take)
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{label}: {form.tables[role].path.name}", width="stretch")
            if st.button("Remove", f"remove-{role}"):
                del form.tables[role]
                st.rerun()


def _start(page: Frame, form: _Form, label: str, ready: bool, **asked: Any) -> None:
    problem, in_place = page.evaluator.problem, page.library.can_change(page.entry)
    roles = ["table"] if "keywords" in asked else []
    if problem.sampled:
        literal.caption(
            f"The study holds only a sample of its {problem.pool_size:,} rows, so it needs the "
            "table with the unlabeled ones again."
        )
        _table(page, form, "unlabeled", LABELS["unlabeled"])
        roles, ready = [*roles, "unlabeled"], ready and "unlabeled" in form.tables
    if st.button(label, type="primary", disabled=not ready):
        with literal.showing_errors():
            order = Order(str(page.entry.path), page.id, in_place, tabs_own(page).sections, **asked)
            tables = {role: form.tables[role].path for role in roles}
            jobs = shared_drafts(page.library.settings).jobs
            jobs.update(page.entry.key, page.entry.name, order, tables, memory().browser)
            st.session_state[page.key("watched")] = True
            st.rerun()
    literal.caption(
        "Each kept decision is made again, and a model that was kept or downloaded keeps its id."
        + (
            ""
            if in_place
            else " This study cannot be changed, so the result is a new one of your own."
        )
    )
