"""One alert for each cause: a finding joins the alert that explains it, or opens one."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from app.alerts import wording
from app.alerts.findings import Finding
from app.alerts.history import Onset
from app.db.portable import database_now
from app.db.tables import Alert, AlertKind, AlertMember, AlertState, Run, Series, Severity, Symptom
from app.notify.outbox import announce

MAJOR_SLOWDOWN = 1.25
ONE_NIGHT = timedelta(hours=12)


@dataclass(frozen=True)
class _Beginning:
    """When a trouble began, as far as is known."""

    run_id: int | None
    good_at: datetime | None
    bad_at: datetime | None

    @classmethod
    def of_alert(cls, alert: Alert) -> Self:
        good, bad = alert.last_good, alert.first_bad
        return cls(
            bad.run_id if bad else alert.run_id, good.measured_at if good else None, bad.measured_at if bad else None
        )

    @classmethod
    def of_onset(cls, onset: Onset, run: Run) -> Self:
        good, bad = onset
        return cls(bad.run_id if bad else run.id, good.at if good else None, bad.at if bad else None)

    def coincides(self, other: Self, symptom: Symptom) -> bool:
        if not (self.good_at and self.bad_at and other.good_at and other.bad_at):
            return self.run_id == other.run_id
        # One import can hold years of timings, with many unrelated slowdowns.
        if self.run_id == other.run_id and (
            symptom is not Symptom.SLOWER or abs(self.bad_at - other.bad_at) < ONE_NIGHT
        ):
            return True
        return self.good_at < other.good_at + (other.bad_at - other.good_at) / 2 <= self.bad_at


def file_findings(session: Session, run: Run, findings: list[Finding]) -> None:
    if not findings:
        return
    query = select(Alert).where(Alert.state != AlertState.RESOLVED, Alert.track == run.track)
    query = query.options(joinedload(Alert.last_good), joinedload(Alert.first_bad)).order_by(Alert.id.desc())
    alerts = {alert: _Beginning.of_alert(alert) for alert in session.scalars(query)}
    grown, worse = set(), set()
    for finding in sorted(findings, key=lambda finding: finding.urgency):
        if finding.slowdown and (spell := _spell_to_extend(finding)):
            if finding.slowdown.after_s >= MAJOR_SLOWDOWN * (spell.after_s or 0):
                worse.add(spell.alert)
            spell.after_s = finding.slowdown.after_s
            grown.add(spell.alert)
            continue
        alert, onset = _match(alerts, finding, run) or (_open(session, run, finding), finding.onsets[0])
        alerts.setdefault(alert, _Beginning.of_onset(onset, run))
        _join(session, alert, finding, onset)
        grown.add(alert)
    for alert in grown:
        _summarise(session, alert)
    for alert in worse:
        alert.state = AlertState.OPEN
        if alert.announced:
            announce(session, alert, worse=True)


def _spell_to_extend(finding: Finding) -> AlertMember | None:
    """A noisy drift is found in parts, so a series' further slowdowns belong to the alert that it is in."""
    spells = finding.subject.ongoing(Symptom.SLOWER) if finding.symptom is Symptom.SLOWER else ()
    return next((spell for spell in spells if spell.alert.state.active), None)


def _match(alerts: dict[Alert, _Beginning], finding: Finding, run: Run) -> tuple[Alert, Onset] | None:
    subject = finding.subject
    if finding.symptom.kind is AlertKind.NODE:
        same_node = (a for a in alerts if a.kind is AlertKind.NODE and a.node == finding.point.place.node)
        return next(((alert, finding.onsets[0]) for alert in same_node), None)
    alike = [alert for alert in alerts if _may_join(alert, finding)]
    for onset in finding.onsets:
        change, beginning = onset.environment_change, _Beginning.of_onset(onset, run)
        for alert in alike:
            same_target = (alert.backend, alert.device) == (subject.backend, subject.device)
            together = change or (same_target and alerts[alert].coincides(beginning, finding.symptom))
            if alert.environment_change == change and together:
                return alert, onset
    return None


def _may_join(alert: Alert, finding: Finding) -> bool:
    if alert.symptom is not finding.symptom:
        return False
    if any(spell.alert_id == alert.id for spell in finding.subject.ongoing(finding.symptom)):
        return False
    # Whoever accepted a slight slowdown did not accept a grave one.
    graver = alert.severity is Severity.MINOR and finding.slowdown and finding.slowdown.ratio >= MAJOR_SLOWDOWN
    return not (alert.state is AlertState.ACCEPTED and graver)


def _open(session: Session, run: Run, finding: Finding) -> Alert:
    last_good, first_bad = onset = finding.onsets[0]
    alert = Alert(
        kind=finding.symptom.kind,
        symptom=finding.symptom,
        state=AlertState.OPEN,
        severity=Severity.MINOR,  # this and the title are settled once all members are in
        title="",
        backend=finding.subject.backend,
        device=finding.subject.device,
        track=run.track,
        node=finding.point.place.node if finding.symptom.kind is AlertKind.NODE else None,
        run_id=run.id,
        last_good_id=last_good.id if last_good else None,
        first_bad_id=first_bad.id if first_bad else None,
        environment_change=onset.environment_change,
        opened_at=database_now(session),
        last_seen_at=finding.subject.points[-1].at if first_bad else run.created_at,
    )
    session.add(alert)
    session.flush()
    return alert


def _join(session: Session, alert: Alert, finding: Finding, onset: Onset) -> None:
    subject, start = finding.subject, onset.first_bad or finding.point
    earlier = next((spell for spell in subject.spells if spell.alert_id == alert.id), None)
    member = earlier or AlertMember(alert_id=alert.id, series_id=subject.id)
    member.symptom = finding.symptom
    member.last_good_id, member.first_bad_id = (point.id if point else None for point in onset)
    member.evidence_id = finding.remeasured_id
    member.stack, member.node = start.place.stack, finding.point.place.node
    member.before_s = finding.slowdown.before_s if finding.slowdown else None
    member.after_s = finding.slowdown.after_s if finding.slowdown else None
    member.since, member.recovered_at = start.at, None
    session.add(member)
    alert.last_seen_at = max(alert.last_seen_at, subject.points[-1].at)
    if finding.symptom is Symptom.FAULTY_NODE:
        alert.symptom = finding.symptom  # graver than a disturbance


def _summarise(session: Session, alert: Alert) -> None:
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
