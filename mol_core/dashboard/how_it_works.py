"""The How it works page: the experiments at a small size, run when they are first looked at."""

import streamlit as st
from threadpoolctl import threadpool_limits

from mol_core.dashboard.shell import literal
from mol_core.demos.experiments.catalog import EXPERIMENTS, Panel
from mol_core.demos.experiments.exhibit import MAX_SEED, Exhibit, Scope
from mol_core.plots.charts import chart_figure

ACROSS = 2
# Exhibits are small, but there are as many as there are seeds.
CACHED_EXHIBITS = 200


def how_it_works() -> None:
    literal.heading("How it works", 1)
    st.caption(
        "Small experiments on simulated data, run now by the code that learns your studies. "
        "`paretoscope reproduce` runs them at full size."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = st.pills(
            "Experiment",
            EXPERIMENTS,
            default=next(iter(EXPERIMENTS)),
            required=True,
            wrap=True,
            format_func=lambda key: EXPERIMENTS[key].title,
            key="experiment",
            bind="query-params",
        )
        seed = st.number_input("Seed", 0, MAX_SEED, key="seed", bind="query-params", width=140)
    experiment = EXPERIMENTS[key]
    st.container(width=860).write(experiment.explanation)
    # Every place is laid out first, so that no figure of the last experiment lingers.
    rows = [st.columns(ACROSS, gap="large") for _ in experiment.parts[::ACROSS]]
    cells = [cell.empty() for row in rows for cell in row]
    for part, cell in zip(experiment.parts, cells, strict=False):
        with cell.container():
            _show(part, seed)


def _show(part: Panel, seed: int) -> None:
    literal.heading(part.title, 3)
    exhibit = _run(part.name, seed, part)
    literal.caption(exhibit.setting)
    st.plotly_chart(chart_figure(exhibit.chart), key=part.name, config={"displayModeBar": False})
    literal.notice(exhibit.finding)


@st.cache_resource(max_entries=CACHED_EXHIBITS, show_spinner="Running the experiment")
def _run(name: str, seed: int, _part: Panel) -> Exhibit:
    """`name` stands for the part in the cache's key."""
    with threadpool_limits(1):
        return _part.run(Scope(seed))
