from fastapi import APIRouter, status

from app.http.api.schemas.common import Listing
from app.http.api.schemas.runs import TrackedCaseOut
from app.http.dependencies import CurrentService, Id, Paging, Reader
from app.rules.names import Name
from app.runs import tracked

router = APIRouter(prefix="/tracked-cases", tags=["runs"])


@router.get("")
def list_tracked_cases(
    session: Reader,
    page: Paging,
    op: Name | None = None,
    backend: Name | None = None,
    track: Name | None = None,
    stopped: bool = False,
) -> Listing[TrackedCaseOut]:
    """The smallest case of each bug that an exploration found, newest first. With `stopped`, those no longer run."""
    found = tracked.list_tracked(session, page, stopped, op=op, backend=backend, track=track)
    series = tracked.series_of(session, found.items)
    return Listing[TrackedCaseOut].of(found, lambda row: TrackedCaseOut.of(row, series[row.id]))


@router.delete("/{tracked_id}", status_code=status.HTTP_204_NO_CONTENT)
def stop_tracking(service: CurrentService, tracked_id: Id) -> None:
    """Later runs leave it out, and it leaves its alert. Its results stay."""
    with service.database.write() as session:
        tracked.stop_tracking(session, tracked_id)


@router.post("/{tracked_id}/resume", status_code=status.HTTP_204_NO_CONTENT)
def resume_tracking(service: CurrentService, tracked_id: Id) -> None:
    """Track a stopped case again. If it still fails, its alert opens again."""
    with service.database.write() as session:
        tracked.resume_tracking(session, tracked_id)
