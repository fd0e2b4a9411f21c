"""Taking a GPU or a host out of service, and putting it back."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.runs import jobs
from app.runs.dispatch import wake_idle_workers
from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import database_now, fetch, hold_lock
from app.storage.db.tables import Drain


def list_drains(session: Session, page: PageRequest) -> Page[Drain]:
    return paginate(session, select(Drain), (Drain.id,), page)


def add_drain(service: Service, node: str, note: str) -> Drain:
    """Drain a node, and put its jobs back in the queue at once. Draining it again only changes the note."""
    with service.database.write() as session:
        fleet.check_node(session, node)
        hold_lock(session, "drains")
        drain = session.scalar(select(Drain).filter_by(node=node)) or Drain(node=node, created_at=database_now(session))
        drain.note = note
        session.add(drain)
    jobs.recall_from_drained(service)
    wake_idle_workers(service)
    return drain


def delete_drain(service: Service, drain_id: int) -> None:
    with service.database.write() as session:
        session.delete(fetch(session, Drain, drain_id))
    wake_idle_workers(service)
