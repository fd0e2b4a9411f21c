"""Which series alert when a right output changes. None does until someone asks."""

from sqlalchemy import ColumnElement, and_, or_, select
from sqlalchemy.orm import Session

from app.alerts.scope import check_scope
from app.db.paging import Page, PageRequest, paginate
from app.db.statements import fetch, hold_lock
from app.db.tables import OutputWatch, Series
from opsuite.errors import InputError


def is_watched() -> ColumnElement[bool]:
    """For a query over series."""
    everything = and_(OutputWatch.series_id.is_(None), OutputWatch.op.is_(None))
    covers = or_(OutputWatch.series_id == Series.id, OutputWatch.op == Series.op, everything)
    return select(OutputWatch.id).where(covers).correlate(Series).exists()


def list_watches(session: Session, page: PageRequest) -> Page[OutputWatch]:
    return paginate(session, select(OutputWatch), (OutputWatch.id,), page)


def set_watch(session: Session, *, op: str | None, series_id: int | None) -> OutputWatch:
    if op is not None and series_id is not None:
        raise InputError("op", "give op or series_id, or neither to watch every series")
    check_scope(session, op, series_id)
    hold_lock(session, "watches")
    scope = {"op": op, "series_id": series_id}
    watch = session.scalar(select(OutputWatch).filter_by(**scope)) or OutputWatch(**scope)
    session.add(watch)
    return watch


def delete_watch(session: Session, watch_id: int) -> None:
    session.delete(fetch(session, OutputWatch, watch_id))
