"""`paretoscope reproduce`."""

import html
from argparse import Namespace
from pathlib import Path

from plotly.offline import get_plotlyjs
from threadpoolctl import threadpool_limits

from mol_core.commands.terminal import say
from mol_core.demos.experiments.catalog import EXPERIMENTS
from mol_core.demos.experiments.exhibit import MAX_SEED, Exhibit, Scope
from mol_core.errors import InputError
from mol_core.plots.charts import chart_figure
from mol_core.record.files import replacing, writing
from mol_core.tables.safe_csv import to_csv

SCRIPT = "plotly.min.js"
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title>
<body style="font: 15px/1.5 sans-serif; margin: 2rem auto; max-width: 48rem; padding: 0 1rem">
<h1>{title}</h1><p>Simulated data. {setting}</p>{figure}<p><b>{finding}</b></p></body></html>
"""


def reproduce(arguments: Namespace) -> None:
    if not 0 <= arguments.seed <= MAX_SEED:
        raise InputError(f"The seed is {arguments.seed}; give one from 0 to {MAX_SEED:,}.")
    folder, scope = Path(arguments.out), Scope(arguments.seed, full=True)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    _write(folder / SCRIPT, get_plotlyjs())
    parts = [part for experiment in EXPERIMENTS.values() for part in experiment.parts]
    findings = ["| Experiment | Finding |", "|---|---|"]
    for number, part in enumerate(parts, 1):
        say(f"{number} of {len(parts)}: {part.title}")
        # The matrices are small, and threads would only wait for each other.
        with threadpool_limits(1):
            exhibit = part.run(scope)
        _write(folder / f"{part.name}.csv", to_csv(exhibit.table))
        _write(folder / f"{part.name}.html", _page(part.title, exhibit))
        findings.append(f"| `{part.name}` | {exhibit.finding} |")
    _write(folder / "findings.md", "\n".join(findings) + "\n")
    print(*findings, sep="\n")
    say(f"Wrote the tables, the figures and findings.md to {folder}")


def _page(title: str, exhibit: Exhibit) -> str:
    figure = chart_figure(exhibit.chart).update_layout(template="plotly_white")
    texts = {"title": title, "setting": exhibit.setting, "finding": exhibit.finding}
    plot = figure.to_html(full_html=False, include_plotlyjs=SCRIPT, div_id="figure")
    return PAGE.format(figure=plot, **{key: html.escape(text) for key, text in texts.items()})


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
