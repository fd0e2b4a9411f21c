"""Health checks, and the fleet's state for Prometheus. It comes from the database, so all servers agree."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from anyio import move_on_after, to_thread
from fastapi import APIRouter, HTTPException, Request, Response, status
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.http.api.schemas.common import ErrorReply
from app.http.dependencies import CurrentService, Reader
from app.rules.outcomes import Outcome
from app.rules.symptoms import AlertKind, AlertState
from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.statements import database_now
from app.storage.db.tables import Alert, Delivery, Job, Run, RunState, Series
from app.storage.results.queries import is_archived
from opsuite.version import __version__

HEALTH_PATIENCE_SECONDS = 10

router = APIRouter(tags=["health"])


class Health(BaseModel):
    version: str
    workers: int


@router.get("/healthz", responses={503: {"model": ErrorReply}})
async def check_health(request: Request, service: CurrentService) -> Health:
    """200 when the database answers and takes writes and, under `opwatch up`, the worker has announced itself."""
    if not request.app.state.is_ready():
        raise HTTPException(status.HTTP_503_SERVICE_UNAVAILABLE, "The worker is still starting.")
    if failure := service.database.write_failure:
        raise HTTPException(status.HTTP_503_SERVICE_UNAVAILABLE, f"The database cannot be written: {failure}.")
    with move_on_after(HEALTH_PATIENCE_SECONDS):
        lane = request.app.state.lanes.health
        return await to_thread.run_sync(_read_health, service, limiter=lane, abandon_on_cancel=True)
    raise HTTPException(status.HTTP_503_SERVICE_UNAVAILABLE, "The database did not answer in time.")


def _read_health(service: Service) -> Health:
    with service.database.read() as session:
        return Health(version=__version__, workers=len(fleet.live_workers(session)))


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(session: Reader) -> Response:
    """Workers, the queue, alerts and messages, in Prometheus' text format."""
    return Response(generate_latest(FleetCollector(session)), media_type=CONTENT_TYPE_LATEST)


_UNFINISHED = (RunState.QUEUED, RunState.RUNNING)


class FleetCollector(Collector):
    def __init__(self, session: Session) -> None:
        self._session = session

    def collect(self) -> Iterator[Metric]:
        workers = Counter(report.state for report in fleet.list_workers(self._session))
        yield _gauges("workers", "Workers.", "state", fleet.WorkerState, workers)
        yield _gauges("runs", "Runs.", "state", RunState, self._count(Run.state))
        jobs = self._count(Job.state, Job.state.in_(_UNFINISHED))
        yield _gauges("jobs", "Unfinished jobs.", "state", _UNFINISHED, jobs)
        alerts = self._count(Alert.kind, Alert.state == AlertState.OPEN)
        yield _gauges("open_alerts", "Alerts that nobody has acknowledged.", "kind", AlertKind, alerts)
        series = self._count(Series.latest_outcome, ~is_archived(Series.track))
        yield _gauges("series", "Series by latest result.", "outcome", Outcome, series)
        yield from self._backlogs()

    def _backlogs(self) -> Iterator[Metric]:
        session = self._session
        oldest = session.scalar(select(func.min(Run.created_at)).join(Job).where(Job.state == RunState.QUEUED))
        waited_s = (database_now(session) - oldest).total_seconds() if oldest else 0
        yield GaugeMetricFamily("opwatch_queue_age_seconds", "Age of the oldest run with a queued job.", waited_s)
        unsent = session.scalar(select(func.count()).where(Delivery.next_attempt_at.is_not(None)))
        yield GaugeMetricFamily("opwatch_unsent_messages", "Messages that have not been delivered yet.", unsent)

    def _count(self, column: Any, *chosen: Any) -> dict[Any, int]:
        return dict(self._session.execute(select(column, func.count()).where(*chosen).group_by(column)).all())


def _gauges(name: str, meaning: str, label: str, values: Iterable[str], counts: Mapping[Any, int]) -> Metric:
    """Build a gauge for each value, including zeros, so that a Prometheus rule can tell none from unknown."""
    family = GaugeMetricFamily(f"opwatch_{name}", meaning, labels=[label])
    for value in values:
        family.add_metric([str(value)], counts.get(value, 0))
    return family
