"""Reading runs."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.paging import Page, PageRequest, paginate
from app.db.statements import fetch, hold_lock
from app.db.tables import Run


def get_run(session: Session, run_id: int) -> Run:
    return fetch(session, Run, run_id)


def lock_run(session: Session, run_id: int) -> Run:
    """Whoever changes a run or its jobs takes this lock first, or else `share_run`."""
    hold_lock(session, f"run.{run_id}")
    return fetch(session, Run, run_id, with_for_update={"key_share": True})


def share_run(session: Session, run_id: int) -> Run:
    """Keeps `lock_run` out, but lets the run's workers store side by side. Lock the row before changing it."""
    hold_lock(session, f"run.{run_id}", shared=True)
    return fetch(session, Run, run_id)


def list_runs(session: Session, page: PageRequest) -> Page[Run]:
    return paginate(session, select(Run), (Run.id,), page, descending=True)
