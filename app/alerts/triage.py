"""The changes of state that people make. Only recovery resolves an alert."""

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from app.alerts.lifecycle import ONGOING, lock_alerts, release, retire, settle_alerts
from app.alerts.outbox import mark_told
from app.db.statements import fetch
from app.db.tables import Alert, AlertKind, AlertMember, AlertState, Series, Symptom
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
    mark_told(session, alert)
    if state is AlertState.ACCEPTED and alert.kind is AlertKind.COVERAGE:
        _accept_lost_cases(session, alert)


def _accept_lost_cases(session: Session, alert: Alert) -> None:
    """A case that was removed or refused on purpose will never pass again, on any of its plans."""
    lost = aliased(Series)
    same_case = (getattr(Series, name) == getattr(lost, name) for name in ("case_id", "backend", "device", "track"))
    query = select(Series.id, Series.variant).where(*same_case, lost.id == AlertMember.series_id)
    plans = session.execute(query.where(AlertMember.alert_id == alert.id, ONGOING)).all()
    # A refused case still reports that it did not run, but its variants report nothing.
    reporting = {key for key, variant in plans if not variant and alert.symptom is Symptom.NOT_RUN}
    release(session, reporting, sparing=alert)
    retire(session, {key for key, _ in plans} - reporting, sparing=alert)
    settle_alerts(session)
