"""How each model treats the groups of any column."""

from html import escape

import streamlit as st

from mol_core.analysis.compare import audit as audits
from mol_core.analysis.compare.audit import Audit, ends_of
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.pinned_models import PinnedModels
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.memo import memoized
from mol_core.measures import definitions
from mol_core.page import wording
from mol_core.tables.safe_csv import to_csv

# So many letters each of the target, the class and the column fit into a file's name.
NAME_PART = 16
MEANINGS = {
    definitions.ERROR_RATE: "The share of rows that are predicted wrongly",
    definitions.SELECTION_RATE: "The share of rows that are predicted as {}",
    definitions.RECALL: "Of the rows that truly are {}, the share that is found",
    definitions.FALSE_ALARM_RATE: "Of the rows that are not {}, the share predicted as such",
    definitions.PRECISION: "Of the rows that are predicted as {}, the share that truly is",
    definitions.RMSE: "The typical size of an error, with large ones counting more",
    definitions.MAE: "The average size of an error",
    definitions.COVERAGE: "The share of rows whose prediction is at least the truth",
    definitions.EXCESS: "How far too high a prediction is, on average over all rows",
    definitions.SHORTFALL: "How far too low a prediction is, on average over all rows",
}


_audits = memoized(audits.audits)


def auditing(pinned: PinnedModels) -> None:
    comparison, names = pinned.comparison, pinned.names
    record, classes = comparison.record, comparison.classes
    columns, targets = audits.audit_columns(record.problem), record.problem.targets
    measures = audits.audit_measures(comparison)
    with controls.toolbar():
        column = columns[controls.pick(pinned, "audited", "Split by", columns)]
        target = targets[controls.pick(pinned, "target", "Judged against", targets)]
        positive = controls.pick_class(pinned, "positive") if classes else None
        measure = controls.pick_measure(pinned, "audit-measure", measures)
    everything = _audits(comparison, target, positive, column)
    found = everything[measures.index(measure)]
    # Made now and not at the click, which Streamlit drops if it falls into a redraw.
    table = to_csv(audits.audit_table(everything, comparison, names))
    meaning = MEANINGS[measure].format(
        "" if positive is None else f"{target} = {classes[positive]}"
    )
    literal.caption(f"{meaning}. Split by {column}.")
    scale = markup.BarScale.around([*found.by_group.high.flat, *found.by_group.value.flat])
    st.html(markup.grid((_card(found, scale, *each) for each in enumerate(names)), "audits"))
    literal.caption(
        f"{wording.measurement(pinned.page.study)} Ranges are 95% intervals. Those of the gap and "
        "the ratio allow for the two groups having been picked after looking."
    )
    name = "-".join(
        ["audit", *(literal.file_stem(str(it))[:NAME_PART] for it in found.about if it is not None)]
    )
    controls.download(pinned, "Download this audit in every measure", table, name)


def _card(found: Audit, scale: markup.BarScale, model: int, name: str) -> str:
    percent, rows = found.measure.percent, []
    for at, group in enumerate(found.groups):
        ends = ends_of(found.by_group, (at, model))
        count, cases = found.rows[at], found.cases[at, model]
        size = f"{count:,} row{'s' * int(count != 1)}"
        size = size if cases == count else f"{cases:,} of {size} count"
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
