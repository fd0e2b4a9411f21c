from fastapi import APIRouter, HTTPException, Request, Response, status
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from app import fleet
from app.api.schemas.common import Problem
from app.dependencies import Reader
from app.metrics import FleetCollector
from opsuite.version import __version__

router = APIRouter(tags=["health"])


class Health(BaseModel):
    version: str
    workers: int


@router.get("/healthz", responses={503: {"model": Problem}})
def check_health(request: Request, session: Reader) -> Health:
    """200 when the database answers and, under `opwatch up`, the worker has announced itself."""
    if not request.app.state.is_ready():
        raise HTTPException(status.HTTP_503_SERVICE_UNAVAILABLE, "The worker is still starting.")
    return Health(version=__version__, workers=len(fleet.live_workers(session)))


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(session: Reader) -> Response:
    """Workers, the queue, alerts and messages, in Prometheus' text format."""
    return Response(generate_latest(FleetCollector(session)), media_type=CONTENT_TYPE_LATEST)
