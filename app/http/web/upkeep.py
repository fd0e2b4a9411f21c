"""The list of tracks, and the page that asks before anything is deleted."""

from urllib.parse import quote, urlencode

from fastapi import Request, Response
from sqlalchemy import select

from app.alerts.queries import headlines
from app.http.dependencies import OptionalId, Reader, RunIds, WantedPreview
from app.http.web.queries.run_choices import read_runs
from app.http.web.rendering import page_router, render
from app.rules.names import Name
from app.storage.db.tables import Alert, Run
from app.upkeep.chores import list_tracks

MOST_ALERTS = 10
MOST_RUNS_OF_TRACK = 10

router = page_router()


@router.get("/runs/tracks")
def tracks_page(request: Request, session: Reader) -> Response:
    return render(request, "tracks.html", tracks=list_tracks(session))


@router.get("/delete")
def delete_page(
    request: Request,
    session: Reader,
    preview: WantedPreview,
    run: RunIds,
    series: OptionalId = None,
    track: Name | None = None,
) -> Response:
    if track:
        path, then = f"/tracks/{quote(track, safe='')}", "/runs/tracks"
    elif run:
        path, then = f"/runs?{urlencode({'run': run}, doseq=True)}", "/runs"
    else:
        path, then = f"/series/{series}", "/series"
    alerts = select(Alert).where(Alert.id.in_(preview.alert_ids[:MOST_ALERTS])).order_by(Alert.id)
    return render(
        request,
        "delete.html",
        preview=preview,
        runs=read_runs(session, Run.track == track if track else Run.id.in_(run), most=len(run) or MOST_RUNS_OF_TRACK),
        alerts=headlines(session, session.scalars(alerts).all()),
        path=path,
        then=then,
    )
