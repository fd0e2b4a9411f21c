"""The pages: rendered on the server, with nothing loaded from another host."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from app import api
from app.compare import api as compare_api
from app.exports import api as exports_api
from app.web import alerts, chart_script, overview, runs, series
from app.web.rendering import STATIC


def add_pages(app: FastAPI) -> None:
    # These build on the API's schemas, so the API cannot import them itself.
    for resource in (compare_api, exports_api):
        app.include_router(resource.router, prefix=api.router.prefix, responses=api.router.responses)
    for page in (overview, runs, series, alerts, chart_script):
        app.include_router(page.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC), name="static")
