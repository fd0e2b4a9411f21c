"""Reading runs."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.lookup import fetch
from app.db.paging import Page, PageRequest, paginate
from app.db.tables import Run


def get_run(session: Session, run_id: int) -> Run:
    return fetch(session, Run, run_id)


def list_runs(session: Session, page: PageRequest) -> Page[Run]:
    return paginate(session, select(Run), (Run.id,), page, descending=True)
