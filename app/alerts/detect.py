"""Detection over one run, in two steps. Between them the run may wait for re-measurements."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts import backfill, correctness, coverage, loading, nodes, performance, screening
from app.alerts.absences import judge_whole_run, resolve
from app.alerts.evidence import weigh
from app.alerts.findings import Finding, Subject
from app.alerts.grouping import file_findings
from app.alerts.outbox import announce_fixes, announce_new_alerts
from app.alerts.plans import note_plans
from app.alerts.thresholds import Thresholds
from app.db.statements import batches, hold_lock
from app.db.tables import Alert, AlertMember, Run, Symptom
from app.detection import LOOKBACK
from app.results.history import low_timings, newest_points, remeasured_points

LONG_HISTORIES_AT_ONCE = 200


def lock_alerts(session: Session) -> None:
    """Whoever opens or changes alerts takes turns, or two runs that end together would each open the same one."""
    hold_lock(session, "alerts")


def examine(session: Session, run: Run, only: Collection[int] | None = None) -> list[Finding]:
    """Close the spells that the run has ended, and return the troubles that it shows, on their history alone."""
    lock_alerts(session)
    thresholds = Thresholds(session, measured_here=run.import_format is None)
    if run.import_format:
        _reconsider_backfilled(session, run, thresholds)
    findings: list[Finding] = []
    fixed: list[Subject] = []
    for batch in loading.subjects_of(session, run, only):
        for subject in batch:
            _mark_recoveries(subject, thresholds)
            findings += _find_faults(subject)
        findings += _find_slowdowns(session, run, batch, thresholds)
        fixed += [subject for subject in batch if correctness.is_newly_fixed(subject, run.id)]
    if only is None and fixed:
        announce_fixes(session, run, [subject.points[-1].id for subject in fixed])
    return findings


def conclude(session: Session, run: Run, findings: list[Finding]) -> None:
    """Write the alerts and messages of a run that has ended."""
    standing = weigh(findings, remeasured_points(session, run.id))
    file_findings(session, run, standing + coverage.find_vanished(session, run))
    coverage.redate_vanished(session, run)
    outdated = backfill.is_outdated(session, run)
    if not outdated:
        note_plans(session, run)
    judge_whole_run(session, run, outdated)
    resolve_recovered(session)
    announce_new_alerts(session)


def resolve_recovered(session: Session) -> None:
    still_bad = select(AlertMember).where(AlertMember.alert_id == Alert.id, AlertMember.recovered_at.is_(None))
    resolve(session, Alert.series_count > 0, ~still_bad.exists())


def _reconsider_backfilled(session: Session, run: Run, thresholds: Thresholds) -> None:
    backfill.backdate_environments(session, run)
    findings: list[Finding] = []
    for batch in backfill.backfilled(session, run):
        findings += [finding for subject in batch for finding in _find_faults(subject)]
        findings += _find_slowdowns(session, run, batch, thresholds)
    backfill.refile(session, run, findings)


def _mark_recoveries(subject: Subject, thresholds: Thresholds) -> None:
    nodes.mark_recoveries(subject)
    correctness.mark_recoveries(subject)
    coverage.mark_recoveries(subject)
    performance.mark_recoveries(subject, thresholds.of(subject))
    for spell in subject.spells:
        if spell.recovered_at is None:
            spell.alert.last_seen_at = max(spell.alert.last_seen_at, subject.points[-1].at)


def _find_faults(subject: Subject) -> list[Finding]:
    of_node = nodes.find(subject)
    of_kernel = None if of_node and of_node.symptom is Symptom.FAULTY_NODE else correctness.find(subject)
    return [finding for finding in (of_node, of_kernel, coverage.find(subject)) if finding]


def _find_slowdowns(session: Session, run: Run, batch: list[Subject], thresholds: Thresholds) -> list[Finding]:
    lows = low_timings(session, [s.id for s in batch], screening.DRIFT_REACH, screening.DRIFT_RANK)
    candidates = [s for s in batch if screening.may_be_slower(s, lows[s.id], thresholds.of(s).min_change)]
    findings = []
    for subjects in batches(candidates, LONG_HISTORIES_AT_ONCE):
        depth = LOOKBACK + max(subject.fresh for subject in subjects)
        timings = newest_points(session, [subject.id for subject in subjects], depth, timed=True)
        findings += [performance.find(s, timings[s.id], thresholds.of(s), run.import_format is None) for s in subjects]
    return [finding for finding in findings if finding]
