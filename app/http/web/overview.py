"""The first page: what needs attention on one track, how its times have moved, and where its ops stand."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.http.dependencies import Reader
from app.http.web.charts.mean_time import mean_times
from app.http.web.queries.last_days import FEWEST_DAYS, last_days
from app.http.web.queries.matrix import matrix_of
from app.http.web.queries.open_alerts import open_alerts
from app.http.web.rendering import page_router, render
from app.rules.days import PERIODS
from app.rules.names import MAIN_TRACK, Name
from app.runs.queries import RunFilter, list_runs
from app.storage import fleet
from app.storage.db.paging import PageRequest
from app.storage.results.queries import tracks

Period = Annotated[int | None, Query(ge=FEWEST_DAYS, le=PERIODS[-1])]

router = page_router()


@router.get("/")
def overview_page(request: Request, session: Reader, track: Name | None = None, days: Period = None) -> Response:
    known = tracks(session)
    track = track or (MAIN_TRACK if MAIN_TRACK in known or not known else known[0])
    matrix, alerts = matrix_of(session, track), open_alerts(session, track)
    offered = {*known, *alerts.by_track, track}  # an alert on a run that never happened has no series
    recent = last_days(session, track, matrix.targets, days)
    return render(
        request,
        "overview.html",
        track=track,
        tracks=sorted(offered, key=lambda name: (name != MAIN_TRACK, name not in alerts.by_track, name)),
        alerts=alerts,
        matrix=matrix,
        recent=recent,
        periods=PERIODS,
        mean_times=mean_times(recent.by_target),
        runs=list_runs(session, PageRequest(limit=6), RunFilter(track) if known else None),
        workers=fleet.list_workers(session),
    )
