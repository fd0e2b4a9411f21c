"""The list of tracks, and the page that asks before anything is deleted."""

from urllib.parse import quote

from fastapi import Request, Response
from sqlalchemy import select

from app.alerts.queries import headlines
from app.db.tables import Alert
from app.http.dependencies import Reader, WantedPreview
from app.upkeep.archiving import list_tracks
from app.web.rendering import page_router, render

MOST_ALERTS = 10
# By the query's key, the API's collection and the page to go on to.
_PLACES = {"run": ("runs", "/runs"), "series": ("series", "/series"), "track": ("tracks", "/runs/tracks")}

router = page_router()


@router.get("/runs/tracks")
def tracks_page(request: Request, session: Reader) -> Response:
    return render(request, "tracks.html", tracks=list_tracks(session))


@router.get("/delete")
def delete_page(request: Request, session: Reader, preview: WantedPreview) -> Response:
    [(kind, key)] = ((kind, key) for kind, key in dict(request.query_params).items() if kind in _PLACES)
    collection, then = _PLACES[kind]
    alerts = session.scalars(
        select(Alert).where(Alert.id.in_(preview.alert_ids[:MOST_ALERTS])).order_by(Alert.id)
    ).all()
    path = f"/api/v1/{collection}/{quote(key, safe='')}"
    return render(request, "delete.html", preview=preview, alerts=headlines(session, alerts), path=path, then=then)
