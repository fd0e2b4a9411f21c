"""The end of a run, which is when its results are judged for alerts."""

import logging

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.alerts.detect import conclude, examine
from app.alerts.future_dates import move_back, series_in_the_future
from app.db.statements import database_now
from app.db.tables import ArchivedTrack, Run, RunState
from app.results.days import summarise_run
from app.runs.remeasure import queue_remeasurements

log = logging.getLogger(__name__)


def end_run(session: Session, run: Run) -> None:
    """End a run that has no unfinished job, unless its results call for re-measurements: then those end it.

    One transaction ends the run and writes its alerts and their messages, so that happens exactly once.
    """
    run.waiting_reason = None
    move_back(session, series_in_the_future(session, run), run)
    findings = examine(session, run, only=run.suspects)
    if run.suspects is None and queue_remeasurements(session, run, findings):
        run.suspects = [finding.subject.id for finding in findings]
        return
    run.state = RunState.FAILED if run.reason else RunState.DONE
    run.ended_at = database_now(session)
    session.execute(delete(ArchivedTrack).filter_by(track=run.track))
    conclude(session, run, findings)
    summarise_run(session, run)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in run.outcome_counts.items())
    log.info("Run %d %s: %s", run.id, run.state, run.reason or counts)
