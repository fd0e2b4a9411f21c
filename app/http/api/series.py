from fastapi import APIRouter

from app.alerts.changes import recent_changes, recent_output_changes
from app.http.api.schemas.common import Listing
from app.http.api.schemas.results import ResultOut
from app.http.api.schemas.series import ChangeOut, OutputChangeOut, SeriesOut
from app.http.dependencies import Paging, Reader, SeriesInPath, WantedDays, WantedSeries
from app.storage.results import queries, search
from opsuite.measures import Measure

router = APIRouter(prefix="/series", tags=["series"])


@router.get("")
def list_series(session: Reader, wanted: WantedSeries, page: Paging) -> Listing[SeriesOut]:
    """One series for each case, backend, variant, device model and track."""
    return Listing[SeriesOut].of(search.list_series(session, wanted, page), SeriesOut.of)


@router.get("/{series_id}")
def get_series(series: SeriesInPath) -> SeriesOut:
    return SeriesOut.of(series)


@router.get("/{series_id}/history")
def get_history(session: Reader, series: SeriesInPath, days: WantedDays, page: Paging) -> Listing[ResultOut]:
    """Oldest first. Only a pass carries a timing here."""
    return Listing[ResultOut].of(queries.history(session, series.id, days, page), ResultOut.in_history)


@router.get("/{series_id}/changes")
def list_changes(session: Reader, series: SeriesInPath, measure: Measure = Measure.TIME) -> Listing[ChangeOut]:
    """The slowdowns and improvements among its last 519 timings, oldest first, on one page."""
    changes = recent_changes(session, series, measure)
    return Listing[ChangeOut](items=[ChangeOut.of(change, measure) for change in changes], next=None)


@router.get("/{series_id}/output-changes")
def list_output_changes(session: Reader, series: SeriesInPath) -> Listing[OutputChangeOut]:
    """Where a right output changed or stopped being deterministic, among its last 519 results, oldest first."""
    events = recent_output_changes(session, series.id)
    return Listing[OutputChangeOut](items=[OutputChangeOut.of(event) for event in events], next=None)
