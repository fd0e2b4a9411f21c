"""Mutes. A muted alert is still kept, but its messages wait and the overview only counts it."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, delete, false, func, or_, select
from sqlalchemy.orm import Session, aliased

from app.alerts.scope import check_scope
from app.rules.symptoms import AlertState
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import database_now
from app.storage.db.tables import Alert, Mute, ProblemRow, Series
from opsuite.errors import InputError

LONGEST = timedelta(days=366)


def is_series_muted(session: Session) -> ColumnElement[bool]:
    in_force = _in_force(session)
    return false() if in_force is None else _covers(*in_force)


def is_muted(session: Session) -> ColumnElement[bool]:
    """Whether an alert is muted, either by its own mute or because each of its series that is still bad has one."""
    if (in_force := _in_force(session)) is None:
        return false()
    (mutes, mute), members = in_force, _bad_members().correlate(Alert)
    own = mutes.where(mute.alert_id == Alert.id).correlate(Alert).exists() & Alert.is_triaged
    return or_(own, and_(members.exists(), ~members.where(~_covers(mutes, mute)).exists()))


def mutes_of(session: Session, alert_ids: Collection[int]) -> dict[int, Mute]:
    """Return, for each of these alerts that is muted, the mute that ends first."""
    covers_a_member = _bad_members().where(_covers_series(Mute)).correlate(Alert, Mute).exists()
    query = select(Alert.id, Mute).join(Mute, or_((Mute.alert_id == Alert.id) & Alert.is_triaged, covers_a_member))
    query = query.where(Alert.id.in_(alert_ids), Mute.until > database_now(session), is_muted(session))
    return dict(session.execute(query.order_by(Mute.until.desc())).all())


def list_mutes(session: Session, page: PageRequest) -> Page[Mute]:
    suspended = select(Alert.id).where(Alert.id == Mute.alert_id, ~Alert.is_triaged).exists()
    return paginate(session, select(Mute).where(Mute.until > database_now(session), ~suspended), (Mute.id,), page)


def add_mute(
    session: Session, *, alert_id: int | None, series_id: int | None, op: str | None, until: datetime, note: str
) -> Mute:
    """Add a mute, replacing any earlier mute of the same alert, series or op."""
    if [alert_id, series_id, op].count(None) != 2:
        raise InputError("alert_id", "give exactly one of alert_id, series_id and op")
    if alert_id is not None and session.get(Alert, alert_id) is None:
        raise InputError("alert_id", f"there is no alert {alert_id}")
    check_scope(session, op, series_id)
    now = database_now(session)
    if not now < until <= now + LONGEST:
        raise InputError("until", "must be in the future, and at most a year away")
    remove_mutes(session, alert_id=alert_id, series_id=series_id, op=op)
    mute = Mute(alert_id=alert_id, series_id=series_id, op=op, until=until, note=note)
    session.add(mute)
    return mute


def remove_mutes(session: Session, **scope: int | str | None) -> None:
    session.execute(delete(Mute).filter_by(**scope))


def alerts_under(session: Session, mute: Mute) -> Sequence[int]:
    """Return the ids of the alerts that the mute affects: its own alert, or those with a bad series that it covers."""
    if mute.alert_id is not None:
        return [mute.alert_id]
    covered = _bad_members().where(_covers_series(mute)).correlate(Alert).exists()
    return session.scalars(select(Alert.id).where(Alert.state != AlertState.RESOLVED, covered)).all()


def _in_force(session: Session) -> tuple[Select[int], type[Mute]] | None:
    """Return a query for the current mutes, or None if there are none, which spares most pages a large query."""
    last_end = session.scalar(select(func.max(Mute.until)))
    if last_end is None or last_end <= (now := database_now(session)):
        return None
    mute = aliased(Mute)
    return select(mute.id).where(mute.until > now), mute


def _covers(mutes: Select[int], mute: type[Mute]) -> ColumnElement[bool]:
    return mutes.where(_covers_series(mute)).correlate(Series).exists()


def _bad_members() -> Select[Any]:
    members = select(ProblemRow.series_id).join(Series, Series.id == ProblemRow.series_id)
    return members.where(ProblemRow.alert_id == Alert.id, ProblemRow.ended_at.is_(None))


def _covers_series(mute: Mute | type[Mute]) -> ColumnElement[bool]:
    return or_(Series.id == mute.series_id, Series.op == mute.op)
