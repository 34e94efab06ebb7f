"""The card beside the form: what will be learned, and the button that starts it."""

from html import escape

import streamlit as st

from mol_core.analysis.preview import Plan, Preview
from mol_core.dashboard.new_study.answers import Unanswered
from mol_core.dashboard.new_study.form import Form
from mol_core.dashboard.new_study.naming import LONGEST_NAME
from mol_core.dashboard.new_study.recipe_download import recipe_download
from mol_core.dashboard.shell import literal
from mol_core.errors import InputError
from mol_core.page.labels import LABELS, in_form_words
from mol_core.plots.palette import color

TABLE_TITLES = {"table": "Main", "unlabeled": "Unlabeled", "test": "Test"}


def summary(form: Form, found: Preview | InputError, planned: Plan | InputError) -> None:
    draft, ready = form.draft, isinstance(planned, Plan)
    literal.heading("Your study", 2)
    with st.container():
        _outlook(form, found, planned)
    name = form.fields.text("name", label="Name of the study", max_chars=LONGEST_NAME)
    complaint = st.container()
    if st.button("Learn the trade-offs", type="primary", width="stretch", disabled=not ready):
        try:
            form.drafts.start(draft)
        except InputError as error:
            with complaint:
                literal.notice(error, "error")
        else:
            st.rerun()
    recipe_download(draft, literal.file_stem(name), ready)
    literal.caption("A recipe holds these answers, to repeat the study here or in a terminal.")


def _outlook(form: Form, found: Preview | InputError, planned: Plan | InputError) -> None:
    if isinstance(found, InputError):
        literal.notice("First settle how the table is read.")
    elif isinstance(planned, Unanswered):
        literal.notice(planned)
    elif isinstance(planned, InputError):
        literal.notice(planned, "error")
    else:
        _plan(planned)
        for notice in planned.notices:
            if notice not in found.notices and not notice.startswith("Left out the column"):
                literal.notice(notice, "warning")
    if form.draft.refused_model and not form.draft.answers.get("sentence_model"):
        literal.notice(
            f"The recipe names the sentence model {form.draft.refused_model!r}, which this server "
            "does not offer. The study is learned without it.",
            "warning",
        )
    for role, name in form.draft.wanted.items():
        if role not in form.draft.tables:
            literal.notice(
                f"The recipe also names {name!r}. Upload it under “{LABELS[role]}”, or learn "
                "without it.",
                "warning",
            )


def _plan(planned: Plan) -> None:
    features = len(planned.features)
    literal.caption(
        f"One model that serves {len(planned.objectives)} objectives, from {features:,} "
        f"column{'s' * (features != 1)} of {planned.labeled:,} labeled and "
        f"{planned.unlabeled:,} unlabeled rows."
    )
    counts = [{"Labeled": it.labeled, "Unlabeled": it.unlabeled} for it in planned.objectives]
    st.html(_counts("plan", "Objective", planned, counts))
    if len(planned.objectives[0].by_table) > 1:
        counts = [
            {TABLE_TITLES[key]: n for key, n in it.by_table.items()} for it in planned.objectives
        ]
        st.html(_counts("by-table", "Rows by table", planned, counts))
    literal.caption(in_form_words(planned.losses))


def _counts(style: str, title: str, planned: Plan, counts: list[dict[str, int]]) -> str:
    rows = "".join(
        f'<tr><th scope="row"><span class="dot" style="background:{color(k)}"></span>'
        f"{escape(each.title)}</th>{''.join(f'<td>{n:,}</td>' for n in counts[k].values())}</tr>"
        for k, each in enumerate(planned.objectives)
    )
    head = "".join(f'<th scope="col">{it}</th>' for it in (title, *counts[0]))
    return (
        f'<table class="counts {style}"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'
    )
