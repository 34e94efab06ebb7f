"""What changes between the models: the columns they lean on, their curves, and single rows."""

from html import escape

import streamlit as st

from mol_core.analysis import words
from mol_core.analysis.compare import changes
from mol_core.analysis.compare.comparison import Comparison
from mol_core.analysis.explore.teacher_curves import curved_features
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.compared import Compared
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.memo import memoized
from mol_core.page import wording
from mol_core.plots.comparison import MOST_FEATURES, reliance_figure, response_figure

_reliance = memoized(changes.reliance)
_response = memoized(changes.response)
VIEWS = {"class": "Predicted class", "score": "Score"}
TOP_WORDS = 10


def differences(compared: Compared) -> None:
    if compared.comparison.store.needs_trust:
        literal.notice(wording.NO_NEW_ROWS)
    elif curved_features(compared.comparison.record.problem):
        _behavior(compared)
    for at, found in enumerate(_top_words(compared.comparison)):
        with st.container(border=True, key=f"card-words-{at}"):
            _words(compared, found)
    with st.container(border=True, key="card-movers"):
        _movers(compared)


def _behavior(compared: Compared) -> None:
    comparison, names = compared.comparison, compared.names
    classes, decisions = comparison.classes, False
    if classes:
        decisions = controls.segments(compared, "view", "Look at", VIEWS) == 0
    found = _reliance(comparison, decisions)
    left, right = st.columns(2)
    with left.container(border=True, height="stretch", key="card-reliance"):
        literal.heading("Which columns matter", 3)
        cut = f" The top {MOST_FEATURES} are shown." * (len(found.features) > MOST_FEATURES)
        literal.caption(f"What shuffling one column does, on {found.rows:,} rows.{cut}")
        changed = "score" if classes else "prediction"
        unit = "Rows that change class" if decisions else f"Mean change in the {changed}"
        figure = reliance_figure(found, names, unit, bool(classes))
        controls.plot(figure, "reliance", "How much each model leans on each column")
    with right.container(border=True, height="stretch", key="card-response"):
        literal.heading("How predictions follow a column", 3)
        literal.caption("The average, with every row given the same value in that column.")
        with controls.toolbar():
            columns = comparison.record.problem.columns
            curved = [name for name in found.features if not columns[name].free_text]
            feature = curved[controls.pick(compared, "feature", "Column", curved)]
            output = controls.pick_class(compared, "output") if classes else 0
        unit = "Mean prediction"
        if classes:
            unit = f"{'Predicted as' if decisions else 'Mean score for'} {classes[output]}"
        curves = _response(comparison, feature, decisions)
        figure = response_figure(curves, output, names, unit, bool(classes))
        controls.plot(figure, "response", "Each model's mean prediction along the column")


@memoized
def _top_words(comparison: Comparison) -> list[words.TopWords]:
    return list(words.top_words(comparison.store, comparison.models, TOP_WORDS))


def _words(compared: Compared, found: words.TopWords) -> None:
    literal.heading("The words that move each model most", 3)
    literal.caption(f"In {found.column!r}, the strongest first. {words.EXPLAINED}")
    cards = []
    for side, title in enumerate(found.sides):
        pairs = zip(found.top[:, side], found.pull[:, side], strict=True)
        listed = [", ".join(found.words[at] for at in top[pull > 0]) for top, pull in pairs]
        rows = [
            [markup.named(at, name), escape(listed[at])] for at, name in enumerate(compared.names)
        ]
        cards.append(markup.card(escape(title), "", ("Model", "Words"), rows))
    st.html(markup.grid(cards, "words"))


def _movers(compared: Compared) -> None:
    names = compared.names
    literal.heading("The rows that move most", 3)
    first, second = 0, 1
    if len(names) > 2:
        with controls.toolbar():
            first = controls.pick_model(compared, "from", "From")
            second = controls.pick_model(compared, "to", "To", but=first)
    found = changes.movers(compared.comparison, names, first, second)
    if compared.comparison.classes:
        moved = f"{found.moved:,.0f} of {found.rows:,} rows change class"
    else:
        moved = f"a prediction moves by {markup.number(found.moved)} on average"
    literal.caption(f"From {names[first]} to {names[second]}, {moved}.")
    if len(found.table):
        st.dataframe(found.table, hide_index=True, height=320, placeholder="")
