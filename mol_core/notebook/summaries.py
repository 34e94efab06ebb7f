"""A study and a choice as a notebook shows them."""

from collections.abc import Iterable
from html import escape

import pandas as pd

from mol_core.analysis.verdict import how_measured
from mol_core.deciding import wording
from mol_core.deciding.disclosure import ForSharing
from mol_core.deciding.rules import Quantity
from mol_core.errors import HEADINGS, Message
from mol_core.measures.intervals import TOO_FEW, is_vague
from mol_core.study.choice import Choice, scores_of
from mol_core.study.study import Study, record_of


def of_study(study: Study) -> str:
    record, balanced = record_of(study), study.pick()
    title = f"Study of {len(record.models.offered):,} {study.model} models"
    said = map(ForSharing(record).warning, record.warnings)
    lines = _lines(study.verdict.splitlines()) + _warnings(said)
    return _card(title, lines + _risks(balanced, "Balanced's risks"))


def of_choice(choice: Choice) -> str:
    scores = scores_of(choice).for_sharing()
    said = scores.notices()
    lines = _lines([*wording.standing(scores), *wording.guarantee(scores)]) + _warnings(said)
    rows = []
    for name, group, value, low, high, cases in scores.measures(None):
        quantity = Quantity.parse(name)
        numbers = wording.shown(quantity, value), wording.span(quantity, low, high), f"{cases:,}"
        rows.append((name, group, *numbers))
    measures = _table(rows, ["Measure", "Rows", "Measured", "95% interval", "Cases"])
    return _card(f"Model {choice.id}", lines + measures + _risks(choice, "Risks"))


def _risks(choice: Choice, title: str) -> str:
    record = scores_of(choice).record
    series = choice.weights, choice.estimated, choice.measured, choice.low, choice.high
    rows = []
    for name, loss, *numbers in zip(record.names, record.problem.losses, *series, strict=True):
        *values, low, high = (f"{it:.4g}" for it in numbers)
        interval = TOO_FEW if is_vague(*numbers[-2:]) else f"{low} to {high}"
        rows.append((name, loss.title, *values, interval))
    about = f"{title}. Quote the measured ones, which are {how_measured(record)}."
    header = ["Objective", "Risk", "Weight", "Estimated", "Measured", "95% interval"]
    return _lines([about]) + _table(rows, header)


def _card(title: str, body: str) -> str:
    # Or a notebook would read the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><h4>{escape(title)}</h4>{body}</div>'


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines)


def _warnings(said: Iterable[Message]) -> str:
    each = (f"<li><b>{HEADINGS[it.severity]}:</b> {escape(it)}</li>" for it in said)
    return f"<ul>{''.join(each)}</ul>"


def _table(rows: Iterable[tuple[str, ...]], header: list[str]) -> str:
    return str(pd.DataFrame(rows, columns=header).to_html(index=False, border=0))
