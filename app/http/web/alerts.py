from typing import Annotated

from fastapi import Query, Request, Response

from app.alerts.events import history_of
from app.alerts.queries import AlertReport, get_alert, list_alerts
from app.http.dependencies import Id, Reader, WantedAlerts
from app.http.web.bisect_commands import bisect_commands
from app.http.web.charts.series import history_chart
from app.http.web.queries.series import trends_of
from app.http.web.rendering import page_router, render
from app.rules.measures import measure_of
from app.rules.symptoms import AlertKind
from app.storage.db.columns import MAX_ID
from app.storage.db.paging import PageRequest
from app.storage.db.tables import ProblemRow
from app.storage.results.queries import Days, tracks
from opsuite.errors import InputError

ALERTS_IN_LIST = 20
CASES_IN_LIST = 1
CASES_ON_PAGE = 50

router = page_router("/alerts")


@router.get("")
def alerts_page(request: Request, session: Reader, wanted: WantedAlerts, cursor: str | None = None) -> Response:
    alerts = list_alerts(session, wanted, PageRequest(ALERTS_IN_LIST, cursor), CASES_IN_LIST)
    shown = {case.problem.series_id for report in alerts.items for case in report.worst}
    return render(
        request,
        "alerts.html",
        alerts=alerts,
        wanted=wanted,
        kinds=list(AlertKind),
        tracks=tracks(session),
        trends=trends_of(session, shown),
    )


@router.get("/{alert_id}")
def alert_page(
    request: Request, session: Reader, alert_id: Id, series: Annotated[int | None, Query(ge=0, le=MAX_ID)] = None
) -> Response:
    report = get_alert(session, alert_id, CASES_ON_PAGE)
    problem = _charted(report, series)
    return render(
        request,
        "alert.html",
        report=report,
        problem=problem,
        bisect_commands=bisect_commands(problem, [case.problem for case in report.worst]),
        chart=history_chart(session, problem.series, Days(), measure_of(problem.symptom), problem=problem)
        if problem
        else None,
        trends=trends_of(session, [case.problem.series_id for case in report.worst]),
        events=history_of(session, alert_id),
    )


def _charted(report: AlertReport, series_id: int | None) -> ProblemRow | None:
    """The worst, unless the reader chose another."""
    problem = next((case.problem for case in report.worst if series_id in (None, case.problem.series_id)), None)
    if problem is None and series_id is not None:
        raise InputError("series", f"is not among this alert's {CASES_ON_PAGE} worst")
    return problem
