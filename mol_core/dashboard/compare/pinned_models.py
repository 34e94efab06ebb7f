"""The models under comparison: this tab's pins, which the address carries too."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count

import streamlit as st

from mol_core.analysis.compare.comparison import Lineup, landmarks
from mol_core.dashboard.shell import pins
from mol_core.dashboard.shell.frame import Frame
from mol_core.errors import InputError
from mol_core.plots.comparison import SYMBOLS

# Each model has a color and a shape of its own.
MOST_MODELS = len(SYMBOLS)
FEWEST_MODELS = 2
# Lineups and analyses kept for all tabs together.
CACHED = 8
CHOSEN = "Chosen in Explore"
# In the address, a pin is ID:NAME. No id holds a colon.
PIN, JOIN = "pin", ":"

lineup_of = lru_cache(CACHED)(Lineup)


@dataclass(frozen=True)
class Bench:
    """`models` maps names to ids: all pins, and suggestions if there are too few."""

    page: Frame
    models: Mapping[str, str]

    @property
    def names(self) -> list[str]:
        return list(self.models)[:MOST_MODELS]

    @property
    def lineup(self) -> Lineup:
        return lineup_of(self.page.study, tuple(self.models[name] for name in self.names))

    def key(self, widget: str) -> str:
        """A widget starts afresh in another study, where its value may mean nothing."""
        return f"{widget}-{self.page.entry.key.encode().hex()}"

    def store(self, models: Mapping[str, str]) -> None:
        _store(self.page, models)

    def free_name(self, name: str) -> str:
        return _free(name, self.models)


def _store(page: Frame, models: Mapping[str, str]) -> None:
    for name in pins.pins(page.entry.key):
        pins.unpin(page.entry.key, name)
    for name, model in models.items():
        pins.pin(page.entry.key, name, model)


def _free(name: str, taken: Mapping[str, str]) -> str:
    # Cut in the middle, because long names tend to differ at their ends. A number may follow.
    half = pins.LONGEST_NAME // 2 - 2
    stem = name if len(name) <= 2 * half else f"{name[:half]}…{name[1 - half :]}"
    names = chain([stem], (f"{stem} {number}" for number in count(2)))
    return next(each for each in names if each not in taken)


def suggestions(page: Frame) -> dict[str, str]:
    """Name to id. A model that has two names is listed under the first."""
    named = landmarks(page.study)
    if (chosen := _known(page, page.model or "")) and chosen not in named.values():
        named = {CHOSEN: chosen, **named}
    first = {model: name for name, model in reversed(named.items())}
    return {name: model for name, model in named.items() if first[model] == name}


def _known(page: Frame, model: str) -> str | None:
    try:
        return page.study.choice(model).id
    except InputError:
        return None


def open_bench(page: Frame) -> tuple[Bench, list[str]]:
    """Also the names of pins that this study has no model for."""
    linked = st.query_params.get_all(PIN)
    if linked and linked != st.session_state.get("linked-pins"):
        _store(
            page, {name or model: model for model, _, name in (it.partition(JOIN) for it in linked)}
        )
    found = {name: _known(page, model) for name, model in pins.pins(page.entry.key).items()}
    models = {name: model for name, model in found.items() if model}
    _store(page, models)
    models = pins.pins(page.entry.key)
    for name, model in suggestions(page).items():
        if len(models) < FEWEST_MODELS and model not in models.values():
            models[_free(name, models)] = model
    address = [f"{model}{JOIN}{name}" for name, model in models.items()]
    st.session_state["linked-pins"] = address
    if linked != address:
        st.query_params[PIN] = address
    return Bench(page, models), [name for name, model in found.items() if not model]
