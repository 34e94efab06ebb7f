"""The libraries contact nobody unasked. A mock on loopback stands for the hub and the web."""

import json
import os
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import onnx
import pytest

from tests.simulations import sentence_model

COMMIT = "a" * 40
OPEN = """
from mol_core import InputError
from mol_core.learning.teachers.sentences import hub
from mol_core.learning.teachers.sentences.sentence_model import open_model

hub.TIMEOUT_SECONDS = 1
try:
    model = open_model("team/tiny")
    print(model.revision, model.vectors(["great soup"]).shape)
except InputError as error:
    print(error)
"""
OPENED = f"{COMMIT} (1, 6)"
EXPORT = """
from tests.simulations import groups, quick

quick(groups(), target="y", per="group", max_models=4).pick().export(sys.argv[1] + "/model.onnx")
"""


class Hub(BaseHTTPRequestHandler):
    """Serves the server's `files` as a repository. Its `mood` is "open", "refusing" or "silent"."""

    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.asked.append(self.path)
        if hub.mood == "silent":
            hub.closing.wait()
            return
        if hub.mood == "refusing" or "team/tiny" not in path:
            self.send_error(403)
            return
        if "/resolve/" in path:
            body = hub.files[path.partition(f"{COMMIT}/")[2]]
        elif "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(it), "oid": sha256(it).hexdigest()[:40]}
                for name, it in hub.files.items()
            ]
            body = json.dumps(listed).encode()
        else:
            body = json.dumps({"id": "team/tiny", "sha": COMMIT}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", sha256(body).hexdigest()[:40])
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_CONNECT = do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    sentence_model(folder := tmp_path / "repository")
    graph = folder / "onnx" / "model.onnx"
    apart = {"save_as_external_data": True, "location": "model.onnx_data", "size_threshold": 0}
    onnx.save(onnx.load(graph), graph, **apart)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        paths = [it for it in folder.rglob("*") if it.is_file()]
        server.files = {it.relative_to(folder).as_posix(): it.read_bytes() for it in paths}
        server.asked, server.mood, server.closing = [], "open", threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def run(hub, tmp_path, pytestconfig):
    """Runs a script with an empty home, and none of our variables: under CI, telemetry is off."""
    (tmp_path / "home").mkdir()
    mock = f"http://127.0.0.1:{hub.server_port}"
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "HF_ENDPOINT": mock}
    environment |= {"http_proxy": mock, "https_proxy": mock, "no_proxy": "127.0.0.1"}

    def run(script):
        command = [sys.executable, "-c", f"import sys\n{script}", tmp_path]
        options = {"env": environment, "cwd": pytestconfig.rootpath, "timeout": 120}
        return subprocess.check_output(command, text=True, **options).strip()

    return run


def onnx_runtimes_traces(tmp_path):
    """With telemetry on, importing it writes an id of the device and a queue of events."""
    return list((tmp_path / "home").rglob("*onnxruntime*"))


def test_an_onnx_export_starts_no_telemetry(hub, run, tmp_path):
    run(EXPORT)
    assert (tmp_path / "model.onnx").exists()
    assert onnx_runtimes_traces(tmp_path) == hub.asked == []


def test_a_model_is_downloaded_once_and_then_needs_no_hub(hub, run, tmp_path):
    assert run(OPEN) == OPENED
    assert all("team/tiny" in it for it in hub.asked)
    hub.mood, hub.asked = "refusing", []
    assert run(OPEN) == OPENED

    # Large files lie in a store that all repositories share, each in a folder of its own.
    cache = tmp_path / "home" / ".cache" / "huggingface" / "hub"
    for blob in {it.resolve() for it in cache.glob("*/snapshots/*/onnx/*")}:
        name = sha256(blob.read_bytes()).hexdigest()
        (cache / "blobs" / name[:2]).mkdir(parents=True, exist_ok=True)
        blob.rename(cache / "blobs" / name[:2] / name)
        blob.symlink_to(f"../../blobs/{name[:2]}/{name}")
    (cache / "blobs" / ".huggingface-shared-blobs").write_text("1\n")
    assert run(OPEN) == OPENED
    assert onnx_runtimes_traces(tmp_path) == hub.asked == []

    # A download that was cut short is completed.
    next(cache.glob("*/snapshots/*/onnx/model.onnx_data")).unlink()
    hub.mood = "open"
    assert run(OPEN) == OPENED and hub.asked


@pytest.mark.parametrize(("mood", "cause"), [("refusing", "403"), ("silent", "timed out")])
def test_a_hub_that_refuses_or_never_answers_is_a_clear_error(hub, run, mood, cause):
    hub.mood = mood
    said = run(OPEN)
    assert "could not be downloaded" in said and cause in said and "a folder" in said
