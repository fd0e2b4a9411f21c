"""Cancelling a run, and continuing one that ended early."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.runs.dispatch import wake_idle_workers
from app.runs.ending import end_early
from app.runs.jobs import UNFINISHED
from app.runs.limits import check_queue_room
from app.runs.matching import explain_wait
from app.runs.queries import lock_run
from app.runs.tracked import keep_unshrunk_bug
from app.runtime.service import Service
from app.storage.db.statements import database_now
from app.storage.db.tables import Job, Priority, Run, RunState
from opsuite.errors import InputError


def cancel_run(service: Service, run_id: int) -> Run:
    """Cancel a run and judge what it has stored. Its workers abandon their current case and store nothing more."""
    with service.database.write() as session:
        run = lock_run(session, run_id)
        if run.state is RunState.CANCELLED:
            return run
        if run.state.ended:
            raise InputError("run_id", f"run {run_id} has ended already, as {run.state}")
        if run.import_format:
            raise InputError("run_id", f"run {run_id} is an import and cannot be cancelled; delete it instead")
        for job in session.scalars(select(Job).where(Job.run_id == run_id, UNFINISHED, Job.bug.is_not(None))).all():
            keep_unshrunk_bug(session, run, job, service.known_issues)
        unfinished = update(Job).where(Job.run_id == run_id, UNFINISHED)
        session.execute(unfinished.values(state=RunState.CANCELLED, leased_until=None))
        end_early(session, run)
    return run


def continue_run(service: Service, run_id: int) -> Run:
    """Queue again what a cancelled or failed run left undone. A run that is going on already stays as it is."""
    with service.database.write() as session:
        check_queue_room(session)
        run = lock_run(session, run_id)
        if not run.state.ended:
            return run
        if not (left := _jobs_left(session, run)):
            raise InputError("run_id", f"run {run_id} left nothing undone")
        for job in left:
            job.state, job.priority, job.worker_name, job.losses = RunState.QUEUED, Priority.INTERACTIVE, None, 0
        run.state, run.reason, run.suspects = RunState.QUEUED, None, None
        run.ended_at, run.continued_at = None, database_now(session)
        # So that it never counts as late, and does not block the schedule's next run.
        run.by_hand = run.schedule_id is not None
        session.flush()
        explain_wait(session, run)
    wake_idle_workers(service)
    return run


def _jobs_left(session: Session, run: Run) -> list[Job]:
    """Return the run's jobs that have work left, except those whose cases were moved to newer jobs."""
    query = select(Job).where(Job.run_id == run.id, Job.priority != Priority.REMEASUREMENT)
    left, taken_over = [], set[tuple[str | None, str]]()
    for job in session.scalars(query.order_by(Job.id.desc())):
        if run.explore:
            is_left = job.cases_done < run.explore["tries"]
        else:
            is_left = any((job.device, key) not in taken_over for key in job.case_ids[job.cases_done :])
        left += [job] if is_left else []
        taken_over.update((job.device, key) for key in job.case_ids)
    return left
