"""One alert for each cause: a finding joins the alert that explains it, or opens one."""

from sqlalchemy.orm import Session

from app.alerts.causes import Causes
from app.alerts.findings import Finding
from app.alerts.outbox import announce_worse
from app.alerts.summary import MAJOR_SLOWDOWN, summarise
from app.db.statements import database_now
from app.db.tables import Alert, AlertKind, AlertMember, AlertState, Run, Severity, Symptom
from app.rules.history import Onset


def file_findings(session: Session, run: Run, findings: list[Finding]) -> None:
    if not findings:
        return
    causes = Causes(session, run)
    grown, worse = set(), set()
    for finding in sorted(findings, key=lambda finding: finding.urgency):
        if finding.slowdown and (spell := _spell_to_extend(finding)):
            if finding.slowdown.after_s >= MAJOR_SLOWDOWN * (spell.after_s or 0):
                worse.add(spell.alert)
            spell.after_s = finding.slowdown.after_s
            grown.add(spell.alert)
            continue
        if found := causes.match(finding):
            alert, onset = found
        else:
            alert, onset = _open(session, run, finding), finding.onsets[0]
            causes.add(alert, onset)
        _join(session, alert, finding, onset)
        grown.add(alert)
    for alert in grown:
        summarise(session, alert)
    for alert in worse:
        alert.state = AlertState.OPEN
        if alert.announced:
            announce_worse(session, alert)


def _spell_to_extend(finding: Finding) -> AlertMember | None:
    """A noisy drift is found in parts, so a series' further slowdowns belong to the alert that it is in."""
    spells = finding.subject.ongoing(Symptom.SLOWER) if finding.symptom is Symptom.SLOWER else ()
    return next((spell for spell in spells if spell.alert.state.active), None)


def _open(session: Session, run: Run, finding: Finding) -> Alert:
    onset = finding.onsets[0]
    alert = _alert_for(session, run, finding)
    alert.backend, alert.device = finding.subject.backend, finding.subject.device
    alert.last_good_id, alert.first_bad_id = (point.id if point else None for point in onset)
    alert.environment_change = onset.environment_change
    alert.series_count = 1
    session.add(alert)
    session.flush()
    return alert


def _alert_for(session: Session, run: Run, finding: Finding) -> Alert:
    """A series that a back-fill moved brings no news: it keeps its alert if it can, and else what was made of that."""
    former = finding.former if finding.former and finding.former.symptom is finding.symptom else None
    if former and not former.series_count:
        return former
    return Alert(
        kind=finding.symptom.kind,
        symptom=finding.symptom,
        state=former.state if former else AlertState.OPEN,
        note=former.note if former else None,
        announced=bool(finding.former and finding.former.announced),
        severity=Severity.MINOR,  # this and the title are settled once all members are in
        title="",
        track=run.track,
        node=finding.point.place.node if finding.symptom.kind is AlertKind.NODE else None,
        run_id=finding.absence.first_run_id if finding.absence else run.id,
        opened_at=database_now(session),
        last_seen_at=finding.absence.last_seen_at if finding.absence else finding.subject.points[-1].at,
    )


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
