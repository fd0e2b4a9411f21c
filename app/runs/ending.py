"""The end of a run, which is when its results are judged for alerts."""

import logging
from bisect import bisect_right

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.alerts.detect import conclude, examine, file_part
from app.alerts.findings import Finding
from app.alerts.future_dates import move_back, series_in_the_future
from app.alerts.lifecycle import lock_alerts
from app.alerts.revision import backdate_environments
from app.db.statements import database_now
from app.db.tables import ArchivedTrack, ResultRow, Run, RunState
from app.results.days import summarise_run
from app.runs.remeasure import queue_remeasurements

RESULTS_IN_A_PART = 10_000

log = logging.getLogger(__name__)


def end_run(session: Session, run: Run) -> None:
    """End a run that has no unfinished job, unless its results call for re-measurements: then those end it.

    One transaction ends the run and writes its alerts and their messages, so that happens exactly once.
    """
    run.waiting_reason = None
    _prepare(session, run)
    findings = examine(session, run, only=run.suspects)
    if run.suspects is None and queue_remeasurements(session, run, findings):
        run.suspects = [finding.subject.id for finding in findings]
        return
    _finish(session, run, findings)


def end_early(session: Session, run: Run) -> None:
    """End a run that was cancelled. What it has stored is judged, and nothing is measured again."""
    run.waiting_reason = None
    _prepare(session, run)
    _finish(session, run, examine(session, run, only=run.suspects), RunState.CANCELLED)


def begin_judging(session: Session, run: Run, series_ids: list[int]) -> None:
    """End an import that has just been stored or, if it is large, leave its sorted series for `judge_part`."""
    backdate_environments(session, run)
    if run.cases_total <= RESULTS_IN_A_PART:
        end_run(session, run)
    else:
        _prepare(session, run)
        run.suspects = series_ids


def judge_part(session: Session, run: Run) -> None:
    """Judge the next series of a large import that this transaction has locked. Once none is left, end it."""
    if not (waiting := run.suspects):
        run.suspects = None
        _finish(session, run, [])
        return
    ahead = select(ResultRow.series_id).where(ResultRow.run_id == run.id, ResultRow.series_id >= waiting[0])
    last = session.scalar(ahead.order_by(ResultRow.series_id).offset(RESULTS_IN_A_PART - 1).limit(1)) or waiting[-1]
    file_part(session, examine(session, run, part=range(waiting[0], last + 1)))
    run.suspects = waiting[bisect_right(waiting, last) :]


def _prepare(session: Session, run: Run) -> None:
    move_back(session, series_in_the_future(session, run), run)
    lock_alerts(session)
    session.execute(delete(ArchivedTrack).filter_by(track=run.track))  # or its alerts would be closed as they open


def _finish(session: Session, run: Run, findings: list[Finding], state: RunState | None = None) -> None:
    run.state = state or (RunState.FAILED if run.reason else RunState.DONE)
    run.ended_at = database_now(session)
    conclude(session, run, findings)
    summarise_run(session, run)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in run.outcome_counts.items())
    log.info("Run %d %s: %s", run.id, run.state, run.reason or counts)
