"""Judging whether a case has stopped running. A variant that stops is only a note: see plans.py."""

from datetime import datetime
from itertools import pairwise, takewhile

from sqlalchemy import Select, Text, case, cast, select
from sqlalchemy.orm import Session, aliased

from app.alerts.findings import Absence, Finding, Subject, has_ended, is_after_onset
from app.alerts.loading import subjects_by_id
from app.db.statements import batches
from app.db.tables import Alert, AlertMember, ResultRow, Run, RunState, Series, Symptom, TrackedCase
from app.results.revisions import revision_used
from app.rules.history import Point
from app.rules.names import MAIN_TRACK
from app.rules.onsets import Onset, onset_of
from app.rules.outcomes import NOT_RUN


def did_not_run(point: Point) -> bool:
    return point.outcome in NOT_RUN


def mark_recoveries(subject: Subject) -> None:
    newest = subject.points[-1]
    for spell in subject.ongoing(Symptom.NOT_RUN):
        if has_ended(spell, subject.points, did_not_run):
            spell.recovered_at = newest.at
    for spell in subject.ongoing(Symptom.VANISHED):
        if is_after_onset(spell, newest):
            spell.recovered_at = newest.at


def find(subject: Subject) -> Finding | None:
    head = None if subject.variant else subject.unreported(subject.points, Symptom.NOT_RUN, did_not_run)
    if head is None or any(subject.ongoing(Symptom.NOT_RUN)):
        return None
    onset = onset_of(subject.without_mended_spells(subject.points, Symptom.NOT_RUN, head), head, did_not_run)
    return Finding(Symptom.NOT_RUN, subject, head, [onset]) if onset.last_good else None


def untracked_meanwhile(session: Session, run: Run) -> set[int]:
    """The run's series whose case stopped being tracked while the run waited. No later run would end their alerts."""
    stopped = _tracked_for(run).where(TrackedCase.stopped_at >= run.created_at)
    query = select(Series.id).join(ResultRow, ResultRow.series_id == Series.id)
    return set(session.scalars(query.where(ResultRow.run_id == run.id, Series.case_id.in_(stopped))))


def _tracked_for(run: Run) -> Select[str]:
    on_its_tracks = TrackedCase.track.in_([run.track, MAIN_TRACK])
    return select(TrackedCase.case_id).where(TrackedCase.backend == run.backend, on_its_tracks)


def find_vanished(session: Session, run: Run) -> list[Finding]:
    """The cases that the suite's previous run with the same filters executed, and that this one does not hold."""
    if run.suite is None or run.state is not RunState.DONE:
        return []
    dates = _runs_of_suite(session, run)
    ids = list(dates)
    position = ids.index(run.id)
    if run.import_format and run.id != ids[-1]:  # a back-fill: what of it does the newest run lack?
        previous, current = run.id, ids[-1]
    elif position:
        previous, current = ids[position - 1], run.id
    else:
        return []
    return _missing(session, run, previous, current, Absence(ids[ids.index(previous) + 1], dates[current]))


def successor_in_suite(session: Session, run: Run) -> int | None:
    return dict(pairwise(_runs_of_suite(session, run))).get(run.id) if run.suite else None


def still_vanished_since(session: Session, run: Run) -> list[Finding]:
    """The cases that an earlier run of a suite was the first to lack, and that have not run since."""
    dates = _runs_of_suite(session, run) if run.suite else {}
    previous = {later: earlier for earlier, later in pairwise(dates)}.get(run.id)
    found = _missing(session, run, previous, run.id, Absence(run.id, dates[run.id])) if previous else []
    return [finding for finding in found if finding.point.run_id == previous or finding.point.at < dates[run.id]]


