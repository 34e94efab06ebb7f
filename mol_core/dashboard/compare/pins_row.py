"""The row of models at the top: add, rename and remove."""

import streamlit as st

from mol_core.analysis.compare.comparison import landmarks
from mol_core.dashboard.compare import pinned_models
from mol_core.dashboard.compare.markup import mark
from mol_core.dashboard.compare.pinned_models import FEWEST_MODELS, MOST_MODELS, PinnedModels
from mol_core.dashboard.shell import literal, pins
from mol_core.dashboard.shell.frame import explore
from mol_core.errors import InputError
from mol_core.page import wording
from mol_core.page.labels import in_form_words
from mol_core.page.view import View

COMPLAINT = "pins-complaint"


def pins_row(pinned: PinnedModels) -> None:
    with st.container(horizontal=True, key="pins-row", gap="xsmall"):
        for at, name in enumerate(pinned.names):
            _chip(pinned, at, name)
        if len(pinned.models) < MOST_MODELS:
            _adder(pinned)
    with st.container():
        if complaint := st.session_state.pop(COMPLAINT, None):
            literal.notice(complaint, "error")
        presets = pinned.page.study.presets
        shown = [name for name in pinned.names if presets.get(name) == pinned.models[name]]
        if hints := {name: wording.PRESET_HINTS[name] for name in shown}:
            literal.caption(" ".join(f"{k}: {it[0].lower()}{it[1:]}." for k, it in hints.items()))
        if waiting := list(pinned.models)[MOST_MODELS:]:
            literal.caption(
                f"{MOST_MODELS} models are compared at a time. Remove one to see {waiting[0]!r}."
            )


def _chip(pinned: PinnedModels, at: int, name: str) -> None:
    model, study = pinned.models[name], pinned.page.entry.key
    key = pinned.page.key(f"name-{model}")
    # Explore may have renamed the pin, or the last name typed here was not taken as it was.
    if st.session_state.get(key) != name:
        st.session_state[key] = name

    def rename() -> None:
        typed = st.session_state[key].strip()
        if typed != name and typed in pinned.models:
            st.session_state[COMPLAINT] = f"Another model is named {typed!r}; choose another name."
        elif typed:
            pins.replace(study, {typed if k == name else k: id for k, id in pinned.models.items()})

    def remove() -> None:
        pins.replace(study, {other: id for other, id in pinned.models.items() if other != name})

    with st.container(
        horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall", key=f"chip-{at}"
    ):
        st.html(mark(at), width="content")
        st.text_input(
            f"Name of model {at + 1}",
            key=key,
            on_change=rename,
            max_chars=pins.LONGEST_NAME,
            label_visibility="collapsed",
        )
        if st.button(
            f"Open model {at + 1} in Explore",
            icon=":material/tune:",
            help=f"Open {literal.code(model)} in Explore",
            type="tertiary",
        ):
            explore(study, pins.pins(study).get(name) or View().but(model=[model]))
        enough = len(pinned.models) > FEWEST_MODELS
        st.button(
            f"Remove model {at + 1}",
            icon=":material/close:",
            on_click=remove,
            disabled=not enough,
            help="Remove" if enough else "Add another model first",
            type="tertiary",
        )


def _adder(pinned: PinnedModels) -> None:
    suggested, taken = pinned_models.suggestions(pinned.page), pinned.models.values()
    offered = {name: model for name, model in suggested.items() if model not in taken}

    def add() -> None:
        typed, st.session_state["adder"] = (st.session_state["adder"] or "").strip(), None
        if not typed:
            return
        # Also those that are shown, or that share a model with another name.
        known = landmarks(pinned.comparison.record) | suggested | dict(pinned.models)
        begun = (
            name for name in (*offered, *known) if name.casefold().startswith(typed.casefold())
        )
        typed = typed if typed in known else next(begun, typed)
        try:
            model = offered.get(typed) or known.get(typed) or pinned.page.study.choice(typed).id
        except InputError as error:
            st.session_state[COMPLAINT] = in_form_words(error)
            return
        if shown := next((name for name, it in pinned.models.items() if it == model), None):
            st.session_state[COMPLAINT] = f"That model is here already, as {shown!r}."
            return
        name = pinned_models.free_name(typed if typed in known else f"Model {model}", pinned.models)
        pins.replace(pinned.page.entry.key, {**pinned.models, name: model})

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
