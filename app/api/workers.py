from fastapi import APIRouter

from app import fleet
from app.api.schemas.common import Listing
from app.api.schemas.fleet import WorkerOut
from app.db.paging import paginate_names
from app.dependencies import Paging, Reader

router = APIRouter(prefix="/workers", tags=["fleet"])


@router.get("")
def list_workers(session: Reader, page: Paging) -> Listing[WorkerOut]:
    """Every worker that has announced itself, by name. A node has one for each GPU."""
    reports = {report.worker.name: report for report in fleet.list_workers(session)}
    return Listing[WorkerOut].of(paginate_names(list(reports), page), lambda name: WorkerOut.of(reports[name]))
