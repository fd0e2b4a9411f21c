"""A job's life: claimed under a lease, advanced case by case, then ended or queued again.

Each function is one transaction. It locks or shares the run before it locks the job, and touches the job only if
the attempt is still the current one, so a worker that wakes from a long freeze can write nothing.
"""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, and_, func, or_, select, update
from sqlalchemy.orm import Session

from app.errors import NotFound
from app.rules.names import storable, tidy_name
from app.runs.dispatch import jobs_for, wake_idle_workers
from app.runs.ending import end_run
from app.runs.matching import explain_wait, explain_waits
from app.runs.placement import settle_devices
from app.runs.queries import lock_run, share_run
from app.runs.remeasure import store_remeasurements
from app.runs.tracked import keep_unshrunk_bug
from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.statements import database_now
from app.storage.db.tables import CaseRow, Job, Priority, Run, RunState, WorkerRow
from app.storage.results.cases import load_cases
from app.storage.results.ingest import Entry, ingest
from app.storage.results.models import calls_in
from opsuite.results import Result

MAX_LOSSES = 3

UNFINISHED = Job.state.in_([RunState.QUEUED, RunState.RUNNING])

log = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The job has ended, was deleted, or has gone to another attempt."""


@dataclass(frozen=True)
class Lease:
    run_id: int
    job_id: int
    attempt: int


@dataclass(frozen=True)
class SearchOrder:
    op: str
    seed: int
    tries: int
    tries_done: int


@dataclass(frozen=True)
class Assignment:
    lease: Lease
    backend: str
    environment: str
    device: str | None
    all_plans: bool
    remeasures: bool
    cases: list[CaseRow]  # only the cases that have no result yet
    search: SearchOrder | None = None  # instead of cases
    cuda_graph: bool = False
    calls: Mapping[str, int] = field(default_factory=dict)  # by case id
    untimed: frozenset[str] = frozenset()  # the ids of the cases that are only to be checked
    baseline: str | None = None


def claim(service: Service, worker_name: str, *, gpu_free: bool = True) -> Assignment | None:
    """Lease the most urgent job that this worker may take."""
    while True:
        with service.database.write() as session:
            waiting = jobs_for(session, worker_name, gpu_free).limit(1)
            run_id = session.scalar(waiting.with_only_columns(Job.run_id))
            if run_id is None:
                return None
            try:
                run = lock_run(session, run_id)
            except NotFound:  # it was deleted just now
                continue
            # Query again under the lock, so that workers that were woken together each get a different job.
            job = session.scalar(waiting.where(Job.run_id == run_id))
            if job is None or (job.device is None and settle_devices(session, run)):
                continue
            return _start(service, session, run, job, worker_name)


def _start(service: Service, session: Session, run: Run, job: Job, worker_name: str) -> Assignment:
    assert run.backend is not None
    run.state = job.state = RunState.RUNNING
    job.attempt += 1
    job.worker_name, job.shrinking = worker_name, None
    job.leased_until = _lease_end(service, session)
    if run.waiting_reason:
        explain_wait(session, run)
    lease, cases = Lease(run.id, job.id, job.attempt), load_cases(session, job.case_ids[job.cases_done :])
    search = None
    if job.explores and run.explore:
        search = SearchOrder(job.explores, run.explore["seed"], run.explore["tries"], job.cases_done)
    return Assignment(
        lease,
        run.backend,
        run.environment,
        job.device,
        job.all_plans,
        job.remeasures,
        cases,
        search,
        run.cuda_graph,
        calls_in(session, run.id),
        frozenset(run.untimed or ()),
        run.baseline,
    )


def renew(service: Service, lease: Lease) -> None:
    """Extend the lease, unless the job's row is locked. The transaction that holds that lock renews it as it ends."""
    with service.database.write() as session:
        free = select(Job.id).where(_is_current(lease, RunState.RUNNING)).with_for_update(skip_locked=True)
        session.execute(update(Job).where(Job.id.in_(free)).values(leased_until=_lease_end(service, session)))


def is_held(service: Service, lease: Lease) -> bool:
    with service.database.read() as session:
        return session.scalar(select(Job.id).where(_is_current(lease, RunState.RUNNING))) is not None


def record_case(service: Service, lease: Lease, case: CaseRow, results: Sequence[Result]) -> None:
    """Store every variant's result for the job's next case."""
    with storing(service, lease) as (session, run, job):
        index, job.cases_done, job.losses = job.cases_done, job.cases_done + 1, 0
        if job.worker_name and index == 0:
            fleet.update_environment(session, job.worker_name, run.environment, results[0].backend, results[0].env)
        stamped = [as_stored(session, result, run) for result in results]
        if job.remeasures:
            store_remeasurements(session, run, case, stamped, service.known_issues)
        else:
            entries = [Entry(case, job.positions[index], result) for result in stamped]
            ingest(session, run, entries, service.known_issues)


def as_stored(session: Session, result: Result, run: Run) -> Result:
    """Give a worker's result its run's facts and the database's time, and normalise its names as an import does."""
    result = replace(result, measured_at=database_now(session).isoformat())
    variant = result.variant and tidy_name(result.variant)
    return replace(result, env=result.env | run.facts, device=tidy_name(result.device), variant=variant)


@contextmanager
def storing(service: Service, lease: Lease) -> Iterator[tuple[Session, Run, Job]]:
    """Open a transaction that can run alongside the run's other workers. To change the run's row, lock it last."""
    with service.database.write() as session:
        run, job = _leased_run(session, lease, share_run), _lock_job(session, lease, RunState.RUNNING)
        began = time.monotonic()
        yield session, run, job
        if time.monotonic() - began > service.settings.pulse_seconds:  # `renew` skipped the locked job meanwhile
            job.leased_until = _lease_end(service, session)


