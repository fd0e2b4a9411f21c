"""One alert for each cause: a finding joins the alert that explains it, or opens one."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from app.alerts.findings import Finding
from app.alerts.history import inherit_history
from app.alerts.mutes import is_muted, is_series_muted
from app.alerts.queries import MAJOR_SLOWDOWN, headlines
from app.db.statements import database_now
from app.db.tables import Alert, AlertKind, AlertMember, AlertState, Series, Severity, Symptom
from app.rules.onsets import Onset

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
    def of_onset(cls, onset: Onset, run_id: int | None) -> Self:
        good, bad = onset
        return cls(bad.run_id if bad else run_id, good.at if good else None, bad.at if bad else None)

    def coincides(self, other: Self, symptom: Symptom) -> bool:
        if not (self.good_at and self.bad_at and other.good_at and other.bad_at):
            return self.run_id == other.run_id
        # One import can hold years of timings, with many unrelated slowdowns.
        if self.run_id == other.run_id and (
            symptom is not Symptom.SLOWER or abs(self.bad_at - other.bad_at) < ONE_NIGHT
        ):
            return True
        return self.good_at < other.good_at + (other.bad_at - other.good_at) / 2 <= self.bad_at


class _Causes:
    """The unresolved alerts of a track."""

    def __init__(self, session: Session, track: str) -> None:
        session.flush()
        query = select(Alert, is_muted(session)).where(Alert.state != AlertState.RESOLVED, Alert.track == track)
        query = query.where(Alert.series_count > 0).execution_options(populate_existing=True)
        query = query.options(joinedload(Alert.last_good), joinedload(Alert.first_bad)).order_by(Alert.id.desc())
        rows = session.execute(query).all()
        self._beginnings = {alert: _Beginning.of_alert(alert) for alert, _ in rows}
        self._muted = {alert for alert, muted in rows if muted}
        muted_series = select(Series.id).where(Series.track == track, is_series_muted(session))
        self._muted_series = set(session.scalars(muted_series)) if self._muted else set()

    def add(self, alert: Alert, onset: Onset) -> None:
        self._beginnings[alert] = _Beginning.of_onset(onset, alert.run_id)

    def match(self, finding: Finding) -> tuple[Alert, Onset] | None:
        """The alert that explains the finding and may take it, and the one of its possible onsets that fits."""
        if finding.symptom.kind is AlertKind.NODE:
            node = finding.point.place.node
            same_node = (alert for alert in self._beginnings if alert.kind is AlertKind.NODE and alert.node == node)
            # What was triaged is the node, whichever series show it, unless a disturbance has turned into a fault.
            no_graver = finding.symptom is Symptom.DISTURBED_NODE
            fitting = (a for a in same_node if no_graver or a.symptom is finding.symptom or self._is_open(a, finding))
            return next(((alert, finding.onsets[0]) for alert in fitting), None)
        held = {spell.alert_id for spell in finding.subject.ongoing(finding.symptom)}
        alike = [a for a in self._beginnings if a.symptom is finding.symptom and a.id not in held]
        for onset in finding.onsets:
            change, beginning = onset.environment_change, _Beginning.of_onset(onset, finding.run_id)
            for alert in alike:
                same_target = (alert.backend, alert.device) == (finding.subject.backend, finding.subject.device)
                together = change or (same_target and self._beginnings[alert].coincides(beginning, finding.symptom))
                if alert.environment_change == change and together and self._is_open(alert, finding):
                    return alert, onset
        return None

    def _is_open(self, alert: Alert, finding: Finding) -> bool:
        """Triage covers only the series that were there when it was made."""
        former = finding.former
        is_silenced = alert in self._muted and finding.subject.id not in self._muted_series
        return alert is former or (not is_silenced and alert.state in (AlertState.OPEN, former and former.state))


def file_findings(session: Session, findings: list[Finding]) -> None:
    by_track = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: finding.urgency):
        if not _is_absorbed(finding):
            by_track[finding.subject.track].append(finding)
    for track, of_track in by_track.items():
        causes = _Causes(session, track)
        told_ratios: dict[Alert, float | None] = {}
        for finding in of_track:
            if finding.slowdown and _is_told_for_another_method(finding):
                continue
            if found := causes.match(finding):
                alert, onset = found
            else:
                alert, onset = _open(session, finding), finding.onsets[0]
                causes.add(alert, onset)
            if alert not in told_ratios:
                told_ratios[alert] = _told_ratio(session, alert)
            _join(session, alert, finding, onset, told_ratios[alert])
        for alert in told_ratios:
            recount(session, alert)


def recount(session: Session, alert: Alert) -> None:
    """Call it when the alert's members have changed."""
    query = select(Series.backend, Series.device).join_from(AlertMember, Series)
    rows = session.execute(query.where(AlertMember.alert_id == alert.id)).all()
    alert.series_count = len(rows)
    if rows:
        backends, devices = {row.backend for row in rows}, {row.device for row in rows}
        alert.backend = min(backends) if len(backends) == 1 else None
        alert.device = min(devices) if len(devices) == 1 else None
        [headline] = headlines(session, [alert])
        alert.title, alert.severity = headline.title, headline.severity


