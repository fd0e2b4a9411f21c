"""The form that starts a run: blank, or filled in to repeat what a run or a result did."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Query, Request, Response
from sqlalchemy.orm import Session

from app import fleet
from app.db.columns import MAX_ID
from app.db.tables import ResultRow, Run
from app.http.dependencies import Reader
from app.results.queries import get_result, tracks
from app.rules.names import REMEASURES_LABEL, SUITE_LABEL
from app.runs.queries import get_run
from app.runs.submit import RunOrder
from app.runs.suites import all_suite_names
from app.web.queries.runs import wrong_results
from app.web.rendering import page_router, render
from opsuite.dtypes import DTYPES
from opsuite.errors import InputError
from opsuite.explore.search import TRIES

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
        suites=all_suite_names(session),
        tracks=tracks(session),
        dtypes=list(DTYPES),
    )


def _failures_again(session: Session, run: Run) -> RunOrder:
    if not run.backend:
        raise InputError("failed_in", f"run {run.id} holds several backends; run a case again from its result's page")
    if not (results := wrong_results(session, run)):
        raise InputError("failed_in", f"run {run.id} has no failed case that opwatch can run")
    return _again(run, results, run.device)


def _result_again(session: Session, result_id: int) -> RunOrder:
    result = get_result(session, result_id)
    return _again(get_run(session, result.run_id), [result], result.series.device)


def _again(run: Run, results: Sequence[ResultRow], device: str | None) -> RunOrder:
    """Without its commit, since the code may have moved on, and without passing for the whole of its suite."""
    return RunOrder(
        backend=results[0].series.backend,
        cases=list({result.series.case_id: result.series.case.canonical for result in results}.values()),
        track=run.track,
        # A tracked case, an exploration or an import can hold a plan that its run did not ask for.
        all_plans=run.all_plans or any(result.series.variant for result in results),
        cuda_graph=run.cuda_graph or any((result.timing_method or "").startswith("cuda_graph") for result in results),
        device=device,
        host=run.host,
        environment=run.environment,
        labels={name: text for name, text in run.labels.items() if name not in (SUITE_LABEL, REMEASURES_LABEL)},
    )
