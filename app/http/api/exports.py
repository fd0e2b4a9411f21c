from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from app.http.api.compare import WantedComparison
from app.http.api.schemas.exports import PAIR_COLUMNS, RESULT_COLUMNS, pair_records, result_records
from app.http.api.schemas.results import ResultOut
from app.http.dependencies import CurrentService, RunInPath, SeriesInPath, WantedDays, WantedSeries
from app.http.downloads import FileFormat, download
from app.rules.outputs import OutputChange
from app.rules.verdicts import PairVerdict
from app.storage.results.queries import history, run_results
from app.storage.results.search import latest_results

router = APIRouter(prefix="/exports", tags=["exports"], default_response_class=StreamingResponse)

Format = Annotated[FileFormat, Query(alias="format")]


@router.get("/runs/{run_id}")
def export_run(service: CurrentService, run: RunInPath, file_format: Format = FileFormat.CSV) -> StreamingResponse:
    """All of a run's results."""
    records = result_records(service.database, lambda session, page: run_results(session, run.id, page), file_format)
    return download(f"run-{run.id}", file_format, RESULT_COLUMNS, records)


@router.get("/series")
def export_latest(
    service: CurrentService, search: WantedSeries, file_format: Format = FileFormat.CSV
) -> StreamingResponse:
    """The latest result of each series that matches."""
    records = result_records(
        service.database, lambda session, page: latest_results(session, search, page), file_format, ResultOut.in_history
    )
    return download("latest", file_format, RESULT_COLUMNS, records)


@router.get("/series/{series_id}")
def export_history(
    service: CurrentService, series: SeriesInPath, days: WantedDays, file_format: Format = FileFormat.CSV
) -> StreamingResponse:
    """A series' history, oldest first: all of it, or the days between `from` and `to`."""
    records = result_records(
        service.database,
        lambda session, page: history(session, series.id, days, page),
        file_format,
        ResultOut.in_history,
    )
    return download(f"series-{series.id}", file_format, RESULT_COLUMNS, records)


@router.get("/compare")
def export_comparison(
    service: CurrentService,
    comparison: WantedComparison,
    verdict: PairVerdict | None = None,
    output: OutputChange | None = None,
    file_format: Format = FileFormat.CSV,
) -> StreamingResponse:
    """Every pair of a comparison, worst first."""
    records = pair_records(service.database, comparison.with_verdict(verdict, output))
    return download("comparison", file_format, PAIR_COLUMNS, records)
