"""The pages of mutes, thresholds and watches. Each has a form for an op or, given `series`, for that series."""

from collections.abc import Sequence

from fastapi import Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts.mutes import list_mutes
from app.alerts.queries import headlines
from app.alerts.thresholds import list_thresholds
from app.alerts.watches import list_watches
from app.http.dependencies import OptionalId, Paging, Reader
from app.http.web.rendering import page_router, render
from app.rules.verdicts import ALERTS, ALERTS_ON_WORKER_CPU
from app.storage import fleet
from app.storage.db.tables import Alert, Mute, OutputWatch, Series, Threshold
from app.storage.results.queries import get_series

router = page_router("/alerts")


@router.get("/mutes")
def mutes_page(
    request: Request, session: Reader, page: Paging, op: str | None = None, series: OptionalId = None
) -> Response:
    mutes = list_mutes(session, page)
    alerts = session.scalars(select(Alert).where(Alert.id.in_([mute.alert_id for mute in mutes.items]))).all()
    titles = {headline.alert.id: headline.title for headline in headlines(session, alerts)}
    return render(request, "mutes.html", mutes=mutes, titles=titles, **_scopes(session, mutes.items, op, series))


@router.get("/thresholds")
def thresholds_page(
    request: Request, session: Reader, page: Paging, op: str | None = None, series: OptionalId = None
) -> Response:
    thresholds = list_thresholds(session, page)
    return render(
        request,
        "thresholds.html",
        thresholds=thresholds,
        current=next((rule for rule in thresholds.items if (rule.op, rule.series_id) == (op, series)), None),
        usual=ALERTS,
        usual_on_cpu=ALERTS_ON_WORKER_CPU,
        **_scopes(session, thresholds.items, op, series),
    )


@router.get("/output-watches")
def watches_page(
    request: Request, session: Reader, page: Paging, op: str | None = None, series: OptionalId = None
) -> Response:
    watches = list_watches(session, page)
    return render(request, "output_watches.html", watches=watches, **_scopes(session, watches.items, op, series))


def _scopes(
    session: Session, rules: Sequence[Mute | Threshold | OutputWatch], op: str | None, series_id: int | None
) -> dict[str, object]:
    """What the listed rules apply to, and what a new one can."""
    named = session.scalars(select(Series).where(Series.id.in_([rule.series_id for rule in rules])))
    return {
        "series_by_id": {series.id: series for series in named},
        "chosen": None if series_id is None else get_series(session, series_id),
        "op": op,
        "ops": sorted(fleet.known_ops(session)),
    }
