"""`paretoscope` and `paretoscope serve`."""

import re
import socket
from argparse import Namespace
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from mol_core.dashboard.shell import launch
from mol_core.dashboard.shell.settings import Settings
from mol_core.errors import InputError
from mol_core.problem.sentence_names import SUGGESTED


def serve(arguments: Namespace) -> int:
    demos, host, port = arguments.folder is None, arguments.host, arguments.port
    folder = Path(arguments.folder or "studies")
    if not folder.is_dir() and (folder.exists() or not demos):
        raise InputError(f"{str(folder)!r} is not a folder; name a study, or a folder of them.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port or 0), family=family).close()
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot listen there ({cause}); choose another --port or --host."
        ) from None
    model = arguments.sentence_model or SUGGESTED
    # A job runs in a folder of its own.
    model = str(path.resolve()) if (path := Path(model).expanduser()).is_dir() else model
    settings = Settings(folder.resolve(), arguments.read_only, demos, model)
    public, token = _public(arguments.public_url), arguments.token
    if token is not None and not token.strip():
        raise InputError("--token is empty; give a long secret, or drop it and one is made.")
    return launch.serve(settings, port=port, host=host, public=public, token=token)


def _public(url: str | None) -> SplitResult | None:
    if url is None:
        return None
    if not re.fullmatch(r"https?://[a-z0-9.-]+(:\d+)?(/[\w./-]*)?", url, re.IGNORECASE):
        raise InputError(
            f"--public-url cannot be {url!r}; give the address that people open, such as "
            "https://models.example.org."
        )
    return urlsplit(url)
