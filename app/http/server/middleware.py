"""The middleware that every request passes: who is asking, then how much they sent."""

from dataclasses import dataclass, field

from anyio import CapacityLimiter
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import OperationalError
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.http.access import caller_of, check_access
from app.http.body import read_body
from app.http.server.error_replies import reply_to
from app.rules.limits import MIB
from app.runtime.service import Service
from opsuite.errors import InputError

_ON_EVERY_REPLY = {
    "X-Frame-Options": "DENY",  # or another site could lay its own page over our buttons
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class AccessMiddleware:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            request = Request(scope, receive)
            await self._admit(request, _adding_headers(send, request))
        else:  # the access checks do not cover WebSockets
            await send({"type": "websocket.close"})

    async def _admit(self, request: Request, send: Send) -> None:
        try:
            await check_access(request, self._service)  # first, so that an unauthorised upload is never buffered
            body = await read_body(request)
        except (HTTPException, InputError, OperationalError) as error:
            reply = await run_in_threadpool(reply_to, request, error)
            await reply(request.scope, request.receive, send)
        except ClientDisconnect:
            return
        else:
            await self._app(request.scope, request.receive if body is None else _replaying(body, request.receive), send)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _adding_headers(send: Send, request: Request) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(_ON_EVERY_REPLY)
            if not caller_of(request).is_owner:  # or the browser would still show it after signing out
                headers.setdefault("Cache-Control", "no-store")
        await send(message)

    return send_with_headers


# Separate thread pools for work that must neither wait for the server's shared pool nor block it.


@dataclass(frozen=True)
class Lanes:
    """The limiter of each pool. A request that waits for one holds no thread and no database connection."""

    health: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(4))
    small_imports: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(4))
    large_imports: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))  # one at a time, to bound memory

    def for_import(self, size: int) -> CapacityLimiter:
        return self.large_imports if size > 8 * MIB else self.small_imports
