from fastapi import APIRouter, Request, Response

from app.db.paging import PageRequest
from app.dependencies import Paging, Reader, RunInPath
from app.results.outcome import Outcome
from app.results.queries import run_results
from app.runs.queries import list_runs
from app.web.rendering import render

router = APIRouter(prefix="/runs")


@router.get("")
def runs_page(request: Request, session: Reader, page: Paging) -> Response:
    return render(request, "runs.html", runs=list_runs(session, page))


@router.get("/{run_id}")
def run_page(
    request: Request, session: Reader, run: RunInPath, page: Paging, outcome: Outcome | None = None
) -> Response:
    return render(
        request,
        "run.html",
        run=run,
        outcome=outcome,
        results=run_results(session, run.id, page, outcome),
        fixes=run_results(session, run.id, PageRequest(limit=5), Outcome.FIXED),
    )
