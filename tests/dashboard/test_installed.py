"""Each way of installing gives a working command and dashboard outside the checkout.

These fill a new virtual environment, so only `make test-install` runs them.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import time
import venv
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
TRIES = 120


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True)
    return folder / "bin"


def replay_dockerfile(pip, folder):
    """Its pip commands, on the files that .dockerignore lets through."""
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (folder / name).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    for arguments in re.findall(r"^RUN pip (.+)", DOCKERFILE, re.MULTILINE):
        run(pip, *shlex.split(arguments), cwd=folder)


def install_wheel(pip, folder):
    run(pip, "wheel", "--no-deps", ROOT, cwd=folder)
    run(pip, "install", *folder.glob("*.whl"), cwd=folder)


def install_from_git(pip, folder):
    run(pip, "install", f"git+{ROOT.as_uri()}", cwd=folder)


@pytest.fixture(params=[replay_dockerfile, install_wheel, install_from_git])
def paretoscope(request, scripts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    request.param(scripts / "pip", folder)
    shutil.rmtree(folder)
    run(scripts / "pip", "check", cwd=scripts)
    yield scripts / "paretoscope"
    run(scripts / "pip", "uninstall", "--yes", "paretoscope", cwd=scripts)


def wait_for_health_check(scripts, port):
    _, *arguments = json.loads(re.search(r"HEALTHCHECK.*\n +CMD (.+)", DOCKERFILE)[1])
    command = [scripts / "python", *(each.replace("8501", str(port)) for each in arguments)]
    for _ in range(TRIES):
        if subprocess.run(command, capture_output=True).returncode == 0:
            return
        time.sleep(0.5)
    pytest.fail("The server never became healthy.")


def test_the_installed_package_fits_exports_and_serves(paretoscope, scripts, tmp_path, page):
    (tmp_path / "table.csv").write_text(run(paretoscope, "sample", "cancer", cwd=tmp_path))
    fit = "fit table.csv --target diagnosis --per-class --model trees --max-models 12"
    run(paretoscope, *fit.split(), "--out", "studies/cancer", cwd=tmp_path)
    run(paretoscope, "export", "studies/cancer", "--out", "model.zip", cwd=tmp_path)
    assert "MODEL_CARD.md" in zipfile.ZipFile(tmp_path / "model.zip").namelist()
    for name in ("model.onnx", "model.skops"):
        run(paretoscope, "export", "studies/cancer", "--out", name, cwd=tmp_path)

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [paretoscope, "serve", "studies", "--port", str(port)]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)}
    ) as server:
        try:
            wait_for_health_check(scripts, port)
            page.goto(f"http://127.0.0.1:{port}/?study=cancer")
            with page.expect_download() as started:
                page.get_by_role("button", name="Download model").click()
            assert started.value.suggested_filename.endswith(".joblib")
            for script in sorted((ROOT / "pages").glob("*.py")):
                name = re.sub(r"^\d+_", "", script.stem)
                page.goto(f"http://127.0.0.1:{port}/{name}?study=cancer")
                expect(page).to_have_title(re.compile(name.replace("_", " "), re.IGNORECASE))
                app = page.get_by_test_id("stApp")
                expect(app).to_have_attribute("data-test-script-state", "notRunning")
                expect(page.get_by_test_id("stException")).to_have_count(0)
        finally:
            server.terminate()
