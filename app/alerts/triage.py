"""What people do to alerts, each of which goes into the alert's history. Only recovery resolves an alert.

`actor` is the name of their token, and None on a server that has no tokens.
"""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.alerts import mutes
from app.alerts.absences import absent_in, accept_lost_cases
from app.alerts.events import ACTIONS, record, refresh_note
from app.alerts.rejudge import lock_alerts, refile, rejudge
from app.alerts.snapshots import take_snapshots
from app.errors import Conflict, NotFound
from app.rules.symptoms import AlertKind, AlertState, Occasion
from app.storage.db.statements import database_now, fetch
from app.storage.db.tables import AbsenceRow, Alert, AlertAction, AlertEvent, Mute
from app.storage.results.history import earliest
from opsuite.errors import InputError

_NEVER_ACCEPTED = {
    AlertKind.CORRECTNESS: "a wrong result cannot be accepted; acknowledge or mute it, or list it as a known issue",
    AlertKind.NODE: "a faulty node cannot be accepted; acknowledge or mute it",
}


def triage(
    session: Session,
    actor: str | None,
    expected: Mapping[int, AlertState | None],
    state: AlertState | None,
    note: str | None,
    *,
    in_bulk: bool = False,
) -> None:
    """Set the state of these alerts, add a note, or both. `expected` has each one's state as the actor saw it.

    Acknowledging `in_bulk` leaves accepted alerts as they are, since accepting is the stronger decision.
    """
    if state is None and note is None:
        raise InputError("state", "give a state, a note or both")
    lock_alerts(session)
    alerts = [fetch(session, Alert, key) for key in expected]
    changed = []
    for alert in alerts:
        action = AlertAction.NOTED
        if state is not None:
            _check_change(alert, expected[alert.id], state)
        if state and not (in_bulk and (alert.state, state) == (AlertState.ACCEPTED, AlertState.ACKNOWLEDGED)):
            if state is not alert.state:
                action = ACTIONS[state]
                changed.append(alert)
            alert.state = state
        if action is not AlertAction.NOTED or note not in (None, alert.note):
            record(session, alert.id, action, actor, note=note)
            refresh_note(session, alert)
        if action is not AlertAction.NOTED or (state is alert.state and state is not AlertState.OPEN):
            _cover(session, alert)
        elif note:
            take_snapshots(session, alert, Occasion.NOTED)
    # Coverage alerts come last, because accepting one can resolve others in the list.
    if lost := [alert for alert in changed if alert.kind is AlertKind.COVERAGE]:
        earlier = AbsenceRow.alert_id.in_([alert.id for alert in lost])
        undone = absent_in(session, earlier)
        session.execute(delete(AbsenceRow).where(earlier))
        accepted = [accept_lost_cases(session, alert) for alert in lost if state is AlertState.ACCEPTED]
        rejudge(session, earliest(undone, *accepted))
    for track in {alert.track for alert in changed}:
        refile(session, track, database_now(session), {alert.symptom for alert in changed})


def _cover(session: Session, alert: Alert) -> None:
    """Record the alert as the person sees it. A mute that was suspended when the alert worsened is deleted."""
    if not alert.is_triaged:
        session.execute(delete(Mute).filter_by(alert_id=alert.id))
    take_snapshots(session, alert, Occasion.TRIAGED)
    alert.is_triaged = True


def edit_note(
    session: Session, actor: str | None, alert_id: int, event_id: int, note: str, expected: str | None
) -> AlertEvent:
    """Change a note, or remove it if `note` is empty. `expected` is the text that the actor saw."""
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
    if alert_id is not None and (alert := session.get(Alert, alert_id)):
        _cover(session, alert)
    added = mutes.add_mute(session, alert_id=alert_id, series_id=series_id, op=op, until=until, note=note)
    for key in mutes.alerts_under(session, added):
        record(session, key, AlertAction.MUTED, actor, note=note, scope=added.scope, until=until)
        if alert_id is None and session.scalar(select(Alert.id).where(Alert.id == key, mutes.is_muted(session))):
            _cover(session, session.get_one(Alert, key))
    return added


def unmute(session: Session, actor: str | None, mute_id: int) -> None:
    lock_alerts(session)
    lifted = fetch(session, Mute, mute_id)
    for key in mutes.alerts_under(session, lifted):
        record(session, key, AlertAction.UNMUTED, actor, scope=lifted.scope)
    mutes.remove_mutes(session, alert_id=lifted.alert_id, series_id=lifted.series_id, op=lifted.op)


def _check_change(alert: Alert, expected: AlertState | None, state: AlertState) -> None:
    if expected is not None and alert.state not in (expected, state):
        raise Conflict(f"Alert {alert.id} is now {alert.state}, not {expected}, so nothing was changed.")
    if alert.state is AlertState.RESOLVED:
        raise InputError("state", f"alert {alert.id} is resolved, and can no longer be changed")
    if state is AlertState.ACCEPTED and not alert.symptom.can_be_accepted:
        raise InputError("state", f"alert {alert.id} cannot be accepted: {_NEVER_ACCEPTED[alert.kind]}")
