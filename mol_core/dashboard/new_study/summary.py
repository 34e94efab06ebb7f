"""The card beside the form: what will be learned, and the button that starts it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape

import streamlit as st

from mol_core.analysis.preview import Plan
from mol_core.dashboard.new_study.answers import Unanswered
from mol_core.dashboard.new_study.form import Form
from mol_core.dashboard.new_study.jobs import portable
from mol_core.dashboard.new_study.naming import LONGEST_NAME
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.saving import file_button
from mol_core.errors import InputError
from mol_core.page.labels import LABELS, in_form_words
from mol_core.plots.palette import color
from mol_core.problem.recipe_file import recipe_toml
from mol_core.problem.sentence_names import public

TABLE_TITLES = {"table": "Main", "unlabeled": "Unlabeled", "test": "Test"}


def summary(form: Form) -> None:
    draft, ready = form.draft, isinstance(form.plan, Plan)
    literal.heading("Your study", 2)
    with st.container():
        _outlook(form)
    name = form.fields.text("name", label="Name of the study", max_chars=LONGEST_NAME)
    complaint = st.container()
    if st.button("Learn the trade-offs", type="primary", width="stretch", disabled=not ready):
        with complaint, literal.showing_errors():
            form.drafts.start(draft)
            st.rerun()

    def recipe_file() -> tuple[str, bytes]:
        recipe = portable(draft.recipe())
        model = recipe.sentence_model and public(recipe.sentence_model)
        text = recipe_toml(replace(recipe, sentence_model=model))
        return f"{literal.file_stem(name)}.toml", text.encode()

    file_button("Download the recipe", "recipe", recipe_file, disabled=not ready, width="stretch")
    literal.caption("A recipe holds these answers, to repeat the study here or in a terminal.")


def _outlook(form: Form) -> None:
    if isinstance(form.preview, InputError):
        literal.notice("First settle how the table is read.")
    elif isinstance(form.plan, InputError):
        literal.notice(form.plan, "info" if isinstance(form.plan, Unanswered) else "error")
    else:
        _plan(form.plan)
        for notice in form.plan.notices:
            if notice not in form.preview.notices and not notice.startswith("Left out the column"):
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


def _plan(plan: Plan) -> None:
    columns = "1 column" if len(plan.features) == 1 else f"{len(plan.features):,} columns"
    serves = f" that serves {len(plan.objectives)} objectives" * (len(plan.objectives) > 1)
    literal.caption(
        f"One model{serves}, from {columns} of "
        f"{plan.labeled:,} labeled and {plan.unlabeled:,} unlabeled rows."
    )
    counts = [(planned.labeled, planned.unlabeled) for planned in plan.objectives]
    _counts("plan", ["Objective", "Labeled", "Unlabeled"], plan, counts)
    tables = [TABLE_TITLES[role] for role in plan.objectives[0].by_table]
    if len(tables) > 1:
        by_table = [planned.by_table.values() for planned in plan.objectives]
        _counts("by-table", ["Rows by table", *tables], plan, by_table)
    literal.caption(in_form_words(plan.losses))


def _counts(style: str, titles: list[str], plan: Plan, counts: Sequence[Iterable[int]]) -> None:
    """A table with a row of `counts` for each objective."""
    head = "".join(f'<th scope="col">{title}</th>' for title in titles)
    rows = "".join(
        f'<tr><th scope="row"><span class="dot" style="background:{color(k)}"></span>'
        f"{escape(planned.title)}</th>{''.join(f'<td>{n:,}</td>' for n in counts[k])}</tr>"
        for k, planned in enumerate(plan.objectives)
    )
    st.html(f'<table class="counts {style}"><thead><tr>{head}</tr></thead>{rows}</table>')
