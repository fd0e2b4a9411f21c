"""The changes of state that people make. Only recovery resolves an alert."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.alerts.detect import lock_alerts, resolve_recovered
from app.db.statements import database_now, fetch
from app.db.tables import Alert, AlertKind, AlertMember, AlertState, Symptom
from opsuite.errors import InputError

_NEVER_ACCEPTED = {
    AlertKind.CORRECTNESS: "a wrong result is never accepted; acknowledge or mute it, or list it as a known issue",
    AlertKind.NODE: "a sick node is never accepted; acknowledge or mute it",
}


def triage(session: Session, alert_id: int, state: AlertState, note: str | None) -> None:
    lock_alerts(session)
    alert = fetch(session, Alert, alert_id)
    if alert.state is AlertState.RESOLVED:
        raise InputError("state", f"alert {alert_id} has resolved, and stays so")
    if state is AlertState.ACCEPTED and alert.kind in _NEVER_ACCEPTED:
        raise InputError("state", _NEVER_ACCEPTED[alert.kind])
    alert.state = state
    if note is not None:
        alert.note = note
    if state is AlertState.ACCEPTED and alert.symptom is Symptom.VANISHED:
        _release_from_other_alerts(session, alert)


def _release_from_other_alerts(session: Session, alert: Alert) -> None:
    """A case that was removed on purpose will never pass again, and would hold its other alerts open for ever."""
    ongoing = AlertMember.recovered_at.is_(None)
    removed = select(AlertMember.series_id).where(AlertMember.alert_id == alert.id, ongoing).correlate(None)
    others = update(AlertMember).where(AlertMember.series_id.in_(removed), AlertMember.alert_id != alert.id, ongoing)
    session.execute(others.values(recovered_at=database_now(session)))
    resolve_recovered(session)
