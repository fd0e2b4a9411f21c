"""Who did what to an alert, and the notes that they left."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.statements import database_now
from app.db.tables import Alert, AlertAction, AlertEvent


def history_of(session: Session, alert_id: int) -> Sequence[AlertEvent]:
    """Oldest first."""
    return session.scalars(select(AlertEvent).filter_by(alert_id=alert_id).order_by(AlertEvent.id)).all()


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


def inherit_history(session: Session, alert: Alert, former: Alert) -> None:
    """It goes with the state and the note. Mutes stay with the former alert."""
    copied = [column.key for column in AlertEvent.__table__.columns if column.key not in ("id", "alert_id")]
    for event in history_of(session, former.id):
        if event.action not in (AlertAction.MUTED, AlertAction.UNMUTED):
            session.add(AlertEvent(alert_id=alert.id, **{name: getattr(event, name) for name in copied}))
