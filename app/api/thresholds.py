from fastapi import APIRouter, status

from app.alerts import thresholds
from app.api.schemas.common import Listing
from app.api.schemas.rules import ThresholdIn, ThresholdOut
from app.dependencies import CurrentService, Id, Paging, Reader

router = APIRouter(prefix="/thresholds", tags=["alerts"])


@router.put("")
def set_threshold(service: CurrentService, body: ThresholdIn) -> ThresholdOut:
    """Set the smallest slowdown that alerts for an op or a series, replacing any that it had."""
    with service.database.write() as session:
        threshold = thresholds.set_threshold(session, **dict(body))
    return ThresholdOut.model_validate(threshold)


@router.get("")
def list_thresholds(session: Reader, page: Paging) -> Listing[ThresholdOut]:
    return Listing[ThresholdOut].of(thresholds.list_thresholds(session, page), ThresholdOut.model_validate)


@router.delete("/{threshold_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_threshold(service: CurrentService, threshold_id: Id) -> None:
    with service.database.write() as session:
        thresholds.delete_threshold(session, threshold_id)
