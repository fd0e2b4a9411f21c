"""Ending a run early, at someone's wish."""

from sqlalchemy import update

from app.db.tables import Job, Run, RunState
from app.runs.ending import end_early
from app.runs.jobs import UNFINISHED
from app.runs.queries import lock_run
from app.service import Service
from opsuite.errors import InputError


def cancel_run(service: Service, run_id: int) -> Run:
    """Its workers can store nothing more, and leave the case in progress. What it has stored is judged."""
    with service.database.write() as session:
        run = lock_run(session, run_id)
        if run.state is RunState.CANCELLED:
            return run
        if run.state.ended:
            raise InputError("run_id", f"run {run_id} has ended already, as {run.state}")
        if run.import_format:
            raise InputError("run_id", f"run {run_id} is an import and cannot be cancelled; delete it instead")
        unfinished = update(Job).where(Job.run_id == run_id, UNFINISHED)
        session.execute(unfinished.values(state=RunState.CANCELLED, leased_until=None))
        end_early(session, run)
    return run
