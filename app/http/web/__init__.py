"""The pages: rendered on the server, with nothing loaded from another host. They change things only through the API."""

from fastapi import FastAPI

from app.http.web import (
    alert_rules,
    alerts,
    comparisons,
    models,
    overview,
    rendering,
    results,
    run_form,
    runs,
    schedules,
    series,
    suites,
    upkeep,
    workers,
)


def add_pages(app: FastAPI) -> None:
    for page in (
        overview,
        run_form,
        upkeep,
        runs,
        schedules,
        suites,
        series,
        results,
        alert_rules,
        alerts,
        comparisons,
        models,
        workers,
        rendering,
    ):
        app.include_router(page.router)
    app.mount("/static", rendering.OwnFiles(), name="static")
