"""What a user does on the New study page. A stopped process stands in for a long job."""

import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import tomli_w
from playwright.sync_api import expect

from tests.dashboard.conftest import eventually, press, settle, upload

QUICK = {"target": "y", "per": "site", "model": "linear", "teacher": "linear"}
needs_proc = pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="finds jobs in /proc")


def begin(page, server, table, name="rows.csv", recipe=None):
    page.goto(server.link(page="New_study"))
    if recipe:
        upload(page, "Recipe", "recipe.toml", tomli_w.dumps(recipe))
        expect(page.get_by_text("The recipe is loaded")).to_be_visible()
    upload(page, "Drop your table", name, table)
    expect(page.get_by_role("heading", name="Your study")).to_be_visible()
    settle(page)


def objectives(page):
    return page.locator(".plan tbody th")


def downloaded_recipe(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download the recipe").click()
    return tomllib.loads(started.value.path().read_text())


def jobs_of(server):
    found = []
    for listing in Path(f"/proc/{server.process.pid}/task").glob("*/children"):
        with suppress(OSError):
            children = listing.read_text().split()
            found += [
                pid
                for pid in children
                if b"job_process" in Path(f"/proc/{pid}/cmdline").read_bytes()
            ]
    return list(map(int, found))


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def start_job(page, server):
    earlier = set(jobs_of(server))
    press(page, "Learn the trade-offs")
    return eventually(lambda: set(jobs_of(server)) - earlier).pop()
