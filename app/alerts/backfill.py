"""Old points that come late can show a trouble, or that one began elsewhere than its alert says."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, aliased

from app.alerts import loading
from app.alerts.findings import Finding, Subject
from app.alerts.grouping import file_findings
from app.alerts.summary import summarise
from app.db.statements import batches, database_now
from app.db.tables import (
    Alert,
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
from app.results.history import newest_points
from app.rules.environments import stack_difference

_REVISABLE = (Symptom.WRONG, Symptom.FLAKY, Symptom.SLOWER, Symptom.NOT_RUN)
_SERIES_AT_ONCE = 200
_ORDER_OF_LINES = timedelta(seconds=1)  # what ingest may add to an environment's first sighting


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
    earliest = func.min(ResultRow.measured_at)
    query = select(Environment.id, Environment.first_seen, earliest).join_from(ResultRow, Environment)
    rows = session.execute(query.where(ResultRow.run_id == run.id).group_by(Environment.id)).all()
    if older := [{"id": key, "first_seen": at} for key, known, at in rows if at < known - _ORDER_OF_LINES]:
        session.execute(update(Environment), older)


def backfilled(session: Session, run: Run) -> Iterator[list[Subject]]:
    """The series that had points newer than the run's, back to the run's oldest and without their revisable spells."""
    own = select(ResultRow.series_id, func.min(ResultRow.measured_at).label("oldest"))
    added = own.where(ResultRow.run_id == run.id).group_by(ResultRow.series_id).subquery()
    query = select(ResultRow.series_id, func.count()).join(added, added.c.series_id == ResultRow.series_id)
    query = query.where(ResultRow.measured_at > added.c.oldest, ResultRow.run_id != run.id)
    # No judge reads further back than that.
    newer = dict(session.execute(query.group_by(ResultRow.series_id).having(func.count() <= LOOKBACK)).all())
    if not newer:
        return
    for subjects in loading.subjects_of(session, run, only=newer):
        for batch in batches(subjects, _SERIES_AT_ONCE):
            depth = loading.WINDOW + max(subject.fresh + newer[subject.id] for subject in batch)
            points = newest_points(session, [subject.id for subject in batch], depth)
            yield [
                replace(s, fresh=s.fresh + newer[s.id], points=points[s.id], spells=_settled(s), in_doubt=_doubted(s))
                for s in batch
            ]


def refile(session: Session, run: Run, findings: list[Finding]) -> None:
    """File what the back-filled series show now, in place of what they showed before."""
    news = []
    left: dict[Alert, list[AlertMember]] = defaultdict(list)
    for finding in findings:
        spell = next((s for s in finding.subject.in_doubt if s.symptom.kind is finding.symptom.kind), None)
        if spell is None and finding.symptom.kind is not AlertKind.NODE:
            news.append(finding)
        elif spell and _has_moved(spell, finding, run):
            news.append(replace(finding, former=spell.alert))
            left[spell.alert].append(spell)
    for alert, spells in left.items():
        _take_out(session, alert, spells)
    file_findings(session, run, news)
    for alert in left:
        if not alert.series_count:
            _withdraw(session, alert)


def _doubted(subject: Subject) -> list[AlertMember]:
    """Not one that re-measurements confirmed, nor the layers of a series that got slower twice."""
    by_symptom = (list(subject.ongoing(symptom)) for symptom in _REVISABLE)
    return [spells[0] for spells in by_symptom if len(spells) == 1 and spells[0].evidence_id is None]


def _settled(subject: Subject) -> list[AlertMember]:
    doubted = _doubted(subject)
    return [spell for spell in subject.spells if spell not in doubted]


def _has_moved(spell: AlertMember, finding: Finding, run: Run) -> bool:
    if Symptom.FLAKY in (spell.symptom, finding.symptom):  # a history with gaps can make two breaks look like flips
        return spell.symptom is not finding.symptom
    onset = finding.onsets[0]
    if [point and point.id for point in onset] == [spell.last_good_id, spell.first_bad_id]:
        return False
    # An onset from before the points that were read only seems to have moved.
    return spell.since > finding.subject.points[0].at or any(point and point.run_id == run.id for point in onset)


def _take_out(session: Session, alert: Alert, spells: list[AlertMember]) -> None:
    for spell in spells:
        session.delete(spell)
    session.flush()
    staying = session.scalar(select(AlertMember).filter_by(alert_id=alert.id).order_by(AlertMember.series_id).limit(1))
    if staying is None:
        alert.series_count = 0
        return
    summarise(session, alert)
    if any(spell.first_bad_id == alert.first_bad_id for spell in spells):
        alert.last_good_id, alert.first_bad_id = ends = staying.last_good_id, staying.first_bad_id
        facts = select(Environment.facts).join_from(ResultRow, Environment)
        before, after = (session.scalar(facts.where(ResultRow.id == key)) for key in ends)
        alert.environment_change = {} if before is None or after is None else stack_difference(before, after)


def _withdraw(session: Session, alert: Alert) -> None:
    """It stays, resolved, only if someone may know of it."""
    muted = session.scalar(select(Mute.id).filter_by(alert_id=alert.id).limit(1))
    told = session.scalar(select(Message.id).filter_by(alert_id=alert.id).limit(1))
    if muted or told or alert.note or alert.state is not AlertState.OPEN:
        alert.state, alert.resolved_at = AlertState.RESOLVED, database_now(session)
        alert.reason = "Older results showed that its series belong to another alert."
    else:
        session.delete(alert)
