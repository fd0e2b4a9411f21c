from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from app.http.dependencies import Reader, SeriesInPath, WantedSeries
from app.http.web.charts.scaling import Charted, scaling_chart
from app.http.web.charts.series import history_chart
from app.http.web.queries.listing import choices, list_worst_first, measured_ops
from app.http.web.queries.series import alerts_about, newest_results, siblings_of, trends_of
from app.http.web.queries.shapes import op_results
from app.http.web.rendering import page_router, render
from app.storage.db.columns import MAX_ID
from app.storage.db.paging import PageRequest
from app.storage.results.queries import Days
from opsuite.cases.case import COMMON_KEYS
from opsuite.measures import Measure

SERIES_IN_LIST = 50
RESULTS_IN_TABLE = 20
MOST_OVERLAYS = 7
RANGES_IN_DAYS = (7, 30, 90)

Overlays = Annotated[
    list[Annotated[int, Field(ge=0, le=MAX_ID)]], Query(alias="with", max_length=MOST_OVERLAYS, default_factory=list)
]

router = page_router("/series")


@router.get("")
def series_list_page(
    request: Request,
    session: Reader,
    search: WantedSeries,
    measure: Charted = Measure.TIME,
    against: str | None = None,
    baseline: str | None = None,
    cursor: str | None = None,
) -> Response:
    """With `op`, this is that op's page."""
    op = op_results(session, search, baseline) if search.op else None
    listing = list_worst_first(session, search, PageRequest(SERIES_IN_LIST, cursor))
    return render(
        request,
        "series_list.html",
        search=search,
        listing=listing,
        trends=trends_of(session, [series.id for series in listing.items]),
        op=op,
        charted=measure,
        baseline=baseline,
        scaling=op and scaling_chart(session, op, measure, against),
        choices=choices(session),
        ops=measured_ops(session),
        common_keys=COMMON_KEYS,
    )


@router.get("/{series_id}")
def series_page(
    request: Request,
    session: Reader,
    series: SeriesInPath,
    overlay_ids: Overlays,
    first: Annotated[date | None, Query(alias="from")] = None,
    last: Annotated[date | None, Query(alias="to")] = None,
    measure: Measure = Measure.TIME,
    cursor: str | None = None,
) -> Response:
    days, today = Days(first, last), datetime.now(UTC).date()
    siblings = siblings_of(session, series, overlay_ids)
    results = newest_results(session, series.id, days, PageRequest(RESULTS_IN_TABLE, cursor))
    return render(
        request,
        "series.html",
        series=series,
        days=days,
        ranges={f"{length} days": today - timedelta(days=length) for length in RANGES_IN_DAYS},
        siblings=siblings,
        overlay_ids=overlay_ids,
        most_overlays=MOST_OVERLAYS,
        chart=history_chart(session, series, days, measure, [other for other in siblings if other.id in overlay_ids]),
        results=results,
        measures=[
            m for m in Measure if m in (Measure.TIME, measure) or any(m.of(r) is not None for r in results.items)
        ],
        alerts=alerts_about(session, series.latest),
    )
