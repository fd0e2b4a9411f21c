"""The JSON API: a router for each resource."""

from fastapi import APIRouter

from app.api import (
    alerts,
    compare,
    drains,
    exclusions,
    exports,
    imports,
    mutes,
    ops,
    runs,
    schedules,
    series,
    thresholds,
    tracked_cases,
    workers,
)
from app.api.schemas.common import Problem

router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": Problem, "description": "Refused; nothing stored"}})
for resource in (
    runs,
    tracked_cases,
    schedules,
    imports,
    series,
    compare,
    exports,
    alerts,
    mutes,
    thresholds,
    ops,
    workers,
    drains,
    exclusions,
):
    router.include_router(resource.router)
