from fastapi import APIRouter, status

from app.alerts import mutes
from app.api.schemas.common import Listing
from app.api.schemas.rules import MuteIn, MuteOut
from app.dependencies import CurrentService, Id, Paging, Reader

router = APIRouter(prefix="/mutes", tags=["alerts"])


@router.post("", status_code=status.HTTP_201_CREATED)
def add_mute(service: CurrentService, body: MuteIn) -> MuteOut:
    """Hold back the messages of one alert, series or op until a given time."""
    with service.database.write() as session:
        mute = mutes.add_mute(session, **dict(body))
    return MuteOut.model_validate(mute)


@router.get("")
def list_mutes(session: Reader, page: Paging) -> Listing[MuteOut]:
    """Those that have not expired."""
    return Listing[MuteOut].of(mutes.list_mutes(session, page), MuteOut.model_validate)


@router.delete("/{mute_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_mute(service: CurrentService, mute_id: Id) -> None:
    with service.database.write() as session:
        mutes.delete_mute(session, mute_id)
