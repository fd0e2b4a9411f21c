"""Detection over one run, in two steps. Between them the run may wait for re-measurements."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts import correctness, coverage, performance, revision
from app.alerts.absences import judge_whole_run
from app.alerts.evidence import weigh
from app.alerts.findings import Finding, Subject
from app.alerts.grouping import file_findings
from app.alerts.judging import find_troubles, mark_recoveries
from app.alerts.lifecycle import lock_alerts, retire, settle_alerts
from app.alerts.loading import added_by, is_in, load_subjects, subjects_by_id
from app.alerts.outbox import announce_fixes
from app.alerts.plans import note_plans
from app.db.tables import Environment, ResultRow, Run, Series, Symptom
from app.results.history import remeasured_points


def examine(
    session: Session, run: Run, only: Collection[int] | None = None, part: range | None = None
) -> list[Finding]:
    """Close the spells that the run has ended, and return the troubles that it shows, on their history alone.

    `only` holds the series of a second look. `part` holds the ids of some of a large import's series.
    """
    lock_alerts(session)
    imported = run.import_format is not None
    if imported:
        revision.revise_backfilled(session, run, part)
    untracked = coverage.untracked_meanwhile(session, run)
    retire(session, untracked)
    wanted = None if only is None else set(only)
    added = added_by(session, run, part)
    judged = {k: n for k, n in added.items() if k not in untracked and (wanted is None or k in wanted)}

    findings: list[Finding] = []
    fixed: list[Subject] = []
    upgraded_to: set[str] = set()
    for batch in load_subjects(session, judged, run):
        for subject in batch:
            mark_recoveries(subject)
        findings += find_troubles(session, batch, can_remeasure=not imported)
        fixed += [subject for subject in batch if correctness.is_newly_fixed(subject, run.id)]
        upgraded_to |= {s.points[-1].place.stack for s in batch if imported and performance.has_young_step(s)}
    if only is None and fixed:
        announce_fixes(session, run, [subject.points[-1].id for subject in fixed])
    slower = {finding.subject.id for finding in findings if finding.symptom is Symptom.SLOWER}
    return findings + [
        found for found in _young_steps(session, run, upgraded_to, part) if found.subject.id not in slower
    ]


def file_part(session: Session, findings: list[Finding]) -> None:
    """Write the alerts of a part of an import. Those of later parts join them."""
    file_findings(session, weigh(findings, {}))


def conclude(session: Session, run: Run, findings: list[Finding]) -> None:
    """Write the alerts and messages of a run that has ended."""
    lock_alerts(session)
    standing = weigh(findings, remeasured_points(session, run.id))
    file_findings(session, standing + coverage.find_vanished(session, run))
    retire(session, coverage.removed_by_revision(session, run))
    coverage.redate_vanished(session, run)
    outdated = revision.is_outdated(session, run)
    if not outdated:
        note_plans(session, run)
    judge_whole_run(session, run, outdated)
    settle_alerts(session)


def _young_steps(session: Session, run: Run, stacks: set[str], part: range | None) -> list[Finding]:
    """Imports are not re-measured, so the track's other series on these stacks stand witness, from whichever file."""
    if not stacks:
        return []
    query = select(Series.id).join(ResultRow, ResultRow.id == Series.latest_result_id).join(Environment)
    ids = session.scalars(query.where(Series.track == run.track, Environment.stack.in_(stacks), is_in(part))).all()
    return performance.find_together(subjects_by_id(session, ids, run))
