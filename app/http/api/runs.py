from typing import Annotated

from fastapi import APIRouter, Header, Query, status

from app.http.api.schemas.common import Listing
from app.http.api.schemas.results import RemeasurementOut, ResultOut
from app.http.api.schemas.runs import RunIn, RunOut, RunsOut
from app.http.dependencies import CurrentService, Id, Paging, Reader, RunInPath
from app.rules.names import BenchmarkName, ExactName, Name, parse_labels
from app.runs import cancel, queries
from app.runs.submit import submit_runs
from app.storage.db.columns import MAX_ID
from app.storage.db.tables import RunState
from app.storage.results.queries import run_remeasurements, run_results

router = APIRouter(prefix="/runs", tags=["runs"])

IdempotencyKey = Annotated[
    ExactName | None, Header(alias="Idempotency-Key", description="A repeat with the same key gets the same run.")
]


@router.post("", status_code=status.HTTP_202_ACCEPTED)
def start_run(service: CurrentService, body: RunIn, key: IdempotencyKey = None) -> RunsOut:
    """Queue a suite, a list of cases or an exploration, as a run on each backend."""
    return RunsOut.among(submit_runs(service, body.order(), key))


@router.get("")
def list_runs(
    session: Reader,
    page: Paging,
    label: Annotated[list[BenchmarkName], Query(max_length=20, default_factory=list, description="`NAME=TEXT`.")],
    track: Name | None = None,
    backend: Name | None = None,
    suite: Annotated[Name | None, Query(description="A suite's name, an import's, or a suite file's.")] = None,
    state: RunState | None = None,
    commit: Name | None = None,
    schedule_id: Annotated[int | None, Query(ge=0, le=MAX_ID)] = None,
) -> Listing[RunOut]:
    """Newest first."""
    wanted = queries.RunFilter(track, backend, state, commit, schedule_id, suite, parse_labels("label", label))
    return Listing[RunOut].of(queries.list_runs(session, page, wanted), RunOut.of)


@router.get("/{run_id}")
def get_run(run: RunInPath) -> RunOut:
    return RunOut.of(run)


@router.post("/{run_id}/cancel")
def cancel_run(service: CurrentService, run_id: Id) -> RunOut:
    """End it now. The results so far stay, and are judged."""
    return RunOut.of(cancel.cancel_run(service, run_id))


@router.post("/{run_id}/continue", status_code=status.HTTP_202_ACCEPTED)
def continue_run(service: CurrentService, run_id: Id) -> RunOut:
    """Queue what a cancelled or failed run left undone, as part of the same run."""
    return RunOut.of(cancel.continue_run(service, run_id))


@router.get("/{run_id}/results")
def list_results(session: Reader, run: RunInPath, page: Paging) -> Listing[ResultOut]:
    """The results so far, in the order of the cases."""
    return Listing[ResultOut].of(run_results(session, run.id, page), ResultOut.of)


@router.get("/{run_id}/remeasurements")
def list_remeasurements(session: Reader, run: RunInPath, page: Paging) -> Listing[RemeasurementOut]:
    """The evidence gathered on its suspicious results, whether that confirmed them or not."""
    return Listing[RemeasurementOut].of(run_remeasurements(session, run.id, page), RemeasurementOut.of)
