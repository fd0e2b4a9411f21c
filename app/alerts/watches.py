"""Output watches, which choose the series that alert when a correct output changes. By default none does."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts.scope import check_scope
from app.errors import NotFound
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import fetch, hold_lock
from app.storage.db.tables import OutputWatch
from app.storage.results.history import newest_result_id
from opsuite.errors import InputError


def read_watches(session: Session) -> Sequence[OutputWatch]:
    """Read all watches, including those that were removed."""
    return session.scalars(select(OutputWatch)).all()


def list_watches(session: Session, page: PageRequest) -> Page[OutputWatch]:
    return paginate(session, select(OutputWatch).filter_by(until_id=None), (OutputWatch.id,), page)


def set_watch(session: Session, *, op: str | None, series_id: int | None) -> OutputWatch:
    if op is not None and series_id is not None:
        raise InputError("op", "give op or series_id, or neither to watch every series")
    check_scope(session, op, series_id)
    hold_lock(session, "watches")
    scope = {"op": op, "series_id": series_id}
    watch = session.scalar(select(OutputWatch).filter_by(**scope, until_id=None))
    watch = watch or OutputWatch(**scope, after_id=newest_result_id(session))
    session.add(watch)
    return watch


def delete_watch(session: Session, watch_id: int) -> None:
    watch = fetch(session, OutputWatch, watch_id)
    if watch.until_id is not None:
        raise NotFound("outputwatch", watch_id)
    watch.until_id = newest_result_id(session)
