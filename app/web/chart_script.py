"""Plotly's script, from the installed package. It weighs megabytes, so it is compressed once and cached for good."""

import gzip
from functools import cache
from importlib import metadata, resources

from fastapi import APIRouter, Request, Response

PLOTLY_URL = f"/static/plotly-{metadata.version('plotly')}.min.js"

router = APIRouter()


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
