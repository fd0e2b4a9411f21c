"""The pages: rendered on the server, with nothing loaded from another host. They change things only through the API."""

from fastapi import FastAPI

from app.web import alerts, assets, comparisons, models, overview, results, run_form, runs, series, upkeep, workers


def add_pages(app: FastAPI) -> None:
    for page in (overview, run_form, upkeep, runs, series, results, alerts, comparisons, models, workers, assets):
        app.include_router(page.router)
    app.mount("/static", assets.OwnFiles(), name="static")
