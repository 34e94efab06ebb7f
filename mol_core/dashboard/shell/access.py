"""Who gets in. With a token, nothing is served to a browser that has not shown it."""

import hmac
from contextlib import suppress
from html import escape
from ipaddress import ip_address
from urllib.parse import quote, urlencode

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

HEALTH = "/_stcore/health"
PARAMETER = "token"
NO_TOKEN = "Off loopback this server needs a token. Start it with `paretoscope serve --host`."
ASKING = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Token needed · Paretoscope</title>
<body style="font: 15px/1.5 system-ui, sans-serif; max-width: 30rem; margin: 15vh auto; \
padding: 0 1rem">
<h1>Paretoscope</h1>
<p>{cause} It is the end of the address that was printed at the start. Ask whoever runs the
server.</p>
<form>{kept}<label>Token <input name="token" type="password" required autofocus></label>
<button>Open</button></form>
</body>
</html>
"""


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


class Access:
    """ASGI middleware. `base` is the path that the pages are under: empty, or as in /models.

    A token in the address is traded for a cookie at once, so that no copied link carries it.
    """

    def __init__(self, app: ASGIApp, token: str | None, base: str) -> None:
        self.app, self.token, self.base = app, token, base
        # The ports of a host share their cookies, so each token has one of its own.
        self._cookie, self._pass = f"paretoscope-{self._signed('name')[:8]}", self._signed("pass")

    def _signed(self, text: str) -> str:
        return hmac.new((self.token or "").encode(), text.encode(), "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http" and scope["path"] in (HEALTH, self.base + HEALTH):
            # It says "ok" and no more. An image's health check knows neither token nor path.
            scope = {**scope, "path": self.base + HEALTH}
        elif scope["type"] != "lifespan":
            app = self._answer(HTTPConnection(scope))
        await app(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> ASGIApp:
        if self.token:
            admitted = _same(request.cookies.get(self._cookie, ""), self._pass)
        else:
            # Another ASGI server can listen where Streamlit's configuration does not know of.
            admitted = is_loopback(request.scope["server"][0])
        if request.scope["type"] == "websocket":
            return self.app if admitted else WebSocketClose()
        if not self.token:
            return self.app if admitted else PlainTextResponse(NO_TOKEN, 403)
        given = request.query_params.get(PARAMETER)
        rest = [pair for pair in request.query_params.multi_items() if pair[0] != PARAMETER]
        if given is None:
            return self.app if admitted else _asking("This server needs a token.", rest)
        if not (admitted or _same(given.strip(), self.token)):
            return _asking("That is not this server's token.", rest)
        # Relative, so that it holds behind any proxy and cannot lead to another site.
        page = "./" + quote(request.scope["path"].rpartition("/")[2])
        response = RedirectResponse(f"{page}?{urlencode(rest)}" if rest else page, 303)
        secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
        path = self.base or "/"
        response.set_cookie(self._cookie, self._pass, path=path, secure=secure, httponly=True)
        return response


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _asking(cause: str, query: list[tuple[str, str]]) -> Response:
    """A form that leads on to the link that was opened."""
    hidden = '<input type="hidden" name="{}" value="{}">'
    kept = (hidden.format(escape(name), escape(value)) for name, value in query)
    page = ASKING.format(cause=cause, kept="".join(kept))
    return HTMLResponse(page, 403, {"Cache-Control": "no-store"})