def _is_absorbed(finding: Finding) -> bool:
    """A further slowdown with no cause of its own deepens the spell that its series is in, unless that is accepted."""
    slowdown = finding.slowdown
    if finding.symptom is not Symptom.SLOWER or not slowdown:
        return False
    spells = finding.subject.slow_spells(slowdown.method)
    if not spells or not spells[-1].alert.state.active:
        return False
    first_bad = finding.onsets[0].first_bad
    if slowdown.own_cause and first_bad and first_bad.at > spells[-1].since:
        return False
    spells[-1].after_s = slowdown.after_s
    return True


def _is_told_for_another_method(finding: Finding) -> bool:
    """A series that is timed in two ways shows one slowdown in both."""
    slowdown, change = finding.slowdown, finding.onsets[0].environment_change
    assert slowdown
    last_good = finding.onsets[0].last_good
    return any(
        spell not in finding.subject.slow_spells(slowdown.method)
        and (spell.alert.environment_change == change if change else last_good and last_good.at <= spell.since)
        and slowdown.ratio < MAJOR_SLOWDOWN * (spell.after_s or 0) / (spell.before_s or 1)
        for spell in finding.subject.ongoing(Symptom.SLOWER)
    )


def _told_ratio(session: Session, alert: Alert) -> float | None:
    """The greatest slowdown that its messages have told of."""
    if not (alert.announced and alert.symptom is Symptom.SLOWER):
        return None
    return session.scalar(select(func.max(AlertMember.told_s / AlertMember.before_s)).filter_by(alert_id=alert.id))


def _open(session: Session, finding: Finding) -> Alert:
    """A series whose onset has moved brings no news: it keeps its alert if it can, and else what was made of that."""
    onset, subject = finding.onsets[0], finding.subject
    former = finding.former if finding.former and finding.former.symptom is finding.symptom else None
    alert = former if former and not former.series_count else None
    alert = alert or Alert(
        kind=finding.symptom.kind,
        symptom=finding.symptom,
        state=former.state if former else AlertState.OPEN,
        note=former.note if former else None,
        announced=bool(finding.former and finding.former.announced),
        severity=Severity.MINOR,  # this and the title are settled once all members are in
        title="",
        track=subject.track,
        node=finding.point.place.node if finding.symptom.kind is AlertKind.NODE else None,
        run_id=finding.run_id,
        opened_at=database_now(session),
        last_seen_at=finding.absence.last_seen_at if finding.absence else subject.points[-1].at,
    )
    alert.backend, alert.device, alert.series_count = subject.backend, subject.device, 1
    alert.last_good_id, alert.first_bad_id = onset.ids
    alert.environment_change = onset.environment_change
    session.add(alert)
    session.flush()
    if former and former is not alert:
        inherit_history(session, alert, former)
    return alert


def _join(session: Session, alert: Alert, finding: Finding, onset: Onset, told_ratio: float | None) -> None:
    subject, slowdown = finding.subject, finding.slowdown
    member = next((spell for spell in subject.spells if spell.alert_id == alert.id), None)
    if member is None:
        member = AlertMember(alert=alert, alert_id=alert.id, series_id=subject.id)
        subject.spells.append(member)
    member.symptom, member.evidence_id, member.recovered_at = finding.symptom, finding.remeasured_id, None
    member.node, member.stack, member.since = finding.point.place.node, finding.point.place.stack, finding.point.at
    member.begin_at(onset)
    member.before_s = member.after_s = member.told_s = None
    if slowdown:
        member.before_s, member.after_s = slowdown.before_s, slowdown.after_s
        member.told_s = min(slowdown.after_s, slowdown.before_s * (told_ratio or slowdown.ratio))
        member.drifts, member.timing_method = slowdown.drifts, slowdown.method
    session.add(member)
    alert.last_seen_at = max(alert.last_seen_at, subject.points[-1].at)
    if finding.symptom is Symptom.FAULTY_NODE:
        alert.symptom = finding.symptom  # graver than a disturbance
