"""Writing messages, in the transaction that gives cause for them."""

from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session, joinedload

from app.alerts import wording
from app.alerts.plain_text import inert
from app.alerts.queries import WORST_CASES, get_alert
from app.db.statements import database_now
from app.db.tables import Alert, AlertMember, AlertState, Message, ResultRow, Run

STALE_AFTER = timedelta(days=7)


def announce_new_alerts(session: Session) -> None:
    """An alert about old results stays silent until one of its series has a recent point."""
    recent = Alert.last_seen_at >= database_now(session) - STALE_AFTER
    unannounced = select(Alert).where(Alert.state == AlertState.OPEN, ~Alert.announced, recent).order_by(Alert.id)
    for alert in session.scalars(unannounced).all():
        announce(session, alert)


def announce_worse(session: Session, alert: Alert) -> None:
    """If old results show it, it too waits for a recent point."""
    if alert.announced and alert.last_seen_at >= database_now(session) - STALE_AFTER:
        announce(session, alert, worse=True)
    else:
        alert.announced = False
        mark_told(session, alert)


def announce(session: Session, alert: Alert, *, worse: bool = False) -> None:
    alert.announced = True
    mark_told(session, alert)
    message = Message(alert_id=alert.id, worse=worse, track=alert.track, path=f"/alerts/{alert.id}")
    compose(session, message)
    session.add(message)


def compose(session: Session, message: Message) -> None:
    """Word an alert's message as the alert stands now. It is done again for each attempt to send it."""
    assert message.alert_id
    report = get_alert(session, message.alert_id)
    _word(message, f"Worse now: {report.title}" if message.worse else report.title, wording.lines(report))


def mark_told(session: Session, alert: Alert) -> None:
    session.execute(update(AlertMember).filter_by(alert_id=alert.id).values(told_s=AlertMember.after_s))


def announce_fixes(session: Session, run: Run, result_ids: list[int]) -> None:
    """Tell that a known issue has stopped showing in these results."""
    recent = ResultRow.measured_at >= database_now(session) - STALE_AFTER
    query = select(ResultRow).where(ResultRow.id.in_(result_ids[:WORST_CASES]), recent).order_by(ResultRow.id)
    results = session.scalars(query.options(joinedload(ResultRow.series))).all()
    if results:
        lines = [f"{len(result_ids)} series passed in run {run.id}, although a known issue says that they fail:"]
        lines += [f"• {r.series.case.label} on {r.series.backend}, {r.series.device}" for r in results]
        message = Message(track=run.track, path=f"/runs/{run.id}")
        _word(message, "A known issue no longer occurs", lines)
        session.add(message)


def _word(message: Message, subject: str, lines: list[str]) -> None:
    message.subject, message.body = inert(f"opwatch: {subject}"), "\n".join(map(inert, lines))
