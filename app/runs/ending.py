"""The end of a run, which is when its results are judged for alerts."""

import logging

from sqlalchemy.orm import Session

from app.alerts.detect import detect
from app.db.portable import database_now
from app.db.tables import Run, RunState

log = logging.getLogger(__name__)


def end_run(session: Session, run: Run) -> None:
    """One transaction ends the run and writes its alerts, so detection happens exactly once."""
    run.state = RunState.FAILED if run.reason else RunState.DONE
    run.ended_at = database_now(session)
    detect(session, run)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in run.outcome_counts.items())
    log.info("Run %d %s: %s", run.id, run.state, run.reason or counts)
