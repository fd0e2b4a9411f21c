"""What people do to alerts, each of which goes into the alert's history. Only recovery resolves an alert.

`actor` is the name of their token, and None on a server that has no tokens.
"""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from app.alerts import mutes
from app.alerts.history import record, refresh_note
from app.alerts.lifecycle import ONGOING, lock_alerts, release, retire, settle_alerts
from app.alerts.outbox import mark_told
from app.db.statements import database_now, fetch
from app.db.tables import Alert, AlertAction, AlertEvent, AlertKind, AlertMember, AlertState, Mute, Series, Symptom
from app.errors import Conflict, NotFound
from opsuite.errors import InputError

_NEVER_ACCEPTED = {
    AlertKind.CORRECTNESS: "a wrong result cannot be accepted; acknowledge or mute it, or list it as a known issue",
    AlertKind.NODE: "a faulty node cannot be accepted; acknowledge or mute it",
}
_ACTIONS = {
    AlertState.OPEN: AlertAction.REOPENED,
    AlertState.ACKNOWLEDGED: AlertAction.ACKNOWLEDGED,
    AlertState.ACCEPTED: AlertAction.ACCEPTED,
}


def triage(
    session: Session,
    actor: str | None,
    expected: Mapping[int, AlertState | None],
    state: AlertState | None,
    note: str | None,
) -> None:
    """Set the state of these alerts, add a note, or both. `expected` has each one's state as the actor saw it."""
    if state is None and note is None:
        raise InputError("state", "give a state, a note or both")
    lock_alerts(session)
    alerts = [fetch(session, Alert, key) for key in expected]
    for alert in alerts:
        action = AlertAction.NOTED
        if state is not None:
            _check_change(alert, expected[alert.id], state)
            action = action if state is alert.state else _ACTIONS[state]
            alert.state = state
            mark_told(session, alert)
        if action is not AlertAction.NOTED or note not in (None, alert.note):
            record(session, alert.id, action, actor, note=note)
            refresh_note(session, alert)
    for alert in alerts:  # last, since it can resolve others among them
        if state is AlertState.ACCEPTED and alert.kind is AlertKind.COVERAGE:
            _accept_lost_cases(session, alert)


def edit_note(
    session: Session, actor: str | None, alert_id: int, event_id: int, note: str, expected: str | None
) -> AlertEvent:
    """An empty note takes it away. `expected` is the text that the actor saw."""
    lock_alerts(session)
    alert, event = fetch(session, Alert, alert_id), session.get(AlertEvent, event_id)
    if not (event and event.alert_id == alert_id and event.action.takes_note):
        raise NotFound(f"note of alert {alert_id} with the id", event_id)
    if note != (event.note or ""):
        if expected not in (None, event.note or ""):
            raise Conflict(f"{event.edited_by or 'Someone'} has edited this note in the meantime.")
        event.note, event.edited_by, event.edited_at = note or None, actor, database_now(session)
        refresh_note(session, alert)
    return event


def mute(
    session: Session,
    actor: str | None,
    *,
    until: datetime,
    note: str,
    alert_id: int | None = None,
    series_id: int | None = None,
    op: str | None = None,
) -> Mute:
    lock_alerts(session)
    added = mutes.add_mute(session, alert_id=alert_id, series_id=series_id, op=op, until=until, note=note)
    for key in mutes.alerts_under(session, added):
        record(session, key, AlertAction.MUTED, actor, note=note, scope=added.scope, until=until)
    return added


def unmute(session: Session, actor: str | None, mute_id: int) -> None:
    lock_alerts(session)
    lifted = fetch(session, Mute, mute_id)
    for key in mutes.alerts_under(session, lifted):
        record(session, key, AlertAction.UNMUTED, actor, scope=lifted.scope)
    session.delete(lifted)


def _check_change(alert: Alert, expected: AlertState | None, state: AlertState) -> None:
    if expected is not None and alert.state not in (expected, state):
        raise Conflict(f"Alert {alert.id} is now {alert.state}, not {expected}, so nothing was changed.")
    if alert.state is AlertState.RESOLVED:
        raise InputError("state", f"alert {alert.id} is resolved, and can no longer be changed")
    if state is AlertState.ACCEPTED and alert.kind in _NEVER_ACCEPTED:
        raise InputError("state", f"alert {alert.id} cannot be accepted: {_NEVER_ACCEPTED[alert.kind]}")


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
