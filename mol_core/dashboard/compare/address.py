"""Compare's address: its models, and what each of its controls is set to.

Both are this tab's own. Nothing here changes a kept decision.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain, count

import streamlit as st

from mol_core.dashboard.shell.memory import held
from mol_core.page.view import View
from mol_core.plots.literal import shortened

Query = dict[str, list[str]]

# A model is ID:NAME, and no id holds a colon. One with a decision has its view there too.
MODEL, JOIN, VIEW = "pin", ":", "view"
LONGEST_NAME = 60


def free_name(name: str, taken: Mapping[str, object]) -> str:
    # A number may follow.
    stem = shortened(name, LONGEST_NAME - 4)
    names = chain([stem], (f"{stem} {number}" for number in count(2)))
    return next(each for each in names if each not in taken)


@dataclass
class Lineup:
    """`views` are compared, by name. `met` are the kept decisions as this tab last saw them.

    `written` is its own last address, whose suggested models a reload must not make permanent.
    """

    views: dict[str, View] = field(default_factory=dict)
    met: dict[str, str] = field(default_factory=dict)
    written: Query | None = None

    def follow(self, kept: Mapping[str, View]) -> None:
        """A decision joins when it is kept or made again, and leaves when it is dropped."""
        now = {name: str(view) for name, view in kept.items()}
        for name in self.met.keys() - now.keys():
            if str(self.views.get(name)) == self.met[name]:
                del self.views[name]
        for name in (name for name in now if now[name] != self.met.get(name)):
            if name in self.views and str(self.views[name]) not in (self.met.get(name), now[name]):
                # Another model was given this name here, and stays.
                self.views[free_name(name, {**self.views, **now})] = self.views[name]
            self.views[name] = kept[name]
        self.met = now


def lineup(study: str) -> Lineup:
    return held(study, "compared", Lineup)


def settings(study: str) -> dict[str, str]:
    """What this tab's controls were changed to, by their names in the address."""
    return held(study, "compare settings", dict)


def _query() -> Query:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def read(study: str) -> None:
    """Takes over an address that this tab did not write last: a link's, or an earlier one."""
    if MODEL not in (query := _query()) or query == lineup(study).written:
        return
    views, named = list(map(View, query.pop(VIEW, []))), dict[str, View]()
    for model, _, name in (each.partition(JOIN) for each in query.pop(MODEL)):
        at = next((at for at, view in enumerate(views) if view.model == model), None)
        view = View().but(model=[model]) if at is None else views.pop(at)
        name = name.strip()[:LONGEST_NAME] or model
        named[free_name(name, named) if name in named else name] = view
    lineup(study).views = named
    settings(study).clear()
    settings(study).update({key: values[-1] for key, values in query.items() if key != "study"})


def write(study: str, views: Mapping[str, View]) -> None:
    query = {"study": [study], MODEL: [f"{view.model}{JOIN}{k}" for k, view in views.items()]}
    if decided := [str(view) for view in views.values() if len(view.fields) > 1]:
        query[VIEW] = decided
    query |= {key: [value] for key, value in settings(study).items()}
    lineup(study).written = query
    if query != _query():
        st.query_params.from_dict(query)
