from collections.abc import Sequence

from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.alerts.exclusions import list_exclusions
from app.http.dependencies import MAX_PAGE, Paging, Reader
from app.http.web.queries.runs import list_reports
from app.http.web.rendering import page_router, render
from app.runs.drains import list_drains
from app.storage import fleet
from app.storage.db.paging import PageRequest

router = page_router("/workers")


@router.get("")
def workers_page(request: Request, session: Reader, page: Paging) -> Response:
    workers = fleet.list_workers(session)
    return render(
        request,
        "workers.html",
        workers=workers,
        nodes=_names_of(workers),
        drains=list_drains(session, PageRequest(MAX_PAGE)).items,
        schedules=list_reports(session, page),
    )


@router.get("/drain")
def drain_page(request: Request, session: Reader, node: str | None = None) -> Response:
    return render(request, "drain.html", node=node, nodes=_every_node(session))


@router.get("/exclusions")
def exclusions_page(request: Request, session: Reader, page: Paging, node: str | None = None) -> Response:
    exclusions = list_exclusions(session, page)
    return render(request, "exclusions.html", exclusions=exclusions, node=node, nodes=_every_node(session))


def _names_of(reports: Sequence[fleet.WorkerReport]) -> dict[str, str]:
    """The workers' hosts and GPUs, each with words that say more than a UUID."""
    workers = [report.worker for report in reports]
    names = {worker.host: f"{worker.host} (the whole host)" for worker in workers}
    names |= {worker.gpu_uuid: f"{worker.name} ({worker.gpu_uuid})" for worker in workers if worker.gpu_uuid}
    return dict(sorted(names.items(), key=lambda item: item[1]))


def _every_node(session: Session) -> dict[str, str]:
    """With those that only results know of."""
    names = _names_of(fleet.list_workers(session))
    return names | {node: node for node in fleet.known_nodes(session) if node not in names}
