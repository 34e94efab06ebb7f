"""One HTML file with the front and working sliders, for someone who has nothing installed."""

import html
import json
import re
from base64 import b64encode
from os.path import normpath
from pathlib import Path
from string import Template

from plotly.offline import get_plotlyjs

from mol_core.measures.evaluator import Evaluator
from mol_core.page.payload import About, as_json, payload_of
from mol_core.page.view import View

HERE = Path(__file__).resolve().parent
WEB = HERE / "web"
RELATIVE_IMPORT = re.compile(r'(?<=from ")\.[^"]+')


def html_report(evaluator: Evaluator, about: About, view: View) -> str:
    """The Explore page, opened at `view`. It holds risks, means and top words, but no row."""
    front = as_json(payload_of(evaluator).shared(about, view))
    imports = {_name(module): _data_url(module) for module in sorted(WEB.rglob("*.js"))}
    return Template((HERE / "report.html").read_text("utf-8")).substitute(
        title=html.escape(about.title),
        css=(WEB / "explorer.css").read_text("utf-8"),
        plotly=get_plotlyjs(),
        imports=json.dumps({"imports": imports}),
        # A name could otherwise end the script element.
        front=front.replace("<", "\\u003c"),
    )


def _name(module: Path) -> str:
    return f"paretoscope/{Path(normpath(module)).relative_to(WEB).as_posix()}"


def _data_url(module: Path) -> str:
    # A module in a data URL has no folder that `./` could mean.
    source = RELATIVE_IMPORT.sub(
        lambda path: _name(module.parent / path[0]), module.read_text("utf-8")
    )
    return f"data:text/javascript;base64,{b64encode(source.encode()).decode()}"
