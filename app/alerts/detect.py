"""Detection over one run that has just ended."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.alerts import correctness
from app.db.portable import hold_lock
from app.db.tables import Alert, AlertMember, AlertState, Run


def detect(session: Session, run: Run) -> None:
    # Two runs that end together would otherwise each open an alert for the same series.
    hold_lock(session, "detection")
    correctness.mark_recoveries(session, run)
    correctness.open_alerts(session, run)
    _resolve_recovered_alerts(session, run)


def _resolve_recovered_alerts(session: Session, run: Run) -> None:
    still_bad = select(AlertMember).where(AlertMember.alert_id == Alert.id, AlertMember.recovered_at.is_(None)).exists()
    recovered = update(Alert).where(Alert.state == AlertState.OPEN, ~still_bad)
    session.execute(recovered.values(state=AlertState.RESOLVED, resolved_at=run.ended_at))
