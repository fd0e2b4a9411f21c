"""What follows for alerts from the state of their spells, whatever changed that."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, insert, or_, select, update
from sqlalchemy.orm import Session

from app.alerts.history import record
from app.alerts.outbox import announce_new_alerts, announce_worse
from app.alerts.queries import MAJOR_SLOWDOWN
from app.db.statements import batches, database_now, hold_lock
from app.db.tables import Alert, AlertAction, AlertMember, AlertState, Mute, ResultRow, Retirement, Series
from app.results.queries import is_archived
from app.rules.environments import stack_difference

ONGOING = AlertMember.recovered_at.is_(None)


def lock_alerts(session: Session) -> None:
    """Whoever opens or changes alerts takes turns, or two runs that end together would each open the same one."""
    hold_lock(session, "alerts")


def settle_alerts(session: Session) -> None:
    """Call it, holding the lock, after any change to spells."""
    _close_archived(session)
    resolve(session, Alert.series_count > 0, ~_has_member(ONGOING))
    _follow_onsets(session)
    _escalate(session)
    announce_new_alerts(session)


def resolve(session: Session, *chosen: ColumnElement[bool]) -> None:
    unresolved = update(Alert).where(Alert.state != AlertState.RESOLVED, *chosen)
    session.execute(unresolved.values(state=AlertState.RESOLVED, resolved_at=database_now(session)))


def release(session: Session, series_ids: Collection[int], sparing: Alert | None = None) -> None:
    """End the spells of series that will never pass again, which would hold their alerts open for ever."""
    query = select(AlertMember, ResultRow.measured_at).join(AlertMember.series)
    query = query.join(ResultRow, ResultRow.id == Series.latest_result_id).where(ONGOING)
    for ids in batches(series_ids):
        for spell, last_at in session.execute(query.where(Series.id.in_(ids))).all():
            if sparing is None or spell.alert_id != sparing.id:
                spell.recovered_at = last_at + timedelta(microseconds=1)


def retire(session: Session, series_ids: Collection[int], sparing: Alert | None = None) -> None:
    """Release series that are not to run again, and take them off the overview until they do."""
    release(session, series_ids, sparing)
    for ids in batches(series_ids):
        session.execute(delete(Retirement).where(Retirement.series_id.in_(ids)))
        latest = select(Series.id, Series.latest_result_id).where(Series.id.in_(ids))
        session.execute(insert(Retirement).from_select(["series_id", "result_id"], latest))


def _close_archived(session: Session) -> None:
    """No run would end them. A deletion or an exclusion can open one long after its track was archived."""
    on_archived = (Alert.state != AlertState.RESOLVED, is_archived(Alert.track), Alert.schedule_id.is_(None))
    if alert_ids := session.scalars(select(Alert.id).where(*on_archived)).all():
        troubled = select(AlertMember.series_id).where(AlertMember.alert_id.in_(alert_ids), ONGOING)
        release(session, set(session.scalars(troubled)))
        resolve(session, Alert.id.in_(alert_ids))


def _has_member(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return select(AlertMember).where(AlertMember.alert_id == Alert.id, *conditions).exists()


def _follow_onsets(session: Session) -> None:
    """An alert shows the onset of one of its series. Where that has moved or was withdrawn, it takes another's."""
    adrift = select(Alert).where(Alert.state != AlertState.RESOLVED, Alert.first_bad_id.is_not(None), ~_has_leader())
    for alert in session.scalars(adrift).all():
        follow_onset(session, alert)


def follow_onset(session: Session, alert: Alert) -> None:
    """Give it the onset of its earliest spell, ongoing if there is one."""
    earliest = select(AlertMember).where(AlertMember.alert_id == alert.id)
    spell = session.scalars(earliest.order_by(ONGOING.desc(), AlertMember.since, AlertMember.series_id).limit(1)).one()
    alert.last_good_id, alert.first_bad_id = ends = spell.last_good_id, spell.first_bad_id
    good, bad = (session.get(ResultRow, key) if key else None for key in ends)
    alert.environment_change = stack_difference(good.environment.facts, bad.environment.facts) if good and bad else {}


def _has_leader() -> ColumnElement[bool]:
    return _has_member(
        AlertMember.first_bad_id == Alert.first_bad_id,
        AlertMember.last_good_id.is_not_distinct_from(Alert.last_good_id),
        or_(ONGOING, AlertMember.recovered_at > AlertMember.since),
    )


def _escalate(session: Session) -> None:
    """Whoever was told of a slowdown, or triaged it, knew nothing of a much greater one."""
    is_worse = _has_member(ONGOING, AlertMember.after_s >= MAJOR_SLOWDOWN * AlertMember.told_s)
    active = Alert.state.in_([state for state in AlertState if state.active])
    for alert in session.scalars(select(Alert).where(active, is_worse)).all():
        alert.state = AlertState.OPEN
        session.execute(delete(Mute).filter_by(alert_id=alert.id))
        record(session, alert.id, AlertAction.WORSENED, None)
        announce_worse(session, alert)
