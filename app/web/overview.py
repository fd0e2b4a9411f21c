from fastapi import Request, Response

from app import fleet
from app.alerts.queries import AlertFilter, list_alerts
from app.db.paging import PageRequest
from app.db.tables import AlertState
from app.dependencies import Reader
from app.names import MAIN_TRACK, Name
from app.results.queries import tracks
from app.runs.queries import list_runs
from app.web.queries.matrix import matrix_of
from app.web.rendering import render
from app.web.routing import page_router

router = page_router()


@router.get("/")
def overview_page(request: Request, session: Reader, track: Name | None = None) -> Response:
    known = tracks(session)
    track = track or (MAIN_TRACK if MAIN_TRACK in known or not known else known[0])
    return render(
        request,
        "overview.html",
        alerts=list_alerts(session, AlertFilter(state=AlertState.OPEN, muted=False), PageRequest(limit=5)),
        matrix=matrix_of(session, track),
        track=track,
        tracks=known,
        runs=list_runs(session, PageRequest(limit=6)),
        workers=fleet.list_workers(session),
    )
