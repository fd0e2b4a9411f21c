"""Putting series before every judge: of nodes, correctness, coverage, outputs and speed."""

from dataclasses import replace

from sqlalchemy.orm import Session

from app.alerts import correctness, coverage, nodes, outputs, performance
from app.alerts.findings import Finding, Subject
from app.alerts.loading import WINDOW
from app.db.statements import batches
from app.db.tables import Symptom
from app.detection import LOOKBACK
from app.results.history import low_timings, newest_points

LONG_HISTORIES_AT_ONCE = 200


def mark_recoveries(subject: Subject) -> None:
    for judge in (nodes, correctness, coverage, outputs, performance):
        judge.mark_recoveries(subject)
    for spell in subject.spells:
        if spell.recovered_at is None:
            spell.alert.last_seen_at = max(spell.alert.last_seen_at, subject.points[-1].at)


def find_troubles(session: Session, batch: list[Subject], *, can_remeasure: bool) -> list[Finding]:
    """Those that no ongoing spell covers."""
    changed = [finding for subject in batch for finding in outputs.find(subject)]
    return _find_faults(session, batch) + changed + _find_slowdowns(session, batch, can_remeasure)


def _find_faults(session: Session, batch: list[Subject]) -> list[Finding]:
    found = {subject.id: _faults_of(subject) for subject in batch}
    # Where no good result is in sight, the trouble may have begun before the points that were loaded.
    deeper = [s for s in batch if len(s.points) > WINDOW and any(not f.onsets[0].last_good for f in found[s.id])]
    for subjects in batches(deeper, LONG_HISTORIES_AT_ONCE):
        points = newest_points(session, [subject.id for subject in subjects], None)
        found |= {subject.id: _faults_of(replace(subject, points=points[subject.id])) for subject in subjects}
    return [finding for findings in found.values() for finding in findings]


def _faults_of(subject: Subject) -> list[Finding]:
    of_node = nodes.find(subject)
    of_kernel = None if of_node and of_node.symptom is Symptom.FAULTY_NODE else correctness.find(subject)
    return [finding for finding in (of_node, of_kernel, coverage.find(subject)) if finding]


def _find_slowdowns(session: Session, batch: list[Subject], can_remeasure: bool) -> list[Finding]:
    lows = low_timings(session, [s.id for s in batch], performance.DRIFT_REACH, performance.DRIFT_RANK)
    candidates = [subject for subject in batch if performance.may_have_changed(subject, lows[subject.id])]
    findings = []
    for subjects in batches(candidates, LONG_HISTORIES_AT_ONCE):
        depth = LOOKBACK + max(subject.fresh for subject in subjects)
        timings = newest_points(session, [subject.id for subject in subjects], depth, timed=True)
        for subject in subjects:
            findings += performance.find(subject, timings[subject.id], can_remeasure)
    return findings
