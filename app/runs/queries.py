"""Reading runs."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.paging import Page, PageRequest, paginate
from app.db.tables import Run
from app.errors import NotFound


def get_run(session: Session, run_id: int) -> Run:
    run = session.get(Run, run_id)
    if run is None:
        raise NotFound("run", run_id)
    return run


def list_runs(session: Session, page: PageRequest) -> Page[Run]:
    return paginate(session, select(Run), (Run.id,), page, descending=True)
