"""A study, a choice and the Explore page as a notebook shows them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape

from mol_core.analysis import wording
from mol_core.analysis.shipping.findings import Shipped
from mol_core.analysis.verdict import verdict_of
from mol_core.deciding.assessment import Assessment
from mol_core.errors import HEADINGS, Message
from mol_core.front.presets import subject

PAGE_HEIGHT = 900
UNTRUSTED = (
    "Paretoscope's page needs scripts, which only a trusted notebook runs. Run this cell again, "
    "or trust the notebook: <code>jupyter trust NAME.ipynb</code>."
)


@dataclass(frozen=True)
class Page:
    """The Explore page with working sliders. A notebook shows it as the last value of a cell."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        # Where the frame is taken out, nothing hides the sentence after it.
        return (
            "<style>iframe + p.paretoscope-untrusted { display: none }</style>"
            f'<iframe title="Paretoscope" sandbox="allow-scripts" width="100%" '
            f'height="{PAGE_HEIGHT}" style="border: 0" srcdoc="{escape(self.html)}"></iframe>'
            f'<p class="paretoscope-untrusted">{UNTRUSTED}</p>'
        )


def of_study(balanced: Assessment) -> str:
    record, said = balanced.record, balanced.for_sharing().disclosure.warning
    count, name = len(record.models.offered), subject(len(record.names)).capitalize()
    title = f"Study of {count:,} {record.joint_class} model{'s' * (count > 1)}"
    body = _text(verdict_of(balanced.evaluator), map(said, record.warnings))
    return _card(title, body + _risks(balanced, f"{name}'s risks"))


def of_choice(chosen: Assessment) -> str:
    shared = chosen.for_sharing()
    body = _text(shared.standing(), shared.notices())
    if not isinstance(shared, Shipped):
        body += wording.measure_texts(shared).to_html(index=False, border=0)
    return _card(f"Model {chosen.id}", body + _risks(chosen, "Risks"))


def _risks(chosen: Assessment, title: str) -> str:
    about = f"{title}. Quote the measured ones, which are {wording.how_measured(chosen.record)}."
    return f"<p>{escape(about)}</p>{wording.risk_texts(chosen).to_html(index=False, border=0)}"


def _card(title: str, body: str) -> str:
    # Or a notebook would read the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><h4>{escape(title)}</h4>{body}</div>'


def _text(lines: Iterable[str], notices: Iterable[Message]) -> str:
    items = (f"<li><b>{HEADINGS[said.severity]}:</b> {escape(said)}</li>" for said in notices)
    return "".join(f"<p>{escape(line)}</p>" for line in lines) + f"<ul>{''.join(items)}</ul>"
