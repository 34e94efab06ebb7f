"""Start the dashboard's server."""

import os
import sys
from pathlib import Path
from urllib.parse import SplitResult

from mol_core.dashboard.shell.settings import Settings

PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries the script, its pages and its configuration inside the package.
APP_FOLDER = PACKAGE / "_app" if (PACKAGE / "_app").is_dir() else PACKAGE.parent

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERY_INTERFACE = ("0.0.0.0", "::")


def serve(settings: Settings, *, port: int | None, host: str, public: SplitResult | None) -> int:
    """Serve until interrupted, and return the exit status. No `port` means the first free one.

    public: the address under which browsers reach a proxy in front of this server.
    """
    from streamlit import net_util
    from streamlit.web import cli

    # For a foreign origin, Streamlit would ask the network whether that is this machine.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    os.environ.update(settings.environment())
    flags = [
        f"--server.address={host}",
        f"--browser.serverAddress={'localhost' if host in EVERY_INTERFACE else host}",
    ]
    if port is not None:
        flags.append(f"--server.port={port}")
    names = list(LOOPBACK)
    if public:
        # A proxy may pass the public name on as the host, or only as the origin.
        names.append(str(public.hostname))
        flags.append(f"--server.corsAllowedOrigins={public.scheme}://{public.netloc}")
        flags.append(f"--server.baseUrlPath={public.path.strip('/')}")
    if host in LOOPBACK:
        # A web page could otherwise reach the dashboard by pointing its own name at loopback.
        flags += [f"--server.allowedHosts={name}" for name in names]
    else:
        print(f"There is no login: anyone who can reach {host} sees the studies.", file=sys.stderr)
    cli.main(["run", str(APP_FOLDER / "app.py"), *flags], standalone_mode=False)
    return 0
