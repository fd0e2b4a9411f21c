"""Bringing alerts back in line with a history whose past has changed: by old files, exclusions or deletion."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from statistics import median

from sqlalchemy import and_, delete, func, select, update
from sqlalchemy.orm import Session, aliased

from app.alerts.findings import OUTPUT_SYMPTOMS, Finding, Subject, shows
from app.alerts.grouping import file_findings, recount
from app.alerts.history import history_of
from app.alerts.judging import find_troubles, mark_recoveries
from app.alerts.lifecycle import ONGOING, lock_alerts, settle_alerts
from app.alerts.loading import added_by, is_in, load_subjects
from app.db.statements import batches, database_now
from app.db.tables import (
    Alert,
    AlertAction,
    AlertEvent,
    AlertKind,
    AlertMember,
    AlertState,
    Environment,
    Message,
    Mute,
    ResultRow,
    Run,
    Series,
    Symptom,
)
from app.detection import LOOKBACK
from app.detection.policy import HOLD
from app.results.history import is_excluded, is_retired
from app.results.sightings import ORDER_OF_LINES
from app.rules.history import timings_like
from app.rules.onsets import onset_of, output_changes, verdicts


def revise(session: Session, series_ids: Collection[int]) -> None:
    """Judge these series again, after results of theirs have begun or ceased to count."""
    lock_alerts(session)
    # A spell that only excluded results ended is not over. It is withdrawn, so that it is found again.
    ending = select(ResultRow.id).where(ResultRow.series_id == AlertMember.series_id, is_excluded(session))
    latest_at = select(ResultRow.measured_at).join(Series, Series.latest_result_id == ResultRow.id)
    latest_at = latest_at.where(Series.id == AlertMember.series_id).correlate(AlertMember)
    not_over = and_(
        ending.where(ResultRow.measured_at == AlertMember.recovered_at).correlate(AlertMember).exists(),
        latest_at.scalar_subquery() < AlertMember.recovered_at,
    )
    starts = select(AlertMember.series_id, func.min(AlertMember.since).label("since")).where(ONGOING | not_over)
    for batch in batches(series_ids):
        ids = session.scalars(select(Series.id).where(Series.id.in_(batch), ~is_retired())).all()
        start = starts.where(AlertMember.series_id.in_(ids)).group_by(AlertMember.series_id).subquery()
        query = select(ResultRow.series_id, func.count()).join(start, start.c.series_id == ResultRow.series_id)
        query = query.where(ResultRow.measured_at >= start.c.since).group_by(ResultRow.series_id)
        in_spells = dict(session.execute(query).all())
        for spell in session.scalars(select(AlertMember).where(AlertMember.series_id.in_(in_spells), not_over)):
            spell.recovered_at = spell.since
        _revise(session, in_spells)
        _revise(session, {key: 1 for key in ids if key not in in_spells})
    settle_alerts(session)


def revise_backfilled(session: Session, run: Run, part: range | None) -> None:
    """Old points that come late can show a trouble, or that one began elsewhere than its alert says."""
    own = select(ResultRow.series_id, func.min(ResultRow.measured_at).label("oldest"))
    added = own.where(ResultRow.run_id == run.id, is_in(part)).group_by(ResultRow.series_id).subquery()
    query = select(ResultRow.series_id, func.count()).join(added, added.c.series_id == ResultRow.series_id)
    query = query.where(ResultRow.measured_at > added.c.oldest, ResultRow.run_id != run.id)
    # No judge reads further back than that.
    if newer := dict(session.execute(query.group_by(ResultRow.series_id).having(func.count() <= LOOKBACK)).all()):
        _revise(session, {key: n + newer[key] for key, n in added_by(session, run, part).items() if key in newer}, run)


def revise_from(session: Session, fresh: Mapping[int, int]) -> None:
    """Judge so many of each series' newest points again, after some were deleted. Only what they show stands."""
    _revise(session, fresh, needs_proof=True)


def is_outdated(session: Session, run: Run) -> bool:
    """Whether it is an import whose series have been measured since, so that it cannot say what runs today."""
    if run.import_format is None:
        return False
    latest = aliased(ResultRow)
    query = select(Series.id).join(ResultRow, ResultRow.series_id == Series.id)
    query = query.join(latest, latest.id == Series.latest_result_id)
    return session.scalar(query.where(ResultRow.run_id == run.id, latest.run_id != run.id).limit(1)) is not None


def backdate_environments(session: Session, run: Run) -> None:
    """Stacks are ordered by their first sighting, which must not depend on the order of the files."""
    lock_alerts(session)
    earliest = func.min(ResultRow.measured_at)
    query = select(Environment.id, Environment.first_seen, earliest).join_from(ResultRow, Environment)
    rows = session.execute(query.where(ResultRow.run_id == run.id).group_by(Environment.id)).all()
    if older := [{"id": key, "first_seen": at} for key, known, at in rows if at < known - ORDER_OF_LINES]:
        session.execute(update(Environment), older)


