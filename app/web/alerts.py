from fastapi import APIRouter, Request, Response

from app.alerts.queries import get_alert, list_alerts
from app.db.paging import PageRequest
from app.db.tables import AlertState
from app.dependencies import Id, Reader, WantedAlerts
from app.web.rendering import render

ALERTS_IN_LIST = 20
CASES_ON_PAGE = 100

router = APIRouter(prefix="/alerts")


@router.get("")
def alerts_page(request: Request, session: Reader, wanted: WantedAlerts, cursor: str | None = None) -> Response:
    alerts = list_alerts(session, wanted, PageRequest(ALERTS_IN_LIST, cursor))
    return render(request, "alerts.html", alerts=alerts, wanted=wanted, states=list(AlertState))


@router.get("/{alert_id}")
def alert_page(request: Request, session: Reader, alert_id: Id) -> Response:
    return render(request, "alert.html", report=get_alert(session, alert_id, CASES_ON_PAGE))
