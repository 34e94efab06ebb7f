"""Start the dashboard's server."""

import os
import sys
from pathlib import Path

from mol_core.dashboard.shell.settings import Settings

PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries the script, its pages and its configuration inside the package.
APP_FOLDER = PACKAGE / "_app" if (PACKAGE / "_app").is_dir() else PACKAGE.parent

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERY_INTERFACE = ("0.0.0.0", "::")


def serve(settings: Settings, *, port: int | None, host: str) -> int:
    """Serve until interrupted, and return the exit status. No `port` means the first free one."""
    from streamlit.web import cli

    os.environ.update(settings.environment())
    flags = [
        f"--server.address={host}",
        # Without this address, Streamlit asks a web service for the machine's public one.
        f"--browser.serverAddress={'localhost' if host in EVERY_INTERFACE else host}",
    ]
    if port is not None:
        flags.append(f"--server.port={port}")
    if host in LOOPBACK:
        # A web page could otherwise reach the dashboard by pointing its own name at loopback.
        flags += [f"--server.allowedHosts={name}" for name in LOOPBACK]
    else:
        print(f"There is no login: anyone who can reach {host} sees the studies.", file=sys.stderr)
    cli.main(["run", str(APP_FOLDER / "app.py"), *flags], standalone_mode=False)
    return 0