def finish(service: Service, lease: Lease) -> None:
    with _holding(service, lease) as (session, run, job):
        _end(service, session, run, job)


def fail(service: Service, lease: Lease, reason: str) -> None:
    with _holding(service, lease) as (session, run, job):
        _end(service, session, run, job, failure=reason)


def hand_back(service: Service, worker_name: str) -> None:
    """Requeue the job of a worker that was told to stop, or had to leave its GPU. This does not count as a loss."""
    _take_back(service, Job.worker_name == worker_name, loss=None)


def recover_from(service: Service, worker_name: str) -> None:
    """Queue the job of a worker that is known to have died, without waiting for its lease to end."""
    _take_back(service, Job.worker_name == worker_name, loss="died")


def recall_from_drained(service: Service) -> None:
    _take_back(service, Job.worker_name.in_(select(WorkerRow.name).where(fleet.is_drained())), loss=None)


def recover_expired(service: Service) -> None:
    with service.database.read() as session:
        now = database_now(session)
    _take_back(service, Job.leased_until < now, loss="stopped answering")


def abandon_remeasurements(service: Service) -> None:
    """End the re-measurements whose worker is gone or whose time is up. The run is judged on the evidence so far."""
    with service.database.read() as session:
        live = select(WorkerRow.name).where(fleet.is_alive(session), ~fleet.is_drained())
        hopeless = or_(Job.deadline < database_now(session), Job.for_worker.not_in(live))
    _give_up(service, and_(Job.priority == Priority.REMEASUREMENT, hopeless), "Its worker did not start it in time.")


def fail_runs_on(service: Service, backend: str, reason: str) -> None:
    """End the unfinished runs of a backend that is going away."""
    _give_up(service, Job.run_id.in_(select(Run.id).where(Run.backend == backend)), reason)


def _give_up(service: Service, chosen: ColumnElement[bool], reason: str) -> None:
    with service.database.read() as session:
        found = session.execute(select(Job.run_id, Job.id, Job.attempt, Job.state).where(UNFINISHED, chosen)).all()
    for run_id, job_id, attempt, state in found:
        with suppress(LeaseLost), service.database.write() as session:
            _end(service, session, *_lock(session, Lease(run_id, job_id, attempt), state), failure=reason)


def _take_back(service: Service, chosen: ColumnElement[bool], loss: str | None) -> None:
    with service.database.read() as session:
        query = select(Job.run_id, Job.id, Job.attempt).where(Job.state == RunState.RUNNING, chosen)
        leases = [Lease(*row) for row in session.execute(query)]
    for lease in leases:
        with suppress(LeaseLost), _holding(service, lease, chosen) as (session, run, job):
            if loss:
                job.losses += 1
                log.warning("Worker %s %s during run %d", job.worker_name, loss, run.id)
            if job.losses < MAX_LOSSES:
                job.state, job.worker_name, job.leased_until = RunState.QUEUED, None, None
            else:
                _end(service, session, run, job, failure=_explain_losses(session, job, loss))


def _explain_losses(session: Session, job: Job, loss: str | None) -> str:
    next_case = load_cases(session, job.case_ids[job.cases_done :][:1])
    place = f" at {next_case[0].label}" if next_case else f" exploring {job.explores}" if job.explores else ""
    return f"A job lost its worker {job.losses} times in a row{place}. The last, {job.worker_name}, {loss}."


def _end(service: Service, session: Session, run: Run, job: Job, failure: str | None = None) -> None:
    job.state = RunState.FAILED if failure else RunState.DONE
    job.leased_until = None
    if failure and job.explores:
        keep_unshrunk_bug(session, run, job, service.known_issues)
    if failure and not run.reason and not job.remeasures:
        run.reason = storable(failure)
    if not session.scalar(select(func.count()).where(Job.run_id == run.id, UNFINISHED)):
        end_run(session, run)


@contextmanager
def _holding(service: Service, lease: Lease, *also: ColumnElement[bool]) -> Iterator[tuple[Session, Run, Job]]:
    with service.database.write() as session:
        yield session, *_lock(session, lease, RunState.RUNNING, *also)


def _lock(session: Session, lease: Lease, state: RunState, *also: ColumnElement[bool]) -> tuple[Run, Job]:
    return _leased_run(session, lease, lock_run), _lock_job(session, lease, state, *also)


def _leased_run(session: Session, lease: Lease, lock: Callable[[Session, int], Run]) -> Run:
    try:
        return lock(session, lease.run_id)
    except NotFound:
        raise LeaseLost from None


def _lock_job(session: Session, lease: Lease, state: RunState, *also: ColumnElement[bool]) -> Job:
    job = session.scalar(select(Job).where(_is_current(lease, state), *also).with_for_update())
    if job is None:
        raise LeaseLost
    return job


def _is_current(lease: Lease, state: RunState) -> ColumnElement[bool]:
    return and_(Job.id == lease.job_id, Job.attempt == lease.attempt, Job.state == state)


def _lease_end(service: Service, session: Session) -> datetime:
    return database_now(session) + timedelta(seconds=service.settings.lease_seconds)


def sweep(service: Service) -> None:
    """Requeue or end the jobs whose workers are gone, and wake workers for what is queued. The server repeats this."""
    recover_expired(service)
    recall_from_drained(service)
    abandon_remeasurements(service)
    wake_idle_workers(service)
    explain_waits(service)
