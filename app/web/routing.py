"""Routers for pages."""

from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute


class _PageRoute(APIRoute):
    """A form sends its blank fields too. They mean "any", so they are dropped before they can be refused."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_filled(request: Request) -> Response:
            filled = urlencode([(name, text) for name, text in request.query_params.multi_items() if text.strip()])
            request.scope["query_string"] = filled.encode()
            return await handle(Request(request.scope, request.receive))

        return handle_filled


def page_router(prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=_PageRoute, include_in_schema=False)
