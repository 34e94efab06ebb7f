"""Is this model really better on that objective?"""

from collections.abc import Sequence
from dataclasses import replace
from html import escape

import numpy as np
import streamlit as st

from mol_core.analysis.compare.contrasts import Contrast, Finding, contrasts
from mol_core.analysis.explore.scorecard import unit_of
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.compared import Compared
from mol_core.dashboard.shell import literal
from mol_core.measures.definitions import Measure
from mol_core.measures.per_objective import measures_per_objective

WORDS: dict[Finding, tuple[str, str]] = {
    "better": ("Better", "better on"),
    "worse": ("Worse", "worse on"),
    "higher": ("Higher", "higher on"),
    "lower": ("Lower", "lower on"),
    "unclear": ("Too close to call", "too close to call on"),
    "same": ("Same on these rows", "the same on"),
    "undefined": ("Too few rows", "not measurable on"),
}
# A longer list of names is counted.
LONGEST_LIST = 60


def side_by_side(compared: Compared) -> None:
    comparison, names, record = compared.comparison, compared.names, compared.comparison.record
    with controls.toolbar():
        reference = controls.pick_model(compared, "reference", "Compared with")
        positive = None if compared.sought is None else comparison.classes[compared.sought]
        offered = measures_per_objective(
            record.problem, positive, reviews=comparison.candidates.reviews
        )
        measure = controls.pick_measure(compared, "measure", offered)
    found = contrasts(comparison, measure, reference, positive)
    if len({own.of_class for own in found}) == len(comparison.classes) == 2:
        # The same rows stand there once for each class.
        found = [replace(own, title=f"{own.title}: {own.of_class}") for own in found]
    lines = [
        f"<li>{markup.named(at, name)}<span>{_sentence(found, at)}</span></li>"
        for at, name in enumerate(names)
        if at != reference
    ]
    lead = f"Against {markup.named(reference, names[reference])}"
    st.html(f'<div class="verdicts"><p>{lead}</p><ul>{"".join(lines)}</ul></div>')
    # Rates share one scale. Other measures may have another size in each objective.
    scales = [_scale(found if measure.percent else [contrast], reference) for contrast in found]
    scaled = zip(found, scales, strict=True)
    cards = (_card(contrast, scale, measure, names, reference) for contrast, scale in scaled)
    st.html(markup.grid(cards, "contrasts"))
    literal.caption(
        f"{compared.measurement(measure)} A thick bar is "
        "the 95% interval of one difference, on the same rows for both models. If it crosses the "
        "line, the data cannot tell the two apart."
    )


def _sentence(found: Sequence[Contrast], at: int) -> str:
    parts = []
    for finding, (_, phrase) in WORDS.items():
        titles = [own.title for own in found if own.findings[at] == finding]
        if len(titles) == len(found) > 2:
            titles = [f"all {len(found)}"]
        elif len(titles) > 1 and len(" and ".join(titles)) > LONGEST_LIST:
            titles = [f"{len(titles)} of {len(found)}"]
        if titles:
            listing = " and ".join(f"<em>{escape(title)}</em>" for title in titles)
            parts.append(f'<span class="{finding}">{phrase}</span> {listing}')
    return f"is {'; '.join(parts)}."


def _scale(found: Sequence[Contrast], reference: int) -> markup.BarScale:
    ends = [contrast.difference for contrast in found]
    return markup.BarScale.around(np.delete(ends, reference, axis=2).flat, centered=True)


def _card(
    found: Contrast, scale: markup.BarScale, measure: Measure, names: Sequence[str], reference: int
) -> str:
    ends, percent = list(zip(*found.difference, strict=True)), measure.percent
    others = [at for at in range(len(names)) if at != reference]
    rows = []
    for at in (reference, *others):
        row = [
            markup.named(at, names[at]),
            markup.stacked(markup.number(found.values[at], percent)),
        ]
        if at == reference:
            row += [scale.bar(at), markup.stacked("", "Reference")]
        else:
            finding, change = found.findings[at], markup.number(ends[at][0], percent, sign=True)
            reach = markup.span(ends[at], percent, sign=True)
            detail = f"{change} ({reach})" if reach else change
            row += [scale.bar(at, ends[at]), markup.stacked(WORDS[finding][0], detail, finding)]
        rows.append(row)
    head = (
        "Model",
        unit_of(measure.label, found.of_class),
        "",
        "Difference, in points" if percent else "Difference",
    )
    aside = f"{found.rows:,} {'rows' if measure.label_free else 'labeled rows'}"
    return markup.card(escape(found.title), aside, head, rows)
