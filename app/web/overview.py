from fastapi import APIRouter, Request, Response

from app import fleet
from app.alerts.queries import AlertFilter, list_alerts
from app.db.paging import PageRequest
from app.db.tables import AlertState
from app.dependencies import Reader
from app.names import MAIN_TRACK, Name
from app.results.queries import outcome_matrix, tracks
from app.runs.queries import list_runs
from app.web.rendering import render

router = APIRouter()


@router.get("/")
def overview_page(request: Request, session: Reader, track: Name = MAIN_TRACK) -> Response:
    alerts = list_alerts(session, AlertFilter(state=AlertState.OPEN, muted=False), PageRequest(limit=5))
    return render(
        request,
        "overview.html",
        alerts=alerts,
        matrix=outcome_matrix(session, track),
        track=track,
        tracks=tracks(session),
        runs=list_runs(session, PageRequest(limit=8)),
        workers=fleet.live_workers(session),
    )
