from fastapi import Request, Response
from sqlalchemy.orm import Session

from app import fleet
from app.alerts.exclusions import list_exclusions
from app.db.paging import PageRequest
from app.http.dependencies import MAX_PAGE, Paging, Reader
from app.runs.drains import list_drains
from app.web.queries.schedules import list_reports
from app.web.rendering import page_router, render

router = page_router("/workers")


@router.get("")
def workers_page(request: Request, session: Reader, page: Paging) -> Response:
    return render(
        request,
        "workers.html",
        workers=fleet.list_workers(session),
        drains=list_drains(session, PageRequest(MAX_PAGE)).items,
        schedules=list_reports(session, page),
    )


@router.get("/drain")
def drain_page(request: Request, session: Reader, node: str | None = None) -> Response:
    return render(request, "drain.html", node=node, nodes=_node_names(session))


@router.get("/exclusions")
def exclusions_page(request: Request, session: Reader, page: Paging, node: str | None = None) -> Response:
    exclusions = list_exclusions(session, page)
    return render(request, "exclusions.html", exclusions=exclusions, node=node, nodes=_node_names(session))


def _node_names(session: Session) -> dict[str, str]:
    """Each node, with the words that a menu shows for it."""
    workers = [report.worker for report in fleet.list_workers(session)]
    words = {worker.host: f"{worker.host} (the whole host)" for worker in workers}
    words |= {worker.gpu_uuid: f"{worker.name} ({worker.gpu_uuid})" for worker in workers if worker.gpu_uuid}
    return dict(sorted(words.items(), key=lambda item: item[1])) | {
        node: node for node in fleet.known_nodes(session) if node not in words
    }
