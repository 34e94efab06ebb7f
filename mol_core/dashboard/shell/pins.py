"""The models that one browser tab has pinned and named, per study. `study` is an `Entry.key`."""

from collections.abc import Mapping

import streamlit as st

LONGEST_NAME = 60


def _held(study: str) -> dict[str, str]:
    return st.session_state.setdefault("pins", {}).setdefault(study, {})


def pins(study: str) -> dict[str, str]:
    """Name to model id, in the order of pinning."""
    return dict(_held(study))


def views(study: str) -> dict[str, str]:
    """Model id to what Explore showed when it was pinned there."""
    return st.session_state.setdefault("pinned views", {}).setdefault(study, {})


def pin(study: str, name: str, model: str) -> None:
    """A model has one name: pinning it again renames it. A name in use moves to this model."""
    held = _held(study)
    for earlier in [other for other, pinned in held.items() if pinned == model]:
        del held[earlier]
    held[name.strip()[:LONGEST_NAME] or f"Model {model}"] = model


def unpin(study: str, name: str) -> None:
    _held(study).pop(name, None)


def replace(study: str, models: Mapping[str, str]) -> None:
    _held(study).clear()
    for name, model in models.items():
        pin(study, name, model)
