"""A model from before an update or a refit. No page can draw it, but it can be had and checked."""

from collections.abc import Callable

import streamlit as st

from mol_core.dashboard.explore import downloads
from mol_core.dashboard.loop.decisions import chosen_in, is_drawn, kept
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.frame import CHECK, Frame, explore, go
from mol_core.dashboard.shell.saving import file_button
from mol_core.page.view import View
from mol_core.study.choice import assessment_of

WHY = (
    "is from before this study was updated or learned again. It predicts as it always did, but "
    "cannot be drawn or measured beside today's models."
)


def ways_to(page: Frame, view: View, key: str) -> None:
    """Buttons that download a model, and lead to it on the other pages."""
    store = assessment_of(page.study.choice(str(view.model))).evaluator.store
    formats = [each for each in downloads.menu(store) if each["model"]]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if is_drawn(page.study, str(view.model)) and st.button("Explore", key=f"explore-{key}"):
            explore(page.entry.key, view)
        with st.popover("Download", key=f"formats-{key}"):
            for each in formats:
                file_button(
                    each["label"],
                    f"{each['key']}-{key}",
                    lambda kind=each["key"]: downloads.file(  # type: ignore[misc]
                        kind, page, view, chosen_in(page.study, view)
                    ),
                    disabled=bool(each["refusal"]),
                    help=each["refusal"],
                    width="stretch",
                )
        if st.button("Check", key=f"check-{key}"):
            go(CHECK, page.entry.key, view.fields)


def earlier_card(
    page: Frame, view: View, name: str | None, key: str, dismiss: Callable[[], None] | None = None
) -> None:
    with st.container(border=True, key=f"earlier-{key}"), literal.showing_errors():
        literal.heading(f"{name}: an earlier model" if name else "An earlier model", 3)
        literal.caption(f"Model {view.model} {WHY}")
        for line in chosen_in(page.study, view).standing():
            literal.caption(f"At that time: {line}")
        ways_to(page, view, key)
        if dismiss:
            st.button("Dismiss", f"dismiss-{key}", on_click=dismiss, type="tertiary")


def in_place_of_explore(page: Frame) -> None:
    view, decisions = page.view, kept(page)
    st.query_params.from_dict({"study": [page.entry.key], **view.fields})
    literal.heading(page.entry.title, 1)
    names = [name for name, own in decisions.items() if own.view.model == view.model]
    earlier_card(page, view, ", ".join(names), "explore")
    update = page.study.last_update
    answered = [
        own.decision for own in (update.outcomes if update else ()) if own.old == view.model
    ]
    with st.container(horizontal=True):
        for at, name in enumerate(dict.fromkeys(answered)):
            again = name in decisions and not decisions[name].earlier
            if again and st.button(f"Open today's {literal.code(name)}", key=f"today-{at}"):
                explore(page.entry.key, decisions[name].view)
        if st.button("Explore today's models", type="primary"):
            page.remember(View())
            explore(page.entry.key)
