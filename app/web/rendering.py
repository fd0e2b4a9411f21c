"""Jinja, with escaping on, and what every template can use."""

from pathlib import Path
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.templating import Jinja2Templates
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.alerts import wording
from app.web import looks
from opsuite.units import format_seconds
from opsuite.version import __version__

STATIC = Path(__file__).parent / "static"
# Plotly styles its charts inline. Nothing else is inline, so users' text can never run as a script.
CONTENT_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; base-uri 'none'"


def link(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


_jinja = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_jinja.filters["seconds"] = format_seconds
_jinja.globals.update(link=link, looks=looks, wording=wording, version=__version__)
_templates = Jinja2Templates(env=_jinja)


def render(request: Request, template: str, **context: object) -> Response:
    return _templates.TemplateResponse(request, template, context, headers={"Content-Security-Policy": CONTENT_POLICY})
