from typing import Annotated

from fastapi import APIRouter, Query

from app.alerts import queries
from app.alerts.triage import triage
from app.api.schemas.alerts import AlertOut, TriageIn
from app.api.schemas.common import Listing
from app.db.tables import AlertState
from app.dependencies import MAX_PAGE, CurrentService, Id, Paging, Reader, WantedAlerts

router = APIRouter(prefix="/alerts", tags=["alerts"])

Cases = Annotated[int, Query(ge=1, le=MAX_PAGE, description="How many of the worst cases to give.")]


@router.get("")
def list_alerts(session: Reader, wanted: WantedAlerts, page: Paging) -> Listing[AlertOut]:
    """Newest first. `/series?alert=ID` lists all of an alert's series."""
    return Listing[AlertOut].of(queries.list_alerts(session, wanted, page), AlertOut.of)


@router.get("/{alert_id}")
def get_alert(session: Reader, alert_id: Id, cases: Cases = queries.WORST_CASES) -> AlertOut:
    return AlertOut.of(queries.get_alert(session, alert_id, cases))


@router.patch("/{alert_id}")
def triage_alert(service: CurrentService, alert_id: Id, body: TriageIn) -> AlertOut:
    """Acknowledge, accept or reopen an alert. Only recovery resolves one."""
    with service.database.write() as session:
        triage(session, alert_id, AlertState(body.state), body.note)
        return AlertOut.of(queries.get_alert(session, alert_id))