def _missing(session: Session, run: Run, previous: int, current: int, absence: Absence) -> list[Finding]:
    held = select(Series.id, Series.case_id).join(ResultRow, ResultRow.series_id == Series.id)
    present = {case_id for _, case_id in session.execute(held.where(ResultRow.run_id == current))}
    ran_before = held.where(ResultRow.run_id == previous, ResultRow.outcome.not_in(NOT_RUN), Series.variant == "")
    # A case that came with the suite only because it was tracked may leave it again.
    present |= set(session.scalars(_tracked_for(run)))
    used = revision_used(session, run.suite, session.get_one(Run, current).suite_revision)
    listed = set(used.case_ids) if used else None  # a case that the revision leaves out was removed on purpose
    gone = {
        series_id
        for series_id, case_id in session.execute(ran_before)
        if case_id not in present and (listed is None or case_id in listed)
    }
    return [
        Finding(Symptom.VANISHED, subject, subject.points[-1], [Onset(subject.points[-1], None)], absence=absence)
        for subject in subjects_by_id(session, gone, run)
        if not any(subject.ongoing(Symptom.VANISHED)) and (current == run.id or subject.points[-1].run_id == run.id)
    ]


def removed_by_revision(session: Session, run: Run) -> set[int]:
    """The series that ran with earlier revisions of the run's suite, and that nothing is going to run again."""
    used = revision_used(session, run.suite, run.suite_revision)
    if not (used and used.current and run.state is RunState.DONE):
        return set()
    earlier = list(takewhile(lambda key: key != run.id, _runs_of_suite(session, run)))
    if not earlier or session.get_one(Run, earlier[-1]).suite_revision == used.revision:
        return set()
    held = select(Series.id, Series.case_id).join(ResultRow, ResultRow.series_id == Series.id)
    kept = {*used.case_ids, *session.scalars(_tracked_for(run))}
    removed = {
        key for key, case_id in session.execute(held.where(ResultRow.run_id == earlier[-1])) if case_id not in kept
    }
    # Another suite or schedule that has run the case may do so again, so its alerts must stand.
    elsewhere = (Run.suite.not_in([run.suite, used.name])) | (Run.suite.is_(None) & Run.schedule_id.is_not(None))
    shared = select(ResultRow.series_id).join(Run).where(elsewhere).distinct()
    return removed.difference(
        *(session.scalars(shared.where(ResultRow.series_id.in_(ids))) for ids in batches(removed))
    )


def redate_vanished(session: Session, run: Run) -> None:
    """An old file may be the last that held a vanished case, or the first that lacked it."""
    if run.suite is None or run.import_format is None:
        return
    successor = dict(pairwise(_runs_of_suite(session, run)))
    query = select(Alert, ResultRow.id, ResultRow.run_id).join_from(Alert, AlertMember).join(AlertMember.last_good)
    query = query.where(AlertMember.symptom == Symptom.VANISHED, AlertMember.recovered_at.is_(None))
    for alert, result_id, run_id in session.execute(query.order_by(ResultRow.measured_at, ResultRow.id)).all():
        if run.id in (run_id, successor.get(run_id)) and run_id in successor:
            alert.last_good_id, alert.run_id = result_id, successor[run_id]


def _runs_of_suite(session: Session, run: Run) -> dict[int, datetime]:
    """The finished runs with this one's suite and filters, oldest first. An import is as old as its last result."""
    same_suite = (Run.suite == run.suite, Run.backend == run.backend, Run.track == run.track)
    this = aliased(Run)
    # As text, since PostgreSQL cannot compare JSON.
    same_filters = (
        cast(Run.ops, Text).is_not_distinct_from(cast(this.ops, Text)),
        cast(Run.dtypes, Text).is_not_distinct_from(cast(this.dtypes, Text)),
    )
    last = select(ResultRow.measured_at).where(ResultRow.run_id == Run.id).order_by(ResultRow.position.desc()).limit(1)
    date = case((Run.import_format.is_(None), Run.created_at), else_=last.scalar_subquery()).label("date")
    query = select(Run.id, date).join(this, this.id == run.id)
    query = query.where(*same_suite, *same_filters, Run.state == RunState.DONE)
    return dict(session.execute(query.order_by(date, Run.id)).all())
