"""The decisions that one browser tab has pinned and named, per study. `study` is an `Entry.key`."""

from collections.abc import Iterable, Mapping

import streamlit as st

from mol_core.page.view import View

LONGEST_NAME = 60


def _held(study: str) -> dict[str, View]:
    return st.session_state.setdefault("pins", {}).setdefault(study, {})


def pins(study: str) -> dict[str, View]:
    """By name, in the order of pinning."""
    return dict(_held(study))


def pin(study: str, name: str, view: View) -> None:
    """A model has one name: pinning it again renames it. A name in use moves to this model."""
    held = _held(study)
    for earlier in [other for other, pinned in held.items() if pinned.model == view.model]:
        del held[earlier]
    held[name.strip()[:LONGEST_NAME] or f"Model {view.model}"] = view


def unpin(study: str, name: str) -> None:
    _held(study).pop(name, None)


def replace(study: str, models: Mapping[str, str], views: Iterable[View] = ()) -> None:
    """From names and ids. Each keeps the view that it has among `views`, or that it had."""
    known = {view.model: view for view in (*_held(study).values(), *views)}
    _held(study).clear()
    for name, model in models.items():
        pin(study, name, known.get(model) or View().but(model=[model]))
