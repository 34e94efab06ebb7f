"""What the dashboard's benchmarks share: a simulated study, its server, and Chromium."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, Page, sync_playwright

from mol_core import Study, learn

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_SECONDS = 60
PATIENCE_MS = 300_000


def simulated_study(
    objectives: int, models: int, *, classes: bool = False, model: str = "linear"
) -> Study:
    """Groups with different linear truths. The tolerance is out of reach, to fill the cache."""
    rng = np.random.default_rng(0)
    group, features = rng.integers(objectives, size=4000), rng.normal(size=(4000, 10))
    truths = rng.normal(size=(objectives, 10))
    table = pd.DataFrame(features).add_prefix("x")
    table["site"] = [f"site {k + 1}" for k in group]
    table["y"] = (features * truths[group]).sum(axis=1) + rng.normal(size=4000)
    table["y"] = table["y"] > 0 if classes else table["y"]
    quick = {"model": model, "teacher": "linear"}
    return learn(table, target="y", per="site", max_models=models, tolerance=1e-6, **quick)


@contextmanager
def serving(study: Study, copies: int = 0) -> Iterator[tuple[str, int]]:
    """The dashboard's address and its process id. The copies are named by their numbers."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("simulated", *map(str, range(copies))):
            study.save(Path(folder) / name)
        with dashboard(folder) as (url, pid):
            yield f"{url}?study=simulated", pid


@contextmanager
def dashboard(*arguments: str) -> Iterator[tuple[str, int]]:
    port = free_port()
    command = [str(Path(sys.executable).with_name("paretoscope")), "serve", *arguments]
    with listening([*command, "--port", str(port)], port, stdout=subprocess.DEVNULL) as server:
        yield f"http://127.0.0.1:{port}/", server.pid


@contextmanager
def listening(command: list, port: int, **options: Any) -> Iterator[subprocess.Popen]:
    process = subprocess.Popen(command, **options)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, "no server came up"
            time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


def opened(browser: Browser, url: str) -> Page:
    """A window of its own, once the page and the server agree on the model."""
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    page.set_default_timeout(PATIENCE_MS)
    page.goto(url)
    page.locator(".ps[data-reported^=m]").wait_for()
    return page


def summary(milliseconds: list[float]) -> str:
    """The median and the 95th percentile, as two cells of a Markdown table."""
    return " | ".join(f"{value:.1f}" for value in np.percentile(milliseconds, [50, 95]))
