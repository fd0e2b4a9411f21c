from fastapi import APIRouter

from app.alerts import queries
from app.api.schemas import AlertOut, Listing
from app.db.tables import AlertState
from app.dependencies import Paging, Reader

router = APIRouter(prefix="/alerts", tags=["alerts"])


@router.get("")
def list_alerts(session: Reader, page: Paging, state: AlertState | None = None) -> Listing[AlertOut]:
    """Newest first. `/series?alert=ID` lists an alert's series."""
    return Listing[AlertOut].of(queries.list_alerts(session, state, page), AlertOut.model_validate)
