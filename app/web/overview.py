"""The first page: one track's last 30 days, its alerts, and where its ops stand."""

from fastapi import Request, Response

from app import fleet
from app.db.paging import PageRequest
from app.http.dependencies import Reader
from app.results.queries import tracks
from app.rules.names import MAIN_TRACK, Name
from app.runs.queries import RunFilter, list_runs
from app.web.charts.speed_index import speed_indexes
from app.web.queries.last_days import last_days
from app.web.queries.matrix import matrix_of
from app.web.queries.open_alerts import open_alerts
from app.web.rendering import page_router, render

router = page_router()


@router.get("/")
def overview_page(request: Request, session: Reader, track: Name | None = None) -> Response:
    known = tracks(session)
    track = track or (MAIN_TRACK if MAIN_TRACK in known or not known else known[0])
    matrix, alerts = matrix_of(session, track), open_alerts(session, track)
    offered = {*known, *alerts.by_track, track}  # an alert on a run that never happened has no series
    recent = last_days(session, track, matrix.targets)
    return render(
        request,
        "overview.html",
        track=track,
        tracks=sorted(offered, key=lambda name: (name != MAIN_TRACK, name not in alerts.by_track, name)),
        alerts=alerts,
        matrix=matrix,
        recent=recent,
        speed_indexes=speed_indexes(recent.by_target),
        runs=list_runs(session, PageRequest(limit=6), RunFilter(track) if known else None),
        workers=fleet.list_workers(session),
    )
