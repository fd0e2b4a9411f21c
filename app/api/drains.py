from fastapi import APIRouter, status

from app import drains
from app.api.schemas.common import Listing
from app.api.schemas.fleet import DrainIn, DrainOut
from app.dependencies import CurrentService, Id, Paging, Reader

router = APIRouter(prefix="/drains", tags=["fleet"])


@router.post("", status_code=status.HTTP_201_CREATED)
def add_drain(service: CurrentService, body: DrainIn) -> DrainOut:
    """Give a GPU or a host no more work. Its workers leave their jobs after the case in progress."""
    return DrainOut.model_validate(drains.add_drain(service, body.node, body.note))


@router.get("")
def list_drains(session: Reader, page: Paging) -> Listing[DrainOut]:
    return Listing[DrainOut].of(drains.list_drains(session, page), DrainOut.model_validate)


@router.delete("/{drain_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_drain(service: CurrentService, drain_id: Id) -> None:
    """Put it back in service."""
    drains.delete_drain(service, drain_id)
