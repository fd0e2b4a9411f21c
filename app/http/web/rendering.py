"""Jinja, with escaping on, what every template can use, and the styles and scripts."""

import gzip
from collections.abc import Callable, Coroutine
from functools import cache, partial
from importlib import metadata, resources
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response, status
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from fastapi.templating import Jinja2Templates
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.types import Scope

from app.alerts import wording
from app.compare.rules.wording import causes_of, spell_shift
from app.http.access import caller_of
from app.http.sub_path import root_of, route_of
from app.http.web import formats, status_styles
from app.http.web.charts.sparkline import sparkline
from app.rules import cost
from app.rules.comparable import in_measure
from app.rules.measures import measure_of, spell_change, spell_level
from opsuite.measures import Measure
from opsuite.spec.schema import format_shape
from opsuite.units import format_seconds
from opsuite.version import __version__

# Styles and scripts. Plotly weighs megabytes, so it is compressed once and cached for good.


PLOTLY_URL = f"/static/plotly-{metadata.version('plotly')}.min.js"

router = APIRouter(include_in_schema=False)


class OwnFiles(StaticFiles):
    """Revalidated on each use, so that an upgrade never mixes old modules with new."""

    def __init__(self) -> None:
        super().__init__(directory=Path(__file__).parent / "static")

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def _script() -> bytes:
    return (resources.files("plotly") / "package_data" / "plotly.min.js").read_bytes()


@cache
def _compressed_script() -> bytes:
    return gzip.compress(_script(), compresslevel=6)


@router.get(PLOTLY_URL)
def plotly_script(request: Request) -> Response:
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return Response(_compressed_script(), 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")
    return Response(_script(), 200, headers, "text/javascript")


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
    speed_change=spell_change,
)
_jinja.globals.update(
    route_of=route_of,
    caller_of=caller_of,
    here=formats.here,
    formats=formats,
    status_styles=status_styles,
    wording=wording,
    cost_rules=cost,
    sparkline=sparkline,
    Measure=Measure,
    measure_of=measure_of,
    in_measure=in_measure,
    spell_level=spell_level,
    spell_shift=spell_shift,
    causes_of=causes_of,
    plotly_url=PLOTLY_URL,
    version=__version__,
)


@cache
def _templates(root: str) -> Jinja2Templates:
    """`root` and `link` are globals, since imported macros see no context."""
    jinja = _jinja.overlay()
    jinja.globals = {**_jinja.globals, "root": root, "link": partial(formats.link, root)}
    return Jinja2Templates(env=jinja)


def render(request: Request, template: str, **context: object) -> Response:
    headers = {"Content-Security-Policy": CONTENT_POLICY}
    return _templates(root_of(request)).TemplateResponse(request, template, context, headers=headers)


def redirect(request: Request, path: str) -> Response:
    return RedirectResponse(root_of(request) + path, status.HTTP_303_SEE_OTHER)


def render_file(template: str, **context: object) -> str:
    """A page that needs no server, since its styles are in it."""
    sheets = (Path(__file__).parent / "static" / f"{name}.css" for name in ("base", "status", "tables"))
    styles = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    return _templates("").get_template(template).render(styles=styles, **context)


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
