from fastapi import Request, Response

from app.http.dependencies import Id, Paging, Reader
from app.http.web.queries.runs import list_reports, report_on
from app.http.web.rendering import page_router, render
from app.http.web.run_form import RunFormChoices
from app.rules.names import Name
from app.runs.matching import Candidates
from app.runs.queries import RunFilter, list_runs
from app.runs.schedules.manage import get_schedule, order_of

router = page_router("/schedules")


@router.get("")
def schedules_page(request: Request, session: Reader, page: Paging) -> Response:
    return render(request, "schedules.html", reports=list_reports(session, page))


@router.get("/new")
def new_schedule_page(request: Request, session: Reader, explore: bool = False, suite: Name | None = None) -> Response:
    choices = RunFormChoices.read(session)
    return render(
        request, "schedule_form.html", schedule=None, order=choices.first_order(explore, suite), choices=choices
    )


@router.get("/{schedule_id}")
def schedule_page(request: Request, session: Reader, schedule_id: Id, page: Paging) -> Response:
    [report] = report_on(session, [get_schedule(session, schedule_id)])
    runs = list_runs(session, page, RunFilter(schedule_id=schedule_id))
    found = (Candidates.find(session, each.backend, each.environment, each.host) for each in report.order.per_backend)
    mismatch = " ".join(filter(None, (each.mismatch(report.order.device) for each in found)))
    return render(request, "schedule.html", report=report, runs=runs, mismatch=mismatch)


@router.get("/{schedule_id}/edit")
def edit_schedule_page(request: Request, session: Reader, schedule_id: Id) -> Response:
    schedule, choices = get_schedule(session, schedule_id), RunFormChoices.read(session)
    return render(request, "schedule_form.html", schedule=schedule, order=order_of(schedule), choices=choices)
