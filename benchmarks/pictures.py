"""Run the guides' code, and take the docs' pictures.

python -m benchmarks.pictures
"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.browsing import chromium, dashboard, opened

GUIDES = Path(__file__).parents[1] / "docs" / "guides"
# What a guide's picture shows, besides its choice.
VIEWS = {
    "screening": {"show": ["pair"], "across": ["recall by clinic"], "up": ["accuracy"]},
    "credit": {},
    "demand": {"costs": ["4,1"]},
    "routing": {},
}


def run(name, folder):
    """Every block of code in order, in `folder`. Returns the Python variables."""
    variables, path = {}, f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    text = (GUIDES / f"{name}.md").read_text("utf-8")
    with contextlib.chdir(folder):
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
            if language == "python":
                exec(code, variables)
            else:
                subprocess.run(["sh", "-ec", code], check=True, env=os.environ | {"PATH": path})
    return variables


def shoot(tab, path):
    tab.set_viewport_size({"width": 1366, "height": 830})
    tab.wait_for_timeout(2000)
    tab.screenshot(path=path)


def main():
    from mol_core.page.report import About, View, html_report
    from mol_core.study.choice import assessment_of

    with chromium() as browser:
        with dashboard() as (url, _):
            shoot(opened(browser, f"{url}?study=demo/cancer"), GUIDES.parent / "explore.png")
        with tempfile.TemporaryDirectory() as folder:
            run("loop", folder)
            with dashboard(f"{folder}/studies") as (url, _):
                (tab := browser.new_page()).goto(f"{url}More_data?study=clinics")
                tab.get_by_role("heading", name="New model").wait_for()
                shoot(tab, GUIDES / "loop.png")
        for name, view in VIEWS.items():
            with tempfile.TemporaryDirectory() as folder:
                found, tab = run(name, folder), browser.new_page()
                chosen = assessment_of(found["choice"])
                about = About(", ".join(chosen.record.problem.targets))
                tab.set_content(html_report(chosen.evaluator, about, View.of(chosen).but(**view)))
                tab.get_by_text("What this model does").click()
                shoot(tab, GUIDES / f"{name}.png")


if __name__ == "__main__":
    main()
