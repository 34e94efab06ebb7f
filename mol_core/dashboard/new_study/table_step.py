"""Step 1: the table, and how it is read."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import streamlit as st

from mol_core.analysis.preview import Plan, Preview, column_table
from mol_core.dashboard.new_study.form import Form
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.fields import Fields
from mol_core.dashboard.shell.new_rows import uploader
from mol_core.dashboard.shell.reading import read_options, reading_fields
from mol_core.dashboard.shell.settings import Settings
from mol_core.demos.catalog import DEMOS
from mol_core.errors import InputError
from mol_core.page.labels import LABELS, in_form_words
from mol_core.problem.recipe import word_for_none
from mol_core.problem.sentence_names import SUGGESTED, public
from mol_core.tables.columns import ReadOptions

# Half a row more is in view, which shows that the table scrolls.
ROWS_IN_VIEW, TALLEST_TABLE = 8, 315
EXTRA_TABLES = {
    "unlabeled": "More rows with the same columns, whose answer is unknown. They sharpen the "
    "models at no cost in labels. Rows with an empty answer in the main table count too.",
    "test": "Labeled rows that nothing learns from. Models are then measured on these, and not by "
    "cross-validation.",
}


def first_table(form: Form) -> None:
    """What an empty form shows."""
    draft = form.draft
    with st.container(border=True, key="card-start"):
        literal.heading("Start with your table", 2)
        literal.caption(
            "One row per case, with a column that holds what the model should predict. CSV, TSV, "
            "gzipped CSV, Parquet or Excel."
        )
        if draft.expected:
            named = repr(draft.wanted["table"]) if "table" in draft.wanted else "its table"
            literal.notice(f"The recipe is loaded. Now upload {named}.", "success")
        uploader("Drop your table here, or choose it", partial(form.drafts.attach, draft, "table"))
        recipe_upload(form)
    literal.heading("Or try a sample", 2)
    for column, (name, demo) in zip(st.columns(len(DEMOS)), DEMOS.items(), strict=True):
        with column.container(border=True, height="stretch", key=f"sample-{name}"):
            literal.heading(demo.title, 3)
            literal.caption(demo.description)
            st.space("stretch")
            if st.button("Use this sample", key=f"use-{name}"):
                with literal.showing_errors():
                    form.drafts.take_sample(draft, name)
                    st.rerun()


def recipe_upload(form: Form) -> None:
    with st.expander("Fill in the form from a recipe", type="compact"):
        uploader(
            "Recipe (.toml)",
            form.draft.take_recipe,
            "It replaces the answers. The files that it names are not opened: upload them here.",
        )


def table_step(form: Form) -> None:
    draft, preview = form.draft, form.preview
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            literal.heading("1. Check the table", 2)
            size = ""
            if isinstance(preview, Preview):
                size = f": {preview.rows:,} rows, {len(preview.profiles):,} columns"
            literal.caption(draft.tables["table"].path.name + size)
        with st.popover("Replace", key=f"replace-{draft.tables['table'].path.parent.name}"):
            uploader("A corrected table", partial(form.drafts.attach, draft, "table"))
    with st.container():
        if isinstance(preview, Preview):
            _preview(form, preview)
        else:
            literal.notice(preview, "error")
    found = form.plan.time if isinstance(form.plan, Plan) else None
    column_fields(form.fields, form.columns, preview, found)
    unsettled = isinstance(preview, InputError) or read_options(draft.answers) != ReadOptions()
    unsettled |= bool(draft.answers.get("missing_target"))
    with st.expander("How the file is read", expanded=unsettled):
        reading_fields(form.fields, form.columns)
        form.fields.many(
            "missing_target",
            (),
            accept_new_options=True,
            placeholder="Type one, such as -1",
            help="It counts as empty in the column to predict, and in no other.",
        )
    extra = any(role in draft.tables or role in draft.wanted for role in EXTRA_TABLES)
    with st.expander("Unlabeled rows and a test table (optional)", expanded=extra):
        for role, purpose in EXTRA_TABLES.items():
            with st.container():
                _extra_table(form, role, purpose)


def column_fields(
    fields: Fields, columns: Sequence[str], preview: Preview | InputError, time: str | None = None
) -> None:
    """`time` is the column that would be taken if none is named."""
    fields.many(
        "ignore",
        columns,
        placeholder="Columns that the model must not use",
        help="Leave out whatever is not known at the time of a prediction.",
    )
    if isinstance(preview, Preview):
        _time(fields, preview, time)
    _free_text(fields, columns)


def _time(fields: Fields, preview: Preview, found: str | None) -> None:
    names = [name for name, profile in preview.profiles.items() if profile.could_be_time]
    unsettled = "Automatic: the column of dates, if there is one"
    fields.one(
        "time",
        {word_for_none(preview.profiles): "None: the order does not matter"}
        | {name: name for name in names},
        placeholder=f"Automatic: {found}" if found else unsettled,
        help="A date, or a number that grows with time. Later rows are foretold from earlier "
        "ones, and rules and intervals are about the next period.",
    )


def _free_text(fields: Fields, among: Sequence[str]) -> None:
    columns = fields.many(
        "free_text",
        among,
        placeholder="Columns of free text, such as notes or reviews",
        help="The model then holds a vocabulary of the words that occur in several rows.",
    )
    if model := Settings.current().offered_model:
        language = " This one knows English only." if model == SUGGESTED else ""
        fields.flag(
            "sentence_model",
            label=f"{LABELS['sentence_model']} {literal.code(public(model))}",
            disabled=not columns,
            help="The teachers read free text through a pretrained model, which makes few labels "
            "go much further. It is not shipped. The server downloads it once, unless it has a "
            f"copy.{language}",
        )


def _preview(form: Form, preview: Preview) -> None:
    plan = form.plan if isinstance(form.plan, Plan) else None
    tabs = st.tabs(["Columns", "First rows"])
    for tab, table in zip(tabs, (column_table(preview, plan), preview.head), strict=True):
        height: int | Literal["content"] = TALLEST_TABLE if len(table) > ROWS_IN_VIEW else "content"
        tab.dataframe(table, hide_index=True, height=height, placeholder="")
    if preview.notices:
        literal.notice("\n".join(map(in_form_words, preview.notices)), "warning")
    for at, name in enumerate(preview.left_out_text()):
        label = f"Learn from the words of {literal.code(name)}"
        st.button(label, f"words-{at}", on_click=form.draft.add_free_text, args=(name,))


def _extra_table(form: Form, role: str, purpose: str) -> None:
    draft = form.draft
    if role not in draft.tables:
        uploader(LABELS[role], partial(form.drafts.attach, draft, role))
        literal.caption(purpose)
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{LABELS[role]}: {draft.tables[role].path.name}", width="stretch")
            if st.button("Remove", key=f"remove-{role}"):
                del draft.tables[role]
                st.rerun()
    form.fields.text(f"{role}_sheet", placeholder="If it is a workbook with several")
