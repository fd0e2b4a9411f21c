"""Serving under a sub-path, such as https://tools.example.com/opwatch, behind a reverse proxy."""

from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def root_of(request: Request) -> str:
    """Return the prefix of our paths in a browser's address. It is empty, or starts with a slash."""
    root: str = request.app.state.service.settings.root_path
    return root


def route_of(request: Request) -> str:
    """Return the request's path without the root prefix, as routes spell it."""
    path: str = request.scope["path"]
    return path.removeprefix(root_of(request))


class SubPath:
    """Middleware that makes every path start with the sub-path, since some proxies pass it on and others strip it."""

    def __init__(self, app: ASGIApp, root: str) -> None:
        self._app = app
        self._root = root

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        root, path = self._root, scope["path"]
        route = path.removeprefix(root) if f"{path}/".startswith(f"{root}/") else path
        scope = {**scope, "root_path": root, "path": root + (route or "/")}
        await self._app(scope, receive, _redirecting_by_path(send, Headers(scope=scope).get("host")))


def _redirecting_by_path(send: Send, own_host: str | None) -> Send:
    """Make redirects to our own host relative, since the Host and scheme that reach us may be internal ones."""

    async def send_relative(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            if "location" in headers and (target := urlsplit(headers["location"])).netloc == own_host:
                headers["location"] = target._replace(scheme="", netloc="").geturl()
        await send(message)

    return send_relative
