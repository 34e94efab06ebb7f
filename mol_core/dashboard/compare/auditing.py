"""How each model treats the groups of any column."""

from html import escape

import numpy as np
import streamlit as st

from mol_core.analysis.compare import audit as audits
from mol_core.analysis.compare.audit import Audit
from mol_core.analysis.explore.scorecard import unit_of
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.compared import Compared
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.memo import memoized
from mol_core.errors import InputError
from mol_core.measures.bins import is_ordered
from mol_core.measures.groups import columns_to_group_by
from mol_core.measures.quantity import CUT, QUARTERS, By
from mol_core.tables.safe_csv import to_csv

# So many letters each of the target, the class and the column fit into a file's name.
NAME_PART = 16
BINS = {"usual": "Automatic", "quarters": "Quarters", "cut": "Ranges of my own"}
_audits = memoized(audits.audits)


def auditing(compared: Compared) -> None:
    comparison, names = compared.comparison, compared.names
    record, classes = comparison.record, comparison.classes
    columns, targets = columns_to_group_by(record.problem), record.problem.targets
    measures = audits.audit_measures(comparison)
    with controls.toolbar():
        column = columns[controls.pick(compared, "audited", "Split by", columns)]
        split = By(column, _bins(compared, column))
        target = targets[controls.pick(compared, "target", "Judged against", targets)]
        sought = classes[controls.pick_class(compared, "positive")] if classes else None
        measure = controls.pick_measure(compared, "audit-measure", measures)
    try:
        everything = _audits(comparison, target, sought, split)
    except InputError as error:
        literal.notice(error, "error")
        return
    found = everything[measures.index(measure)]
    # Made now and not at the click, which Streamlit drops if it falls into a redraw.
    csv, table = to_csv(audits.audit_table(everything, names)), found.table
    meaning = measure.meaning.format(f"{target} = {sought}")
    literal.caption(
        f"{meaning}. Split by {(table.quantity.split or split).title}. {table.left_out_note}"
    )
    scale = markup.BarScale.around(np.ravel(table.ends.at(found.groups)))
    st.html(markup.grid((_card(found, scale, *each) for each in enumerate(names)), "audits"))
    literal.caption(
        f"{compared.measurement(measure)} Ranges are 95% intervals. Those of the "
        "gap and the ratio allow for the two groups having been picked after looking."
    )
    about = [target, column] if sought is None else [target, str(sought), column]
    name = "-".join(["audit", *(literal.file_stem(part)[:NAME_PART] for part in about)])
    controls.download(compared, "Download this audit in every measure", csv, name)


def _bins(compared: Compared, column: str) -> str:
    if not is_ordered(compared.comparison.record.problem, column):
        return ""
    bins = list(BINS)[controls.pick(compared, "bins", "Groups", [*BINS.values()], values=[*BINS])]
    if bins != "cut":
        return QUARTERS if bins == "quarters" else ""
    edges = controls.typed(compared, "edges", "Cut at", placeholder="25,60").strip()
    return edges and CUT + ",".join(edge.strip() for edge in edges.split(","))


def _card(found: Audit, scale: markup.BarScale, model: int, name: str) -> str:
    table, rows, percent = found.table, [], found.table.measure.percent
    for at in found.groups:
        ends = table.ends.at(at, model)
        count, cases = len(table.subjects[at].rows), table.cases[at, model]
        size = f"{count:,} row{'s' * int(count != 1)}"
        size = size if cases == count else f"{cases:,} of {size} count"
        value = markup.stacked(markup.number(ends[0], percent), markup.span(ends, percent))
        rows.append([markup.stacked(table.groups[at].label, size), scale.bar(model, ends), value])
    gap, ratio = (found.disparities[between].at(model) for between in ("gap", "ratio"))
    width, reach = markup.number(gap[0], percent), markup.span(gap, percent)
    figures = (
        ("Gap: highest minus lowest", width.replace("%", " points"), reach.replace("%", "")),
        ("Ratio: lowest over highest", markup.number(ratio[0]), markup.span(ratio)),
    )
    footer = "".join(
        f"<div><dt>{escape(label)}</dt><dd>{markup.stacked(value, reach)}</dd></div>"
        for label, value, reach in figures
    )
    head = ("Group", "", unit_of(table.measure.label, table.quantity.of_class))
    return markup.card(markup.named(model, name), "", head, rows) + f"<dl>{footer}</dl>"
