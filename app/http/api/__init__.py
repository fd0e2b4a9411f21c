"""The JSON API: a router for each resource."""

from fastapi import APIRouter

from app.http.api import (
    alerts,
    compare,
    deletions,
    exports,
    fleet,
    gate,
    imports,
    models,
    results,
    runs,
    schedules,
    series,
    suites,
    tracked_cases,
)
from app.http.api.schemas.common import ErrorReply

router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": ErrorReply, "description": "Refused; nothing stored"}})
for resource in (
    runs.router,
    suites.router,
    suites.files_router,
    deletions.router,
    tracked_cases.router,
    schedules.router,
    imports.router,
    series.router,
    results.router,
    models.router,
    compare.router,
    gate.router,
    exports.router,
    alerts.router,
    alerts.mutes_router,
    alerts.thresholds_router,
    alerts.watches_router,
    fleet.ops_router,
    fleet.workers_router,
    fleet.drains_router,
    fleet.exclusions_router,
):
    router.include_router(resource)
