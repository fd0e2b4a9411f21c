from fastapi import APIRouter, Request, Response

from app.alerts.queries import first_members, list_alerts
from app.db.paging import PageRequest
from app.db.tables import AlertState
from app.dependencies import Reader
from app.web.rendering import render

router = APIRouter(prefix="/alerts")


@router.get("")
def alerts_page(
    request: Request, session: Reader, state: AlertState | None = None, cursor: str | None = None
) -> Response:
    alerts = list_alerts(session, state, PageRequest(20, cursor))
    members = first_members(session, alerts.items, each=8)
    return render(request, "alerts.html", alerts=alerts, members=members, state=state, states=list(AlertState))
