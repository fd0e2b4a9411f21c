"""Styles and scripts. Plotly weighs megabytes, so it is compressed once and cached for good."""

import gzip
from functools import cache
from importlib import metadata, resources
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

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
