"""Deleting, and asking first what would go."""

from fastapi import APIRouter, status

from app.alerts.rejudge import catch_up
from app.http.api.schemas.common import Listing
from app.http.dependencies import CurrentService, Id, Reader, RunIds, WantedPreview
from app.rules.names import Name
from app.upkeep import deletion
from app.upkeep.chores import Track, list_tracks
from opsuite.errors import InputError

router = APIRouter(tags=["deleting"])


@router.get("/deletion-preview")
def preview_deletion(preview: WantedPreview) -> deletion.Preview:
    """What would go with some runs, a series or a track, and which alerts would go, be judged again or reopen."""
    return preview


@router.delete("/runs/{run_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_run(service: CurrentService, run_id: Id) -> None:
    """A run or an import, finished or not. Latest results and alerts become what they would have been without it."""
    with service.database.write() as session:
        deletion.delete_runs(session, [run_id])
    catch_up(service.database)


@router.delete("/runs", status_code=status.HTTP_204_NO_CONTENT)
def delete_runs(service: CurrentService, run: RunIds) -> None:
    """Several at once, as `?run=4&run=5`. If one of them does not exist, none is deleted."""
    if not run:
        raise InputError("run", "is missing")
    with service.database.write() as session:
        deletion.delete_runs(session, run)
    catch_up(service.database)


@router.delete("/series/{series_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_series(service: CurrentService, series_id: Id) -> None:
    """With its results, which leave their runs' totals."""
    with service.database.write() as session:
        deletion.delete_series(session, series_id)
    catch_up(service.database)


@router.get("/tracks")
def get_tracks(session: Reader) -> Listing[Track]:
    """Archived ones too, on one page. The one that ran last comes first."""
    return Listing[Track](items=list_tracks(session), next=None)


@router.delete("/tracks/{track:path}", status_code=status.HTTP_204_NO_CONTENT)
def delete_track(service: CurrentService, track: Name) -> None:
    """With its runs, series and alerts. `main` cannot be deleted."""
    with service.database.write() as session:
        deletion.delete_track(session, track)
    catch_up(service.database)