def _revise(session: Session, fresh: Mapping[int, int], run: Run | None = None, needs_proof: bool = False) -> None:
    """Set the spells aside that the history alone can show, find them anew, and file those that have moved."""
    news: list[Finding] = []
    moved: list[AlertMember] = []
    for batch in load_subjects(session, fresh, run):
        uncounted = _excluded_ends(session, batch)
        doubted = [(subject, spell) for subject in batch for spell in _review(subject, uncounted)]
        for subject, spell in doubted:
            subject.spells.remove(spell)
        found = defaultdict(list)
        # Re-measurements that went with a deleted run still vouch for a worker's later timings that look as slow.
        for finding in find_troubles(session, [s for s in batch if s.points], can_remeasure=needs_proof):
            if finding.proven or not finding.subject.is_imported:
                found[finding.subject.id, finding.symptom.kind].append(finding)
        for subject, spell in doubted:
            successor = _take_successor(spell, found[subject.id, spell.symptom.kind])
            if successor and _has_moved(spell, successor):
                moved.append(spell)
                news.append(successor)
            elif needs_proof and not successor and spell.symptom is Symptom.SLOWER:
                moved.append(spell)
            else:
                subject.spells.append(spell)
        news += [f for (_, kind), rest in found.items() for f in rest if f.proven and kind is not AlertKind.NODE]
    left = dict.fromkeys(spell.alert for spell in moved)
    for spell in moved:
        session.delete(spell)
    for alert in left:
        recount(session, alert)
    file_findings(session, news)
    for alert in left:
        if not (alert.series_count or needs_proof):  # after a deletion, it goes altogether
            _withdraw(session, alert)


def _excluded_ends(session: Session, batch: list[Subject]) -> set[int]:
    ends = {key for s in batch for spell in s.ongoing(*Symptom) for key in (spell.last_good_id, spell.first_bad_id)}
    query = select(ResultRow.id).where(ResultRow.id.in_(ends - {None}), is_excluded(session))
    return set(session.scalars(query))


def _review(subject: Subject, uncounted: set[int]) -> list[AlertMember]:
    """End or shorten the spells that rest on results that do not count. Returns those that are to be found anew."""
    for spell in subject.ongoing(*Symptom):
        if spell.first_bad_id and uncounted & {spell.last_good_id, spell.first_bad_id}:
            rest_on_what_counts(subject, spell)
        if spell.after_s and spell.recovered_at is None:
            _lower_to_what_counts(subject, spell, spell.after_s)
    if not subject.points:
        return []
    mark_recoveries(subject)
    doubted = list(subject.ongoing(Symptom.WRONG, Symptom.NOT_RUN))
    for spells in (list(subject.ongoing(symptom)) for symptom in (Symptom.FLAKY, Symptom.SLOWER)):
        # Not one that re-measurements showed, one that began out of sight, or the layers of several slowdowns.
        if len(spells) == 1 and spells[0].evidence_id is None and spells[0].since >= subject.points[0].at:
            doubted += spells
    return doubted


def rest_on_what_counts(subject: Subject, spell: AlertMember) -> None:
    points = timings_like(subject.points, spell.timing_method) if spell.before_s else subject.points
    points = verdicts(points) if spell.symptom.kind is AlertKind.CORRECTNESS else points
    first = next((point for point in points if point.at >= spell.since and shows(spell, point)), None)
    onset = onset_of(points, first, lambda point: shows(spell, point)) if first else None
    if spell.symptom.kind is AlertKind.OUTPUT:
        alike = (event for event in output_changes(points) if OUTPUT_SYMPTOMS[event.change] is spell.symptom)
        onset = next((event.onset for event in alike if event.after is first), None)
    if onset and (onset.last_good or spell.symptom not in (Symptom.SLOWER, Symptom.NOT_RUN)):
        spell.begin_at(onset)
    else:
        spell.recovered_at = spell.since  # a spell of no length hides no point from later judgements


def _lower_to_what_counts(subject: Subject, spell: AlertMember, level: float) -> None:
    """Timings that no longer count may have deepened a slowdown."""
    slow = [point.seconds for point in subject.points if point.at >= spell.since and shows(spell, point)]
    if slow and max(slow) * subject.policy.limit() < level:
        spell.after_s = spell.told_s = median(slow[-HOLD:])


def _take_successor(spell: AlertMember, findings: list[Finding]) -> Finding | None:
    """Remove and return the one that is about the same trouble. It inherits the triage, so it claims no more."""
    if not findings:
        return None
    level = spell.after_s or 0
    finding = min(findings, key=lambda finding: abs(finding.slowdown.after_s - level) if finding.slowdown else 0)
    slowdown = finding.slowdown
    if slowdown and slowdown.before_s * finding.subject.policy.limit() > level:  # a later one, on top of the spell
        return None
    findings.remove(finding)
    slowdown = slowdown and replace(slowdown, after_s=min(slowdown.after_s, level))
    return replace(finding, slowdown=slowdown, former=spell.alert, remeasured_id=spell.evidence_id)


def _has_moved(spell: AlertMember, finding: Finding) -> bool:
    if Symptom.FLAKY in (spell.symptom, finding.symptom):  # a history with gaps can make two breaks look like flips
        return spell.symptom is not finding.symptom
    return not spell.drifts and finding.onsets[0].ids != (spell.last_good_id, spell.first_bad_id)


def _withdraw(session: Session, alert: Alert) -> None:
    """It stays, resolved, only if someone may know of it."""
    muted = session.scalar(select(Mute.id).filter_by(alert_id=alert.id).limit(1))
    told = session.scalar(select(Message.id).filter_by(alert_id=alert.id).limit(1))
    triaged = any(event.action is not AlertAction.WORSENED for event in history_of(session, alert.id))
    if muted or told or triaged or alert.state is not AlertState.OPEN:
        alert.state, alert.resolved_at = AlertState.RESOLVED, database_now(session)
        alert.reason = "After their history changed, these series were moved to another alert."
    else:
        session.execute(delete(AlertEvent).filter_by(alert_id=alert.id))
        session.delete(alert)
