"""The dashboard behind nginx on loopback, set up as the docs say, and what a stranger gets."""

import re
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from subprocess import PIPE

import pytest
from playwright.sync_api import expect
from streamlit import net_util

from benchmarks.browsing import free_port, listening
from mol_core.cli import main
from tests.dashboard.conftest import PUBLIC, Server, handshake, program_path, upload
from tests.dashboard.explore.browsing import download, drag, shown_model, sliders, visit, weights

DOC = (Path(__file__).parents[3] / "docs" / "serving.md").read_text("utf-8")
FORWARD_HOST = "proxy_set_header Host $http_host;"


@contextmanager
def nginx(folder, port, upstream, forward_host):
    (location,) = re.findall(r"^```nginx\n(.*?)^```", DOC, re.S | re.M)
    assert FORWARD_HOST in location
    location = location.replace("http://127.0.0.1:8501", upstream)
    location = location if forward_host else location.replace(FORWARD_HOST, "")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
        + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        + f"server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    command = [program_path("nginx", "/usr/sbin/nginx"), "-p", folder, "-c", "nginx.conf"]
    with listening([*command, "-e", "stderr"], port):
        yield


@pytest.mark.slow
@pytest.mark.parametrize(
    ("forward_host", "path", "token"),
    [(True, "", None), (False, "/team/models", None), (False, "/team/models", "secret")],
)
def test_the_pages_work_behind_a_proxy(
    page, start_server, studies, tables, tmp_path, forward_host, path, token
):
    port, folder = free_port(), tmp_path / "served"
    shutil.copytree(studies / "two", folder / "two")
    public = f"http://{PUBLIC}:{port}{path}"
    server = start_server(folder, "--public-url", public, *["--token", token] * bool(token))
    with nginx(tmp_path, port, server.url, forward_host):
        if token:
            page.goto(f"{public}?token={token}")
        study = visit(page, Server(public, folder, server.process), "two")
        drag(page, sliders(page).first, 0.2)
        assert shown_model(page) == study.pick(weights(page, study)).id
        assert download(page, tmp_path).name == f"two-{shown_model(page)}.joblib"
        page.get_by_role("link", name="Check").click()
        upload(page, "New table", "new.csv", tables["two"].sample(30_000, replace=True))
        with page.expect_download() as started:
            page.get_by_role("button", name="Download", exact=True).click()
        assert "north" in started.value.path().read_text()
        page.reload()
        expect(page.get_by_text("Upload newer rows")).to_be_visible()
        assert page.url.startswith(f"{public}/Check")


@pytest.fixture
def asked(monkeypatch):
    """Whatever a server asks of the web arrives at a mock, which lists it here."""
    paths = []

    class Outside(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_error(503)

        do_CONNECT = do_GET

    with HTTPServer(("127.0.0.1", 0), Outside) as outside:
        threading.Thread(target=outside.serve_forever, daemon=True).start()
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{outside.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield paths
        outside.shutdown()


def test_a_stranger_is_refused_and_makes_the_server_ask_nobody(start_server, asked):
    server = start_server(None, "--public-url", "https://models.test")
    assert handshake(server, Origin="https://models.test") == 101
    assert handshake(server, Origin="https://models.test", Host="models.test") == 101
    assert handshake(server, Origin="https://stranger.test") == 403
    assert handshake(server, Origin="https://stranger.test", Host="stranger.test") == 403
    assert not asked
    # The mock does see what Streamlit by itself would ask.
    assert net_util.get_external_ip.__wrapped__() is None and asked


def test_streamlit_run_makes_the_same_checks_and_asks_nobody(streamlit_run, asked):
    with streamlit_run() as server:
        assert handshake(server, Origin=server.url) == 101
        assert handshake(server, Origin="https://stranger.test") == 403
        assert handshake(server, Origin="http://stranger.test", Host="stranger.test") == 403
    with streamlit_run("--server.address", "0.0.0.0", stdout=PIPE, text=True) as server:
        assert "/?token=" in server.process.stdout.readline()
        assert handshake(server, Origin=server.url) == 403
    assert not asked


def test_a_public_address_needs_its_scheme(capsys):
    assert main(["serve", "--public-url", "models.test"]) == 2
    assert "such as https://" in capsys.readouterr().err
