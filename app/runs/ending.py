"""The end of a run, which is when its results are judged for alerts."""

import logging
from bisect import bisect_right

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.alerts import absences
from app.alerts.loading import Judged, judge
from app.alerts.missed_runs import file_empty_runs, judge_scheduled_run
from app.alerts.outbox import announce_fixes, announce_removals
from app.alerts.rejudge import lock_alerts, refile, rejudge, with_reordered_stacks
from app.runs.remeasure import queue_remeasurements
from app.storage.db.statements import database_now
from app.storage.db.tables import ArchivedTrack, ResultRow, Run, RunState
from app.storage.results.days import summarise_run, summarise_series
from app.storage.results.future_dates import move_back, series_in_the_future
from app.storage.results.history import Changes, date_runs, earliest, first_dates
from app.storage.results.sightings import backdate_environments

RESULTS_IN_A_PART = 10_000

log = logging.getLogger(__name__)


def end_run(session: Session, run: Run) -> None:
    """End a run that has no unfinished job, or queue re-measurements, whose end calls this again.

    One transaction ends the run and writes its alerts and their messages, so that happens exactly once.
    """
    run.waiting_for = run.waiting_reason = None
    _prepare(session, run)
    changes = _changes_of(session, run)
    judged: dict[int, Judged] = {}
    if run.suspects is None and not run.import_format:
        for batch in judge(session, changes, ending=run.id):
            judged |= batch
        if suspects := queue_remeasurements(session, run, judged.values()):
            run.suspects = suspects
            return
    _finish(session, run, changes, judged)


def end_early(session: Session, run: Run) -> None:
    """End a run that was cancelled. What it has stored is judged, and nothing is measured again."""
    run.waiting_for = run.waiting_reason = None
    _prepare(session, run)
    _finish(session, run, _changes_of(session, run), {}, RunState.CANCELLED)


def begin_judging(session: Session, run: Run, series_ids: list[int]) -> None:
    """Judge and end an import that has just been stored. A large one leaves its sorted series for `judge_part`."""
    lock_alerts(session)
    reordered = with_reordered_stacks(session, backdate_environments(session, run))
    if run.cases_total <= RESULTS_IN_A_PART:
        _prepare(session, run)
        _finish(session, run, earliest(_changes_of(session, run), reordered), {})
    else:
        _prepare(session, run)
        own = set(series_ids)
        rejudge(session, {key: since for key, since in reordered.items() if key not in own})
        run.suspects = series_ids


def judge_part(session: Session, run: Run) -> None:
    """Judge the next series of a large import that this transaction has locked. Once none is left, end it."""
    lock_alerts(session)
    if not (waiting := run.suspects):
        run.suspects = None
        variants = _changes_of(session, run).items() - first_dates(session, ResultRow.run_id == run.id).items()
        _finish(session, run, dict(variants), {})
        refile(session, run.track, database_now(session))  # the parts announced nothing, so write the messages now
        return
    ahead = select(ResultRow.series_id).where(ResultRow.run_id == run.id, ResultRow.series_id >= waiting[0])
    last = session.scalar(ahead.order_by(ResultRow.series_id).offset(RESULTS_IN_A_PART - 1).limit(1)) or waiting[-1]
    part = first_dates(session, ResultRow.run_id == run.id, ResultRow.series_id.between(waiting[0], last))
    rejudge(session, part, announce=False)
    run.suspects = waiting[bisect_right(waiting, last) :]


def join_suite(session: Session, run: Run, suite: str, revision: int | None) -> None:
    """Set the suite of an import that was first sent without one. The run must be locked."""
    lock_alerts(session)
    followers = absences.successors(session, run)
    run.suite, run.suite_revision = suite, revision
    rejudge(session, absences.refresh_missing_cases(session, [run, *followers, *absences.successors(session, run)]))
    announce_removals(session, run)


def correct_future_dates(session: Session, ending: Run | None = None) -> None:
    """Backdate future results, in the series of the `ending` run or in all. Call this before locking the alerts."""
    if moved := move_back(session, series_in_the_future(session, ending), ending):
        lock_alerts(session)
        rejudge(session, moved)
        summarise_series(session, moved)


def _prepare(session: Session, run: Run) -> None:
    correct_future_dates(session, run)
    lock_alerts(session)
    date_runs(session, Run.id == run.id)
    session.execute(delete(ArchivedTrack).filter_by(track=run.track))


def _changes_of(session: Session, run: Run) -> Changes:
    return absences.with_variants(session, first_dates(session, ResultRow.run_id == run.id))


def _finish(
    session: Session, run: Run, changes: Changes, judged: dict[int, Judged], state: RunState | None = None
) -> None:
    run.state = state or (RunState.FAILED if run.reason else RunState.DONE)
    run.ended_at = database_now(session)
    missing = absences.refresh_missing_cases(session, [run, *absences.successors(session, run)])
    absent = earliest(missing, absences.release_untracked(session, run))
    rejudge(session, earliest(changes, absent), judged={key: each for key, each in judged.items() if key not in absent})
    file_empty_runs(session, run.track, run.measured_at or run.created_at)
    judge_scheduled_run(session, run)
    announce_fixes(session, run)
    announce_removals(session, run)
    if notes := absences.plan_notes(session, run):
        run.notes = list(dict.fromkeys([*run.notes, *notes]))  # a continued run ends twice
    summarise_run(session, run)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in run.outcome_counts.items())
    log.info("Run %d %s: %s", run.id, run.state, run.reason or counts)
