"""The row of models at the top: add, rename and remove."""

import streamlit as st

from mol_core.analysis.compare.comparison import landmarks
from mol_core.dashboard.compare.address import LONGEST_NAME, free_name
from mol_core.dashboard.compare.compared import (
    FEWEST_MODELS,
    MOST_MODELS,
    Compared,
    suggestions,
    view_of,
)
from mol_core.dashboard.compare.markup import mark
from mol_core.dashboard.loop.decisions import kept
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import explore
from mol_core.errors import InputError
from mol_core.page import wording
from mol_core.page.labels import in_form_words

COMPLAINT = "compare-complaint"


def models_row(compared: Compared) -> None:
    with st.container(horizontal=True, key="models-row", gap="xsmall"):
        for at, name in enumerate(compared.names):
            _chip(compared, at, name)
        if len(compared.models) < MOST_MODELS:
            _adder(compared)
    with st.container():
        if complaint := st.session_state.pop(COMPLAINT, None):
            literal.notice(complaint, "error")
        presets = compared.page.study.presets
        shown = [name for name in compared.names if presets.get(name) == compared.models[name]]
        if hints := {name: wording.PRESET_HINTS[name] for name in shown}:
            literal.caption(" ".join(f"{k}: {it[0].lower()}{it[1:]}." for k, it in hints.items()))
        first = {model: name for name, model in compared.models.items()}
        for name, view in compared.views.items():
            if first.get(str(view.model), name) != name:
                literal.caption(f"{name!r} has the same model as {first[str(view.model)]!r}.")
        if waiting := list(compared.models)[MOST_MODELS:]:
            literal.caption(
                f"{MOST_MODELS} models are compared at a time. Remove one to see {waiting[0]!r}."
            )


def _chip(compared: Compared, at: int, name: str) -> None:
    model, study = compared.models[name], compared.page.entry.key
    key = compared.page.key(f"name-{model}")
    # The last name that was typed here may not have been taken as it was.
    if st.session_state.get(key) != name:
        st.session_state[key] = name

    def rename() -> None:
        typed = st.session_state[key].strip()
        if typed != name and typed in compared.views:
            st.session_state[COMPLAINT] = f"Another model is named {typed!r}; choose another name."
        elif typed:
            compared.set({typed if k == name else k: own for k, own in compared.views.items()})

    def remove() -> None:
        compared.set({k: own for k, own in compared.views.items() if own.model != model})

    with st.container(
        horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall", key=f"chip-{at}"
    ):
        st.html(mark(at), width="content")
        st.text_input(
            f"Name of model {at + 1}",
            key=key,
            on_change=rename,
            max_chars=LONGEST_NAME,
            label_visibility="collapsed",
        )
        if name not in compared.baselines and st.button(
            f"Open model {at + 1} in Explore",
            icon=":material/tune:",
            help=f"Open {literal.code(model)} in Explore",
            type="tertiary",
        ):
            explore(study, compared.views[name])
        enough = len(compared.predicting.models) > FEWEST_MODELS - (name in compared.baselines)
        st.button(
            f"Remove model {at + 1}",
            icon=":material/close:",
            on_click=remove,
            disabled=not enough,
            help="Take it out of this comparison" if enough else "Add another model first",
            type="tertiary",
        )


def _adder(compared: Compared) -> None:
    decided = {name: own.view for name, own in kept(compared.page).items()}
    suggested = {name: str(view.model) for name, view in decided.items()}
    suggested |= {k: id for k, id in suggestions(compared.page).items() if k not in decided}
    taken = {str(view.model): name for name, view in reversed(dict(compared.views).items())}
    offered = {name: model for name, model in suggested.items() if model not in taken}

    def add() -> None:
        typed, st.session_state["adder"] = (st.session_state["adder"] or "").strip(), None
        if not typed:
            return
        # Also those that are shown, or that share a model with another name.
        known = landmarks(compared.comparison.record) | suggested | dict(compared.models)
        begun = (
            name for name in (*offered, *known) if name.casefold().startswith(typed.casefold())
        )
        typed = typed if typed in known else next(begun, typed)
        try:
            model = offered.get(typed) or known.get(typed) or compared.page.study.choice(typed).id
        except InputError as error:
            st.session_state[COMPLAINT] = in_form_words(error)
            return
        if shown := taken.get(model):
            st.session_state[COMPLAINT] = f"That model is here already, as {shown!r}."
            return
        name = free_name(typed if typed in known else f"Model {model}", compared.views)
        compared.set({**compared.views, name: decided.get(typed) or view_of(compared.page, model)})

    st.selectbox(
        "Add a model",
        list(offered),
        index=None,
        key="adder",
        on_change=add,
        placeholder="Add a model, by name or id",
        accept_new_options=True,
        label_visibility="collapsed",
    )
