"""Excluding a node's results for a period, after which their series are judged again."""

from datetime import UTC, datetime

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from app import fleet
from app.alerts.revision import revise
from app.db.paging import Page, PageRequest, paginate
from app.db.statements import fetch
from app.db.tables import Environment, Exclusion, ResultRow
from app.results.days import summarise_series
from app.results.history import lock_exclusions, refresh_latest
from opsuite.errors import InputError

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


def list_exclusions(session: Session, page: PageRequest) -> Page[Exclusion]:
    return paginate(session, select(Exclusion), (Exclusion.id,), page)


def add_exclusion(session: Session, *, node: str, since: datetime, until: datetime, note: str) -> Exclusion:
    fleet.check_node(session, node)
    if since < _EARLIEST:
        raise InputError("since", f"must not be before {_EARLIEST.year}")
    if not since < until < _LATEST:
        raise InputError("until", f"must be after the start, and before {_LATEST.year}")
    lock_exclusions(session)
    exclusion = Exclusion(node=node, since=since, until=until, note=note)
    session.add(exclusion)
    _apply(session, exclusion)
    return exclusion


def delete_exclusion(session: Session, exclusion_id: int) -> None:
    lock_exclusions(session)
    exclusion = fetch(session, Exclusion, exclusion_id)
    session.delete(exclusion)
    _apply(session, exclusion)


def _apply(session: Session, exclusion: Exclusion) -> None:
    session.flush()
    on_node = or_(Environment.gpu_uuid == exclusion.node, Environment.host == exclusion.node)
    during = ResultRow.measured_at.between(exclusion.since, exclusion.until)
    series_ids = session.scalars(select(ResultRow.series_id).join(Environment).where(on_node, during).distinct()).all()
    refresh_latest(session, series_ids)
    revise(session, series_ids)
    summarise_series(session, series_ids)
