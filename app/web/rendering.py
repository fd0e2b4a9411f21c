"""Jinja, with escaping on, and what every template can use."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from fastapi.templating import Jinja2Templates
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.alerts import wording
from app.web import formats, status_styles
from app.web.assets import PLOTLY_URL
from app.web.charts.sparkline import sparkline
from opsuite.schema import format_shape
from opsuite.units import format_seconds
from opsuite.version import __version__

# Plotly styles its charts inline. Nothing else is inline, so users' text can never run as a script.
CONTENT_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; base-uri 'none'"

_jinja = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_jinja.filters.update(
    seconds=format_seconds,
    shape=format_shape,
    counted=formats.count,
    figure=formats.figure,
    percent=formats.percent,
    change=formats.change,
)
_jinja.globals.update(
    link=formats.link,
    here=formats.here,
    formats=formats,
    status_styles=status_styles,
    wording=wording,
    sparkline=sparkline,
    plotly_url=PLOTLY_URL,
    version=__version__,
)
_templates = Jinja2Templates(env=_jinja)


def render(request: Request, template: str, **context: object) -> Response:
    return _templates.TemplateResponse(request, template, context, headers={"Content-Security-Policy": CONTENT_POLICY})


def render_file(template: str, **context: object) -> str:
    """A page that needs no server, since its styles are in it."""
    sheets = (Path(__file__).parent / "static" / f"{name}.css" for name in ("base", "status", "tables"))
    styles = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    return _jinja.get_template(template).render(styles=styles, **context)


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
