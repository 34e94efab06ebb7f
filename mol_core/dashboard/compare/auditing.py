"""How each model treats the groups of any column."""

from functools import lru_cache
from html import escape

import streamlit as st

from mol_core.analysis.compare import audit as audits
from mol_core.analysis.compare.audit import Audit, ends_of
from mol_core.analysis.compare.comparison import Lineup
from mol_core.analysis.explore.scorecard import Measure
from mol_core.analysis.safe_csv import to_csv
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.pinned_models import CACHED, Bench
from mol_core.dashboard.shell import literal, wording
from mol_core.measures import ratios

MEANINGS = {
    ratios.ERROR: "The share of rows that are predicted wrongly",
    ratios.SELECTED: "The share of rows that are predicted as {}",
    ratios.RECALL: "Of the rows that truly are {}, the share that is found",
    ratios.FALSE_ALARMS: "Of the rows that are not {}, the share that is predicted as such",
    ratios.PRECISION: "Of the rows that are predicted as {}, the share that truly is",
    ratios.RMSE: "The typical size of an error, with large ones counting more",
    ratios.MAE: "The average size of an error",
}


@lru_cache(CACHED)
def _audits(
    lineup: Lineup, target: str, sought: int | None, column: str, measures: tuple[Measure, ...]
) -> list[Audit]:
    subject = audits.everyone(lineup.record, target, sought)
    return [audits.audit(lineup, subject, column, measure) for measure in measures]


def auditing(bench: Bench) -> None:
    lineup, names = bench.lineup, bench.names
    record, classes = lineup.record, lineup.classes
    columns, targets = audits.audit_columns(record), audits.targets(record)
    measures = audits.OF_CLASSES if classes else audits.OF_NUMBERS
    with controls.toolbar():
        column = columns[controls.pick(bench, "audited", "Split by", columns)]
        target = targets[controls.pick(bench, "target", "Judged against", targets)]
        sought = controls.pick_class(bench, "sought") if classes else None
        measure = controls.pick_measure(bench, "audit-measure", measures)
    everything = _audits(lineup, target, sought, column, measures)
    found = everything[measures.index(measure)]
    # Made now and not at the click, which Streamlit drops if it falls into a redraw.
    table = to_csv(audits.audit_table(everything, names))
    meaning = MEANINGS[measure].format("" if sought is None else f"{target} = {classes[sought]}")
    literal.caption(f"{meaning}. Split by {column}.")
    scale = markup.Scale.around([*found.by_group.high.flat, *found.by_group.value.flat])
    st.html(markup.grid((_card(found, scale, *each) for each in enumerate(names)), "audits"))
    literal.caption(
        f"{wording.measurement(bench.page.study)} Ranges are 95% intervals. Those of the gap and "
        "the ratio allow for the two groups having been picked after looking."
    )
    st.download_button(
        "Download this audit in every measure",
        table,
        f"{literal.file_stem(bench.page.entry.name)}-audit-{literal.file_stem(column)}.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )


def _card(found: Audit, scale: markup.Scale, model: int, name: str) -> str:
    percent, rows = found.measure.percent, []
    for at, group in enumerate(found.groups):
        ends = ends_of(found.by_group, (at, model))
        size = f"{found.rows[at]:,} row{'s' * int(found.rows[at] != 1)}"
        value = markup.stacked(markup.number(ends[0], percent), markup.span(ends, percent))
        rows.append([markup.stacked(group, size), scale.bar(model, ends), value])
    gap, ratio = ends_of(found.gap, model), ends_of(found.ratio, model)
    width, reach = markup.number(gap[0], percent), markup.span(gap, percent)
    figures = (
        ("Gap: highest minus lowest", width.replace("%", " points"), reach.replace("%", "")),
        ("Ratio: lowest over highest", markup.number(ratio[0]), markup.span(ratio)),
    )
    footer = "".join(
        f"<div><dt>{escape(label)}</dt><dd>{markup.stacked(value, reach)}</dd></div>"
        for label, value, reach in figures
    )
    head = ("Group", "", found.measure.label)
    return markup.card(markup.named(model, name), "", head, rows) + f"<dl>{footer}</dl>"
