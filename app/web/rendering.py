"""Jinja, with escaping on, and what every template can use."""

from pathlib import Path

from fastapi import Request, Response
from fastapi.templating import Jinja2Templates
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.alerts import wording
from app.web import formats, looks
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
    looks=looks,
    wording=wording,
    sparkline=sparkline,
    plotly_url=PLOTLY_URL,
    version=__version__,
)
_templates = Jinja2Templates(env=_jinja)


def render(request: Request, template: str, **context: object) -> Response:
    return _templates.TemplateResponse(request, template, context, headers={"Content-Security-Policy": CONTENT_POLICY})
