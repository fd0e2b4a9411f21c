from fastapi import Request, Response

from app import fleet
from app.http.dependencies import Paging, Reader
from app.schedules.manage import list_schedules
from app.web.rendering import page_router, render

router = page_router("/workers")


@router.get("")
def workers_page(request: Request, session: Reader, page: Paging) -> Response:
    return render(request, "workers.html", workers=fleet.list_workers(session), schedules=list_schedules(session, page))
