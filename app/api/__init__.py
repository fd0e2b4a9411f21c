"""The JSON API: a router for each resource."""

from fastapi import APIRouter

from app.api import alerts, imports, ops, runs, series
from app.api.schemas import Problem

router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": Problem, "description": "Refused; nothing stored"}})
for resource in (runs, imports, series, alerts, ops):
    router.include_router(resource.router)
