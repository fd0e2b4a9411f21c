"""The form that starts a run: blank, or filled in to repeat what a run or a result did."""

from typing import Annotated

from fastapi import Query, Request, Response
from sqlalchemy.orm import Session

from app import fleet
from app.db.columns import MAX_ID
from app.db.tables import Run
from app.http.dependencies import Reader
from app.results.queries import tracks
from app.runs.queries import get_run
from app.runs.submit import RunOrder
from app.web.queries.results import get_result
from app.web.queries.runs import wrong_cases
from app.web.rendering import page_router, render
from opsuite.dtypes import DTYPES
from opsuite.errors import InputError
from opsuite.explore.search import TRIES
from opsuite.results import Json
from opsuite.suites import suite_names

OptionalId = Annotated[int | None, Query(ge=0, le=MAX_ID)]

router = page_router("/runs")


@router.get("/new")
def run_form_page(
    request: Request, session: Reader, failed_in: OptionalId = None, result: OptionalId = None, explore: bool = False
) -> Response:
    offers = [offer for worker in fleet.live_workers(session) for offer in worker.offers]
    usable = sorted((offer for offer in offers if not offer.missing), key=lambda offer: not offer.on_gpu)
    if failed_in is not None:
        order = _failures_again(session, get_run(session, failed_in))
    elif result is not None:
        order = _result_again(session, result)
    else:
        backend = usable[0].backend if usable else "numpy"
        order = RunOrder(backend=backend, suite="smoke", explore={"tries": TRIES} if explore else None)
    return render(
        request,
        "run_form.html",
        order=order,
        failed_in=failed_in,
        offers=offers,
        usable={offer.backend for offer in usable},
        backends=fleet.known_backends(session),
        suites=suite_names(),
        tracks=tracks(session),
        dtypes=list(DTYPES),
    )


def _failures_again(session: Session, run: Run) -> RunOrder:
    if not run.backend:
        raise InputError("failed_in", f"run {run.id} holds several backends; run a case again from its result's page")
    if not (cases := wrong_cases(session, run)):
        raise InputError("failed_in", f"run {run.id} has no failed case that opwatch can run")
    return _like(run, run.backend, cases, run.device)


def _result_again(session: Session, result_id: int) -> RunOrder:
    result = get_result(session, result_id)
    series = result.series
    return _like(get_run(session, result.run_id), series.backend, [series.case.canonical], series.device)


def _like(run: Run, backend: str, cases: list[Json], device: str | None) -> RunOrder:
    """Without its commit: the code under test may have moved on since."""
    kept = {name: getattr(run, name) for name in ("track", "all_plans", "host", "environment", "labels")}
    return RunOrder(backend=backend, cases=cases, device=device, **kept)
