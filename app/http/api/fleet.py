"""What the workers offer, and what operators say about their nodes."""

from fastapi import APIRouter, status

from app.alerts import exclusions
from app.alerts.rejudge import catch_up
from app.http.api.schemas.common import Listing
from app.http.api.schemas.fleet import DrainIn, DrainOut, ExclusionIn, ExclusionOut, OpOut, WorkerOut
from app.http.dependencies import CurrentService, Id, Paging, Reader
from app.rules.names import ExactName
from app.runs import drains
from app.storage import fleet
from app.storage.db.paging import paginate_names

ops_router = APIRouter(prefix="/ops", tags=["ops"])


@ops_router.get("")
def list_ops(session: Reader, page: Paging, backend: ExactName | None = None) -> Listing[OpOut]:
    """The built-in ops, and those that workers' plugins add. `backend` says whose to list where both have one name."""
    ops, backends = fleet.known_ops(session, backend), fleet.backends_by_op(session)
    return Listing[OpOut].of(paginate_names(list(ops), page), lambda name: OpOut.of(ops[name], backends[name]))


workers_router = APIRouter(prefix="/workers", tags=["fleet"])


@workers_router.get("")
def list_workers(session: Reader, page: Paging) -> Listing[WorkerOut]:
    """Every worker that has announced itself, by name. A node has one for each GPU."""
    reports = {report.worker.name: report for report in fleet.list_workers(session)}
    return Listing[WorkerOut].of(paginate_names(list(reports), page), lambda name: WorkerOut.of(reports[name]))


drains_router = APIRouter(prefix="/drains", tags=["fleet"])


@drains_router.post("", status_code=status.HTTP_201_CREATED)
def add_drain(service: CurrentService, body: DrainIn) -> DrainOut:
    """Give a GPU or a host no more work. Its workers leave their jobs after the case in progress."""
    return DrainOut.model_validate(drains.add_drain(service, body.node, body.note))


@drains_router.get("")
def list_drains(session: Reader, page: Paging) -> Listing[DrainOut]:
    return Listing[DrainOut].of(drains.list_drains(session, page), DrainOut.model_validate)


@drains_router.delete("/{drain_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_drain(service: CurrentService, drain_id: Id) -> None:
    """Put it back in service."""
    drains.delete_drain(service, drain_id)


exclusions_router = APIRouter(prefix="/exclusions", tags=["fleet"])


@exclusions_router.post("", status_code=status.HTTP_201_CREATED)
def add_exclusion(service: CurrentService, body: ExclusionIn) -> ExclusionOut:
    """Keep what a GPU or a host measured in a period out of alerts and baselines."""
    with service.database.write() as session:
        exclusion = exclusions.add_exclusion(session, **dict(body))
    catch_up(service.database)
    return ExclusionOut.model_validate(exclusion)


@exclusions_router.get("")
def list_exclusions(session: Reader, page: Paging) -> Listing[ExclusionOut]:
    return Listing[ExclusionOut].of(exclusions.list_exclusions(session, page), ExclusionOut.model_validate)


@exclusions_router.delete("/{exclusion_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_exclusion(service: CurrentService, exclusion_id: Id) -> None:
    """The results count again, and their series are judged again."""
    with service.database.write() as session:
        exclusions.delete_exclusion(session, exclusion_id)
    catch_up(service.database)
