"""What an alert says of its series as a whole: their number, its title and its severity."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts import wording
from app.db.tables import Alert, AlertMember, Series, Severity, Symptom

MAJOR_SLOWDOWN = 1.25


def summarise(session: Session, alert: Alert) -> None:
    ratio = (AlertMember.after_s / AlertMember.before_s).label("ratio")
    query = select(Series.op, Series.backend, Series.device, ratio).join_from(AlertMember, Series)
    rows = session.execute(query.where(AlertMember.alert_id == alert.id)).all()
    backends, devices = {row.backend for row in rows}, {row.device for row in rows}
    worst = max(row.ratio or 1 for row in rows)
    alert.series_count = len(rows)
    alert.backend = min(backends) if len(backends) == 1 else None
    alert.device = min(devices) if len(devices) == 1 else None
    alert.severity = _severity(alert.symptom, worst)
    alert.title = wording.title(alert, {row.op for row in rows}, backends, worst)


def _severity(symptom: Symptom, worst_ratio: float) -> Severity:
    if symptom is Symptom.WRONG:
        return Severity.CRITICAL
    slight = symptom is Symptom.DISTURBED_NODE or (symptom is Symptom.SLOWER and worst_ratio < MAJOR_SLOWDOWN)
    return Severity.MINOR if slight else Severity.MAJOR
