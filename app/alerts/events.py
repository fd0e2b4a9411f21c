"""Who did what to an alert, and the notes that they left."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.rules.symptoms import AlertState
from app.storage.db.statements import database_now
from app.storage.db.tables import Alert, AlertAction, AlertEvent

ACTIONS = {
    AlertState.OPEN: AlertAction.REOPENED,
    AlertState.ACKNOWLEDGED: AlertAction.ACKNOWLEDGED,
    AlertState.ACCEPTED: AlertAction.ACCEPTED,
}


def history_of(session: Session, alert_id: int) -> Sequence[AlertEvent]:
    """Return the alert's events, oldest first."""
    query = select(AlertEvent).filter_by(alert_id=alert_id)
    return session.scalars(query.order_by(AlertEvent.at, AlertEvent.id)).all()


def record(
    session: Session,
    alert_id: int,
    action: AlertAction,
    actor: str | None,
    *,
    note: str | None = None,
    scope: str | None = None,
    until: datetime | None = None,
) -> None:
    now = database_now(session)
    session.add(AlertEvent(alert_id=alert_id, action=action, actor=actor, at=now, note=note, scope=scope, until=until))


def refresh_note(session: Session, alert: Alert) -> None:
    notes = [event.note for event in history_of(session, alert.id) if event.action.takes_note]
    alert.note = next((note for note in reversed(notes) if note is not None), None)


def triaged_state(session: Session, alert_id: int) -> AlertState:
    """Return the state that a person last gave the alert."""
    states = {action: state for state, action in ACTIONS.items()}
    given = [states[event.action] for event in history_of(session, alert_id) if event.action in states]
    return given[-1] if given else AlertState.OPEN


def inherit_history(session: Session, alert: Alert, former_id: int) -> None:
    """Copy the triage and notes of the alert that this one's series came from. Mutes stay with the former alert."""
    copied = [column.key for column in AlertEvent.__table__.columns if column.key not in ("id", "alert_id")]
    known = {(event.at, event.action) for event in history_of(session, alert.id)}
    for event in history_of(session, former_id):
        if event.action.takes_note and (event.at, event.action) not in known:
            session.add(AlertEvent(alert_id=alert.id, **{name: getattr(event, name) for name in copied}))
    refresh_note(session, alert)
