"""The pages: rendered on the server, with nothing loaded from another host."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from app.web import alerts, chart_script, overview, runs, series
from app.web.rendering import STATIC


def add_pages(app: FastAPI) -> None:
    for page in (overview, runs, series, alerts, chart_script):
        app.include_router(page.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC), name="static")
