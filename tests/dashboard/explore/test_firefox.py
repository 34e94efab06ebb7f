"""A drag, a download, the HTML file and a journey in Firefox.

Playwright cannot drive the Firefox that people have, so this speaks WebDriver BiDi to it.
"""

import json
from itertools import count

import joblib
import pytest
from websockets.sync.client import connect

from benchmarks.browsing import free_port, listening
from mol_core import Study
from tests.dashboard.conftest import eventually, program_path
from tests.dashboard.test_journeys import SCREEN

# The page may stand in a shadow root.
FIND = """((selector) => [document, ...[...document.querySelectorAll("*")].map(it => it.shadowRoot)]
    .flatMap(root => [...root?.querySelectorAll(selector) ?? []]))"""
ENTER = "\ue007"


class Firefox:
    def __init__(self, socket):
        self.socket, self.ids = socket, count()
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **params):
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        reply = next(it for it in map(json.loads, self.socket) if it.get("id") == number)
        assert reply["type"] == "success", reply
        return reply["result"]

    def visit(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")
        eventually(lambda: self.read(".ps-front :is(.scatterlayer .trace, .ps-chosen)", "true"))

    def read(self, selector, value):
        """`value` is JavaScript about each match, `it`."""
        return self.evaluate(f"{FIND}({json.dumps(selector)}).map(it => {value})")

    def evaluate(self, script):
        expression, target = f"JSON.stringify({script} ?? null)", {"context": self.context}
        found = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=False
        )
        return json.loads(found["result"]["value"])

    def click(self, selector, text):
        def place():
            texts = self.read(selector, "it.checkVisibility() && it.textContent")
            return [at for at, own in enumerate(texts) if own == text]

        self.drag(selector, at=eventually(place)[0])

    def type(self, text):
        keys = [{"type": way, "value": key} for key in text for way in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": keys}
        self.send("input.performActions", context=self.context, actions=[keyboard])

    def reload(self):
        self.send("browsingContext.reload", context=self.context, wait="complete")

    def drag(self, selector, to=0.5, at=0):
        """From the middle to this share of the width. Without one, it is a click."""
        box = self.read(selector, "it.getBoundingClientRect()")[at]
        move = {"type": "pointerMove", "y": round(box["y"] + box["height"] / 2)}
        actions = [
            move | {"x": round(box["x"] + box["width"] / 2)},
            {"type": "pointerDown", "button": 0},
            move | {"x": round(box["x"] + box["width"] * to), "duration": 100},
            {"type": "pointerUp", "button": 0},
        ]
        mouse = {"type": "pointer", "id": "mouse", "actions": actions}
        self.send("input.performActions", context=self.context, actions=[mouse])


@pytest.fixture
def firefox(tmp_path):
    port, profile = free_port(), tmp_path / "profile"
    profile.mkdir()
    (profile / "user.js").write_text(
        'user_pref("browser.download.folderList", 2);'
        f'user_pref("browser.download.dir", {json.dumps(str(tmp_path))});'
        'user_pref("browser.download.alwaysOpenPanel", false);'
    )
    command = [program_path("firefox-esr", "firefox"), "--headless", "--profile", profile]
    with (
        listening([*command, "--remote-debugging-port", str(port)], port),
        connect(f"ws://127.0.0.1:{port}/session", max_size=None) as socket,
    ):
        browser = Firefox(socket)
        viewport = {"width": 1366, "height": 768}
        browser.send("browsingContext.setViewport", context=browser.context, viewport=viewport)
        yield browser


@pytest.mark.slow
def test_a_drag_a_download_and_the_html_file(firefox, server, tables, tmp_path):
    study = Study.load(server.folder / "two")

    def steer(share):
        firefox.drag(".ps-weight input", share)
        weights = firefox.read(".ps-weight input", "it.valueAsNumber")
        assert weights[0] / sum(weights) == pytest.approx(share, abs=0.05)
        choice = study.pick(dict(zip(study.names, weights, strict=True)))
        eventually(lambda: firefox.read(".ps-model", "it.dataset.model") == [choice.id])
        return choice

    def downloaded(name):
        """An empty file holds its place until it is whole."""
        eventually(lambda: (tmp_path / name).exists() and (tmp_path / name).stat().st_size)
        return tmp_path / name

    firefox.visit(server.link("two"))
    choice = steer(0.2)
    firefox.drag(".ps-split > button")
    predicted = joblib.load(downloaded(f"two-{choice.id}.joblib")).predict(tables["two"])
    assert predicted == pytest.approx(choice.pipeline.predict(tables["two"]))

    firefox.drag(".ps-split summary")
    labels = firefox.read(".ps-split button", "it.textContent.includes('This page')")
    firefox.drag(".ps-split button", at=labels.index(True))
    firefox.visit(downloaded("two.html").as_uri())
    assert firefox.read(".ps-model", "it.dataset.model") == [choice.id]
    assert steer(0.8).id != choice.id


@pytest.mark.slow
def test_tabs_back_pages_and_reloads_keep_the_decision(firefox, server):
    def screen():
        eventually(lambda: not firefox.read("[data-busy]", "true"))
        return firefox.evaluate(f"({SCREEN})()")

    def says(text):
        eventually(lambda: text in firefox.evaluate("document.body.innerText"))

    firefox.visit(server.link("four", rule="recall>=0.7 by site"))
    firefox.drag(".ps-weight input", 0.8)
    weighed = screen()
    for tab in ("Outcomes", "Cutoff"):
        firefox.click(".ps-segments button", tab)
        assert screen()["model"] == weighed["model"]
    before = screen()
    firefox.drag(".ps-value input", 0.1)
    firefox.evaluate("document.querySelector('.ps-value input').select()")
    firefox.type(f"12.3{ENTER}")
    says("cutoff 12.3%")
    typed = screen()
    for way, expected in [("back", before), ("forward", typed)]:
        firefox.evaluate(f"history.{way}()")
        eventually(lambda expected=expected: screen() == expected)

    firefox.click("a", "Studies")
    says("No kept decision")
    firefox.reload()
    says("No kept decision")
    firefox.click("a", "Check")
    says(f"Model {typed['model']}, as chosen in Explore, under the rules")
    firefox.click("a", "Explore")
    eventually(lambda: screen() == typed)
    firefox.reload()
    eventually(lambda: screen() == typed)
