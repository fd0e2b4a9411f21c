"""Ending a run early, at someone's wish."""

import logging

from sqlalchemy import update

from app.alerts.detect import conclude, examine
from app.db.statements import database_now
from app.db.tables import Job, Run, RunState
from app.results.days import summarise_run
from app.runs.jobs import UNFINISHED
from app.runs.queries import lock_run
from app.service import Service
from opsuite.errors import InputError

log = logging.getLogger(__name__)


def cancel_run(service: Service, run_id: int) -> Run:
    """Its workers can store nothing more, and leave the case in progress. What it has stored is judged."""
    with service.database.write() as session:
        run = lock_run(session, run_id)
        if run.state is RunState.CANCELLED:
            return run
        if run.state.ended:
            raise InputError("run_id", f"run {run_id} has ended already, as {run.state}")
        if run.import_format:
            raise InputError("run_id", f"run {run_id} is an import that is stored whole; delete it once it has ended")
        unfinished = update(Job).where(Job.run_id == run_id, UNFINISHED)
        session.execute(unfinished.values(state=RunState.CANCELLED, leased_until=None))
        run.state, run.ended_at, run.waiting_reason = RunState.CANCELLED, database_now(session), None
        conclude(session, run, examine(session, run, only=run.suspects))
        summarise_run(session, run)
    log.info("Run %d cancelled after %d of %d cases", run.id, run.cases_done, run.cases_total)
    return run
