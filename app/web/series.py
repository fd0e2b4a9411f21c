from fastapi import APIRouter, Request, Response

from app.alerts.changes import recent_changes
from app.db.paging import PageRequest
from app.dependencies import Paging, Reader, SeriesInPath, WantedSeries
from app.results.queries import history, list_series
from app.web.chart_script import PLOTLY_URL
from app.web.history_chart import history_chart
from app.web.rendering import render

RESULTS_IN_CHART = 1000
RESULTS_IN_TABLE = 25

router = APIRouter(prefix="/series")


@router.get("")
def series_list_page(request: Request, session: Reader, wanted: WantedSeries, page: Paging) -> Response:
    return render(request, "series_list.html", wanted=wanted, listing=list_series(session, wanted, page))


@router.get("/{series_id}")
def series_page(request: Request, session: Reader, series: SeriesInPath, cursor: str | None = None) -> Response:
    results = history(session, series.id, PageRequest(RESULTS_IN_CHART, cursor), newest_first=True)
    return render(
        request,
        "series.html",
        series=series,
        results=results,
        recent=results.items[:RESULTS_IN_TABLE],
        chart=history_chart(results.items[::-1]),
        changes=recent_changes(session, series),
        plotly_url=PLOTLY_URL,
    )
