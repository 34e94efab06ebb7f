"""A server that listens on every interface, visited over loopback with its token and without."""

import asyncio
import json
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect
from starlette.responses import Response

from mol_core.cli import main
from mol_core.dashboard.shell.access import Access
from tests.dashboard.conftest import fetch, handshake, upload
from tests.dashboard.explore.browsing import download, drag, shown_model, sliders
from tests.dashboard.new_study.browsing import begin

ROOT = Path(__file__).parents[3]
OPEN = "--host", "0.0.0.0"
PRINTING = {"stdout": subprocess.PIPE, "text": True}


def printed_token(server):
    address = server.process.stdout.readline().split()[-1]
    return parse_qs(urlsplit(address).query)["token"][0]


def cookie_for(server, token):
    return fetch(server, f"/?token={token}").getheader("Set-Cookie").partition(";")[0]


def test_nothing_is_served_without_the_token(start_server, studies):
    server, other = (start_server(studies, *OPEN, "--read-only", **PRINTING) for _ in range(2))
    token, others = printed_token(server), printed_token(other)
    assert len(token) >= 32 and token != others
    cookie = cookie_for(server, token)
    name = cookie.partition("=")[0]
    assert token not in cookie and name not in cookie_for(other, others)

    pages = ["/", "/?study=two", "/Compare?study=two", "/New_study", "/?token=", "/?token=%C3%A9"]
    inner = ["/media/a.csv", "/_stcore/metrics", "/_stcore/host-config", "/component/a/b.js"]
    for wrong in ("", f"{name}=", f"{name}={token}", cookie_for(other, others)):
        for path in (*pages, *inner, f"/?token={others}", "/_stcore/health/../../?study=two"):
            assert fetch(server, path, Cookie=wrong).status == 403, path
        assert fetch(server, "/_stcore/upload_file/a/b", "PUT", Cookie=wrong).status == 403
        assert handshake(server, Cookie=wrong) == 403

    assert fetch(server, "/?study=two", Cookie=cookie).status == 200
    assert handshake(server, Cookie=cookie, Host="lab:8501", Origin="http://lab:8501") == 101
    assert handshake(server, Cookie=cookie, Origin="https://stranger.test") == 403


def test_a_visitor_with_the_token_works_as_usual_and_shares_links_without_it(
    page, start_server, studies, tables, tmp_path
):
    shutil.copytree(studies / "two", tmp_path / "served" / "two")
    server = start_server(tmp_path / "served", *OPEN, **PRINTING)
    token, refused = printed_token(server), []
    page.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))
    page.goto(server.link("two", token=token))
    drag(page, sliders(page).first, 0.2)
    model = shown_model(page)
    assert download(page, tmp_path).name == f"two-{model}.joblib"
    expect(page).to_have_url(re.compile(f"model={model}"))
    link = page.url
    assert token not in link + page.content() + page.evaluate("document.cookie")
    page.get_by_role("link", name="Check").click()
    upload(page, "New table", "new.csv", tables["two"])
    with page.expect_download() as started:
        page.get_by_role("button", name="Download", exact=True).click()
    assert "north" in started.value.path().read_text() and not refused

    # Whoever is sent the link is asked, and then gets to that very model.
    file = urlsplit(started.value.url).path
    assert file.startswith("/media/") and fetch(server, file).status == 403
    page.context.clear_cookies()
    page.goto(link + '&note="><b>x</b>')
    assert page.locator("b").count() == 0
    for typed in ("wrong", token):
        page.get_by_label("Token").fill(typed)
        page.get_by_role("button", name="Open").click()
        if typed != token:
            expect(page.get_by_text("not this server's token")).to_be_visible()
    expect(page.locator(".ps-model")).to_have_attribute("data-model", model)
    assert token not in page.url


def test_a_given_token_counts_on_loopback_too_and_the_flag_wins(start_server, monkeypatch):
    assert fetch(start_server(None), "/").status == 200
    monkeypatch.setenv("PARETOSCOPE_TOKEN", "from the environment")
    for flags, token in (((), "from the environment"), (("--token", "a&b=c"), "a&b=c")):
        server = start_server(None, *flags, **PRINTING)
        address = urlsplit(server.process.stdout.readline().split()[-1])
        assert parse_qs(address.query) == {"token": [token]}
        assert fetch(server, "/").status == 403
        assert fetch(server, f"/?{address.query}").getheader("Location") == "./"
    assert main(["serve", "--token", ""]) == 2


@pytest.mark.parametrize(("reached", "status"), [("127.0.0.2", 200), ("::1", 200), ("lab", 403)])
def test_without_a_token_only_loopback_is_served_however_the_server_was_started(reached, status):
    scope, sent = {"type": "http", "path": "/", "headers": [], "server": (reached, 8501)}, []

    async def send(message):
        sent.append(message)

    # Playwright may have this thread's event loop.
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, Access(Response(), None, "")(scope, None, send)).result()
    assert sent[0]["status"] == status


def test_the_images_health_check_needs_neither_the_token_nor_the_path(start_server):
    server = start_server(None, *OPEN, "--public-url", "https://models.test/team/models")
    check = re.search(r"HEALTHCHECK.*\n +CMD (.+)", (ROOT / "Dockerfile").read_text())[1]
    _, *arguments = json.loads(check.replace("http://127.0.0.1:8501", server.url))
    subprocess.run([sys.executable, *arguments], check=True)
    assert fetch(server, "/team/models/").status == 403


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stopped_server_leaves_no_upload(page, start_server, tables, tmp_path, stop):
    (folder := tmp_path / "served").mkdir()
    server = start_server(folder)
    begin(page, server, tables["two"], "table.csv")
    assert list(folder.rglob("table.csv"))
    server.process.send_signal(stop)
    assert server.process.wait(60) == 0 and not list(folder.iterdir())
