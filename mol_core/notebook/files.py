"""The bundle and the Explore page, for a choice that was made in Python or by the command."""

from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from mol_core.analysis.card.bundle import bundle
from mol_core.study.choice import Choice, scores_of
from mol_core.study.study import Study, record_of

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


def page(study: Study, choice: Choice, **shown: list[str]) -> Page:
    """Opened at the choice, with its rules. `shown` are further keys of the page's address."""
    from mol_core.dashboard.shell.library import Entry
    from mol_core.page.report import html_report
    from mol_core.page.view import View

    decision, title = scores_of(choice).decision, ", ".join(record_of(study).problem.targets)
    rules, confidence = list(map(str, decision.rules)), str(decision.confidence).lower()
    view = View().but(model=[choice.id], rule=rules, confidence=[confidence], **shown)
    return Page(html_report(study, Entry(title, title, Path()), view))


def to_bytes(choice: Choice, suffix: str, *, allow_rows: bool) -> bytes:
    study = Study(scores_of(choice).solver)
    if suffix == "zip":
        return bundle(study, choice, allow_rows=allow_rows)
    return page(study, choice).html.encode()
