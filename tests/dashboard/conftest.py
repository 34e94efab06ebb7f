"""One server, one browser and a few small simulated studies for all dashboard tests.

`server` serves the folder `studies` and may be written to. `page` is a fresh browser tab that
fails its test on a script error or on any request that leaves the server. `spare` is a server
with an empty folder, and `start_server` starts one with its own flags, which takes seconds.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import expect, sync_playwright

from benchmarks.browsing import CHROMIUM_FLAGS, PATIENCE_SECONDS, free_port, listening
from mol_core import Study, learn

# A proxy's name, which browsers take to be loopback.
PUBLIC = "models.localhost"
HOSTILE_NAMES = ["<b>x</b>", "![](u)", "=1+1", "../x", "a,b=c", "</script><i>%{y}"]
HOSTILE_STUDY = "<b>![](u) a,b=c"


@dataclass(frozen=True)
class Server:
    url: str
    folder: Path
    process: subprocess.Popen

    def link(self, study=None, page="", **query):
        query = query if study is None else {"study": study, **query}
        return f"{self.url}/{page}?{urlencode(query)}"


def simulated_groups(names, rows=150):
    """Groups whose targets follow `x` in different ways."""
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(len(names)), rows)
    x, z = rng.normal(size=(2, len(group)))
    angle = 2 * np.pi * group / (len(names) + 1)
    y = 2 * np.cos(angle) * x + np.sin(angle) * z + group / 2 + rng.normal(0, 0.5, len(group))
    return pd.DataFrame({"x": x, "z": z, "site": np.array(names)[group], "y": y})


def simulated_screening(rows=500):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, rows))
    site = rng.choice(["north", "south"], rows)
    sick = rng.logistic(size=rows) < 2 * x + np.where(site == "north", z, -z) - 0.5
    return pd.DataFrame({"x": x, "z": z, "site": site, "sick": np.where(sick, "yes", "no")})


@pytest.fixture(scope="session")
def tables():
    """The table behind each study of `studies`, by the study's name."""
    return {
        "two": simulated_groups(["north", "south"]),
        "three": simulated_groups(["north", "south", "west"]),
        "classes": simulated_screening().drop(columns="site"),
        "four": simulated_screening(),
        HOSTILE_STUDY: simulated_groups(HOSTILE_NAMES, 40).rename(columns={"x": "<u>![](v)</u>"}),
    }


@pytest.fixture(scope="session")
def studies(tmp_path_factory, tables):
    folder = tmp_path_factory.mktemp("served") / "studies"
    folder.mkdir()
    per_group = {"target": "y", "per": "site"}
    recipes = {
        "classes": {"target": "sick", "per_class": True},
        "four": {"target": "sick", "per": "site", "per_class": True},
    }
    for name, table in tables.items():
        recipe = recipes.get(name, per_group)
        learn(table, model="linear", teacher="linear", **recipe).save(folder / name)
    return folder


def program_path(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{names[0]} is not on PATH.")
    return found


@contextmanager
def running(arguments, folder, home, program="paretoscope", port_flag="--port", **options):
    port = free_port()
    command = [Path(sys.executable).with_name(program), *arguments, port_flag, str(port)]
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    with listening(command, port, cwd=home, env=environment, **options) as process:
        yield Server(f"http://127.0.0.1:{port}", folder, process)


@pytest.fixture(scope="session")
def server(studies, tmp_path_factory):
    with running(["serve", studies], studies, tmp_path_factory.mktemp("home")) as started:
        yield started


@pytest.fixture(scope="session")
def spare_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spare")
    with running(["serve", folder], folder, tmp_path_factory.mktemp("home")) as started:
        yield started


@pytest.fixture
def spare(spare_server):
    yield spare_server
    for folder in spare_server.folder.iterdir():
        if not folder.name.startswith(".uploads"):
            shutil.rmtree(folder)


@pytest.fixture
def keeping(studies):
    """For a test that keeps decisions on `server`, where every later test would see them."""
    yield
    for folder in studies.glob("[!.]*"):
        if (study := Study.load(folder)).decisions:
            for name in study.decisions:
                study.keep(name, None)
            study.save(folder)


@pytest.fixture
def start_server(tmp_path):
    """`start_server(folder, "--read-only")`. Its home and working folder is `tmp_path / "home"`."""
    home = tmp_path / "home"
    home.mkdir(exist_ok=True)
    with ExitStack() as stack:

        def start(folder, *flags, **options):
            arguments = ["serve", *([] if folder is None else [folder]), *flags]
            return stack.enter_context(running(arguments, folder, home, **options))

        yield start


@pytest.fixture
def streamlit_run(tmp_path):
    """`with streamlit_run() as server`, in the same home as `start_server`."""
    app, home = Path(__file__).parents[2] / "app.py", tmp_path / "home"
    home.mkdir(exist_ok=True)
    place = home / "studies", home, "streamlit", "--server.port"
    return lambda *flags, **options: running(["run", app, *flags], *place, **options)


@pytest.fixture(scope="session")
def window(tmp_path_factory):
    """One profile for all tests: without its cache, each would compile the page's scripts again."""
    chromium = program_path("chromium", "chromium-browser")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=chromium,
            args=CHROMIUM_FLAGS,
            viewport={"width": 1280, "height": 900},
        )
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield context
        context.close()


@pytest.fixture
def new_page(window):
    """Opens tabs of one browser window."""
    faults, earlier = [], set(window.pages)

    def note_outside(request):
        address = urlsplit(request.url)
        if address.scheme.startswith("http") and address.hostname not in ("127.0.0.1", PUBLIC):
            faults.append(request.url)

    def note_error(fault):
        faults.append(fault.error.stack or fault.error.message)

    window.on("request", note_outside)
    window.on("weberror", note_error)
    yield window.new_page
    for tab in set(window.pages) - earlier:
        # An error page has no storage.
        with suppress(BrowserError):
            tab.evaluate("localStorage.clear()")
        tab.close()
    window.remove_listener("request", note_outside)
    window.remove_listener("weberror", note_error)
    window.clear_cookies()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


def fetch(server, path, method="GET", **headers):
    connection = HTTPConnection(urlsplit(server.url).netloc)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def handshake(server, **headers):
    """The status with which the server answers a page that asks for its socket."""
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    key = {"Sec-WebSocket-Key": "A" * 22 + "=="}
    return fetch(server, "/_stcore/stream", **upgrade | key | headers).status


def as_another_browser(page, url):
    """Its tabs know a browser by what it has stored. Those that are open stay who they are."""
    page.add_init_script("localStorage.clear()")
    page.goto(url)


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_list(within, label):
    """Any scroll closes the list, and a scroll is reported a frame late. So that comes first."""
    box = within.get_by_role("combobox", name=label)
    box.wait_for()
    settle(box.page)
    # A widget whose script is still loading has a placeholder, and will push the box down.
    expect(box.page.get_by_test_id("stSkeleton")).to_have_count(0)
    # So will a section that is still opening.
    box.page.wait_for_function(
        "!document.getAnimations().some(it => it.effect.target.matches('details'))"
    )
    box.evaluate("it => it.scrollIntoView({block: 'center', behavior: 'instant'})")
    box.evaluate("new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))")
    box.click()
    return box


def choose(within, label, option):
    box = open_list(within, label)
    box.fill(option)
    box.page.get_by_role("option", name=option).first.click()
    box.page.keyboard.press("Tab")


def upload(page, label, name, content):
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    content = content.encode() if isinstance(content, str) else content
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input").set_input_files(
        file
    )


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found
