from fastapi import APIRouter, status

from app.alerts import exclusions
from app.api.schemas.common import Listing
from app.api.schemas.fleet import ExclusionIn, ExclusionOut
from app.dependencies import CurrentService, Id, Paging, Reader

router = APIRouter(prefix="/exclusions", tags=["fleet"])


@router.post("", status_code=status.HTTP_201_CREATED)
def add_exclusion(service: CurrentService, body: ExclusionIn) -> ExclusionOut:
    """Keep what a GPU or a host measured in a period out of alerts and baselines."""
    with service.database.write() as session:
        exclusion = exclusions.add_exclusion(session, **dict(body))
    return ExclusionOut.model_validate(exclusion)


@router.get("")
def list_exclusions(session: Reader, page: Paging) -> Listing[ExclusionOut]:
    return Listing[ExclusionOut].of(exclusions.list_exclusions(session, page), ExclusionOut.model_validate)


@router.delete("/{exclusion_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_exclusion(service: CurrentService, exclusion_id: Id) -> None:
    """The results count again from each series' next run."""
    with service.database.write() as session:
        exclusions.delete_exclusion(session, exclusion_id)
