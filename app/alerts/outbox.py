"""Writing messages, in the transaction that gives cause for them."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from app.alerts import wording
from app.alerts.plain_text import inert
from app.alerts.queries import WORST_CASES, get_alert
from app.db.statements import database_now
from app.db.tables import Alert, AlertState, Message, ResultRow, Run

STALE_AFTER = timedelta(days=7)


def announce_new_alerts(session: Session) -> None:
    """An alert about old results stays silent until one of its series has a recent point."""
    recent = Alert.last_seen_at >= database_now(session) - STALE_AFTER
    unannounced = select(Alert).where(Alert.state == AlertState.OPEN, ~Alert.announced, recent).order_by(Alert.id)
    for alert in session.scalars(unannounced).all():
        announce(session, alert)


def announce_worse(session: Session, alert: Alert) -> None:
    """If old results show it, it too waits for a recent point."""
    if alert.last_seen_at >= database_now(session) - STALE_AFTER:
        announce(session, alert, worse=True)
    else:
        alert.announced = False


def announce(session: Session, alert: Alert, *, worse: bool = False) -> None:
    alert.announced = True
    subject = f"Worse now: {alert.title}" if worse else alert.title
    lines = wording.lines(get_alert(session, alert.id))
    _write(session, subject, lines, f"/alerts/{alert.id}", alert.track, alert.id)


def announce_fixes(session: Session, run: Run, result_ids: list[int]) -> None:
    """Tell that a known issue has stopped showing in these results."""
    recent = ResultRow.measured_at >= database_now(session) - STALE_AFTER
    query = select(ResultRow).where(ResultRow.id.in_(result_ids[:WORST_CASES]), recent).order_by(ResultRow.id)
    results = session.scalars(query.options(joinedload(ResultRow.series))).all()
    if results:
        lines = [f"{len(result_ids)} series passed in run {run.id}, though listed as known to fail:"]
        lines += [f"• {r.series.case.label} on {r.series.backend}, {r.series.device}" for r in results]
        _write(session, "A known issue no longer shows", lines, f"/runs/{run.id}", run.track)


def _write(
    session: Session, subject: str, lines: list[str], path: str, track: str, alert_id: int | None = None
) -> None:
    body = "\n".join(map(inert, lines))
    session.add(Message(alert_id=alert_id, track=track, subject=inert(f"opwatch: {subject}"), body=body, path=path))
