"""Compare's address: its models, and what each of its controls is set to."""

import streamlit as st

from mol_core.dashboard.shell import pins
from mol_core.page.view import View

Query = dict[str, list[str]]

# A pin is ID:NAME, and no id holds a colon. One that was made in Explore has its view there too.
PIN, JOIN, VIEW = "pin", ":", "view"
WRITTEN = "compare address"


def settings(study: str) -> dict[str, str]:
    """What this tab's controls were changed to, by their names in the address."""
    return st.session_state.setdefault("compare settings", {}).setdefault(study, {})


def _query() -> Query:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def read(study: str) -> None:
    """Takes over an address that this tab did not write last: a link's, or an earlier one."""
    if PIN not in (query := _query()) or query == st.session_state.get(WRITTEN):
        return
    named, views = (pin.partition(JOIN) for pin in query.pop(PIN)), map(View, query.pop(VIEW, []))
    pins.replace(study, {name or model: model for model, _, name in named}, views)
    settings(study).clear()
    settings(study).update({key: values[-1] for key, values in query.items() if key != "study"})


def write(study: str, models: dict[str, str]) -> None:
    query = {"study": [study], PIN: [f"{model}{JOIN}{name}" for name, model in models.items()]}
    if views := [str(view) for view in pins.pins(study).values() if len(view.fields) > 1]:
        query[VIEW] = views
    query |= {key: [value] for key, value in settings(study).items()}
    st.session_state[WRITTEN] = query
    if query != _query():
        st.query_params.from_dict(query)
