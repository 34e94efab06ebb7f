"""Start the dashboard's server. `paretoscope serve` and `streamlit run` both come to `guards`."""

import os
import secrets
import signal
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, urlencode

from starlette.middleware import Middleware

from mol_core.dashboard.shell.access import PARAMETER, Access, is_loopback
from mol_core.dashboard.shell.assets import Caching
from mol_core.dashboard.shell.settings import Settings

PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries the script, its pages and its configuration inside the package.
APP_FOLDER = PACKAGE / "_app" if (PACKAGE / "_app").is_dir() else PACKAGE.parent

# As `allowedHosts` in .streamlit/config.toml.
LOOPBACK = ["127.0.0.1", "localhost", "::1"]
EVERY_INTERFACE = ("", "0.0.0.0", "::")
TOKEN, PUBLIC_URL = "PARETOSCOPE_TOKEN", "PARETOSCOPE_PUBLIC_URL"


def serve(
    settings: Settings,
    *,
    port: int | None,
    host: str,
    public: SplitResult | None,
    token: str | None,
) -> int:
    """Serve until interrupted, and return the exit status. No `port` means the first free one.

    public: the address under which browsers reach a proxy in front of this server.
    """
    from streamlit.web import cli

    os.environ.update(settings.environment() | ({TOKEN: token} if token else {}))
    flags = [f"--server.address={host}"]
    if port is not None:
        flags.append(f"--server.port={port}")
    names = [*LOOPBACK, host]
    if public:
        os.environ[PUBLIC_URL] = public.geturl()
        # A proxy may pass the public name on as the host, or only as the origin.
        names.append(str(public.hostname))
        flags.append(f"--server.corsAllowedOrigins={public.scheme}://{public.netloc}")
        flags.append(f"--server.baseUrlPath={public.path.strip('/')}")
    if is_loopback(host):
        flags += [f"--server.allowedHosts={name}" for name in names]
    with suppress(cli.click.Abort):
        cli.main(["run", str(APP_FOLDER / "app.py"), *flags], standalone_mode=False)
    return 0


def guards() -> list[Middleware]:
    """For the server that Streamlit has configured and is about to start. Prints its address."""
    from streamlit import config, net_util

    # For a foreign origin, Streamlit would ask the network whether that is this machine.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    # Uvicorn would die of this signal, and leave the uploads that a normal exit removes.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    host, token = config.get_option("server.address") or "", os.environ.get(TOKEN, "").strip()
    if not is_loopback(host):
        token = token or secrets.token_hex(24)
        if config.get_option("server.allowedHosts") == LOOPBACK:
            # The machine's names are not known. A page under another name has no cookie.
            config.set_option("server.allowedHosts", ["*"])
    base = f"/{config.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    _print_address(host, token)
    return [Middleware(Access, token or None, base), Middleware(Caching)]


def _print_address(host: str, token: str) -> None:
    from streamlit.web.server.server_util import get_url

    name = "localhost" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    query = f"/?{urlencode({PARAMETER: token})}" if token else ""
    for address in filter(None, (get_url(name), os.environ.get(PUBLIC_URL))):
        print(f"Paretoscope is at {address.rstrip('/')}{query}", flush=True)
    if host in EVERY_INTERFACE:
        print("From another machine, put this one's name in place of localhost.", flush=True)
