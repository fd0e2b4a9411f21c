from fastapi import Request, Response

from app.http.dependencies import Paging, Reader, RunInPath
from app.http.web.queries.runs import (
    alerts_opened_by,
    baseline_of,
    can_repeat,
    devices_of,
    first_with,
    last_stopped,
    shrinking_in,
)
from app.http.web.rendering import page_router, render
from app.rules.outcomes import WRONG, Outcome
from app.runs.queries import list_runs
from app.runs.tracked import list_tracked, series_of, still_fails
from app.storage.db.tables import Run
from app.storage.results.history import slow_run_ids
from app.storage.results.models import steps_of
from app.storage.results.queries import run_results

router = page_router("/runs")


@router.get("")
def runs_page(request: Request, session: Reader, page: Paging) -> Response:
    runs = list_runs(session, page)
    return render(request, "runs.html", runs=runs, devices=devices_of(session, runs.items))


@router.get("/tracked-cases")
def tracked_cases_page(request: Request, session: Reader, page: Paging) -> Response:
    tracked = list_tracked(session, page)
    return render(
        request,
        "tracked_cases.html",
        tracked=tracked,
        series=series_of(session, tracked.items),
        still_fails=still_fails,
        stopped=last_stopped(session),
    )


@router.get("/{run_id}")
def run_page(
    request: Request, session: Reader, run: RunInPath, page: Paging, outcome: Outcome | None = None
) -> Response:
    devices = devices_of(session, [run])[run.id]
    return render(
        request,
        "run.html",
        run=run,
        outcome=outcome,
        results=run_results(session, run.id, page, outcome),
        first_wrong=first_with(session, run, WRONG),
        fixes=first_with(session, run, [Outcome.FIXED]),
        alerts=alerts_opened_by(session, run),
        baseline=baseline_of(session, run, devices),
        devices=devices,
        slow_runs=slow_run_ids(session, [run.id]),
        can_repeat=can_repeat(session, run),
        shrinking=shrinking_in(session, run),
        models=[(step, device) for _, step in steps_of(session, Run.id == run.id) for device in devices],
    )
