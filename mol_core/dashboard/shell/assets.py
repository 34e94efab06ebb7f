"""Scripts and styles that a browser keeps, so that it compiles them once and not at each visit."""

import hashlib
from functools import cache
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.components.v1 import declare_component

# Private, since a proxy must not hand out what a token guards.
FOR_GOOD = "private, max-age=31536000, immutable"


def served(folder: Path) -> str:
    """The address of a folder. Streamlit serves a declared component's files, mounted or not."""
    return f"component/{declare_component(_digest(folder), path=folder).name}"


@cache
def _digest(folder: Path) -> str:
    """An address changes with the files, so that no browser keeps those of another release."""
    files = sorted(path for path in folder.rglob("*") if path.suffix in (".js", ".css"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


class Caching:
    """ASGI middleware. Streamlit gives a component's files no age, so no browser keeps them."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def kept(message: Message) -> None:
            if message.get("status") == 200:
                MutableHeaders(scope=message)["Cache-Control"] = FOR_GOOD
            await send(message)

        ours = f"/component/{__name__}." in scope.get("path", "")
        await self.app(scope, receive, kept if ours else send)
