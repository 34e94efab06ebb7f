"""What changes between the models: the columns they lean on, their curves, and single rows."""

from functools import lru_cache

import streamlit as st

from mol_core.analysis.compare import changes
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.pinned_models import CACHED, Bench
from mol_core.dashboard.shell import literal
from mol_core.errors import InputError
from mol_core.plots.comparison import MOST_FEATURES, reliance_figure, response_figure

_reliance = lru_cache(CACHED)(changes.reliance)
_response = lru_cache(CACHED)(changes.response)
VIEWS = ("Predicted class", "Score")


def differences(bench: Bench) -> None:
    try:
        changes.check_predicts(bench.lineup.record)
    except InputError as error:
        literal.notice(error)
    else:
        _behavior(bench)
    with st.container(border=True, key="card-movers"):
        _movers(bench)


def _behavior(bench: Bench) -> None:
    lineup, names = bench.lineup, bench.names
    classes, decisions = lineup.classes, False
    if classes:
        key = bench.key("view")
        view = st.segmented_control("Look at", VIEWS, default=VIEWS[0], required=True, key=key)
        decisions = view == VIEWS[0]
    found = _reliance(lineup, decisions)
    left, right = st.columns(2)
    with left.container(border=True, height="stretch", key="card-reliance"):
        literal.heading("Which columns matter", 3)
        cut = f" The top {MOST_FEATURES} are shown." * (len(found.features) > MOST_FEATURES)
        literal.caption(f"What shuffling one column does, on {found.rows:,} rows.{cut}")
        unit = (
            "Rows that change class"
            if decisions
            else f"Mean change in the {'score' if classes else 'prediction'}"
        )
        figure = reliance_figure(found, names, unit, bool(classes))
        controls.plot(figure, "reliance", "How much each model leans on each column")
    with right.container(border=True, height="stretch", key="card-response"):
        literal.heading("How predictions follow a column", 3)
        literal.caption("The average, with every row given the same value in that column.")
        with controls.toolbar():
            feature = found.features[controls.pick(bench, "feature", "Column", found.features)]
            output = controls.pick_class(bench, "output") if classes else 0
        unit = "Mean prediction"
        if classes:
            unit = f"{'Predicted as' if decisions else 'Mean score for'} {classes[output]}"
        curves = _response(lineup, feature, decisions)
        figure = response_figure(curves, output, names, unit, bool(classes))
        controls.plot(figure, "response", "Each model's mean prediction along the column")


def _movers(bench: Bench) -> None:
    names = bench.names
    literal.heading("The rows that move most", 3)
    first, second = 0, 1
    if len(names) > 2:
        with controls.toolbar():
            first = controls.pick(bench, "from", "From", names)
            others = [at for at in range(len(names)) if at != first]
            second = others[controls.pick(bench, "to", "To", [names[at] for at in others])]
    found = changes.movers(bench.lineup, names, first, second)
    if bench.lineup.classes:
        moved = f"{found.moved:,.0f} of {found.rows:,} rows change class"
    else:
        moved = f"a prediction moves by {markup.number(found.moved)} on average"
    literal.caption(f"From {names[first]} to {names[second]}, {moved}.")
    if len(found.table):
        st.dataframe(found.table, hide_index=True, height=320, placeholder="")
