"""Which worker may take which job, and waking those that have one waiting."""

from datetime import datetime

from sqlalchemy import ColumnElement, Select, and_, case, or_, select, true, tuple_
from sqlalchemy.orm import Session, aliased

from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.statements import database_now
from app.storage.db.tables import Job, Offer, Run, RunState, WorkerRow


def jobs_for(session: Session, worker_name: str, gpu_free: bool) -> Select[Job]:
    """Select the jobs that a worker may take: by priority, then those not homed on another worker, then the oldest."""
    usable = true() if gpu_free else ~Offer.on_gpu
    query = select(Job).where(_may_take(database_now(session)), WorkerRow.name == worker_name, usable)
    return query.order_by(Job.priority, case((Job.home != worker_name, 1), else_=0), Job.id)


def wake_idle_workers(service: Service) -> None:
    """Wake the idle workers that have a job waiting. A busy worker looks for its next job by itself."""
    with service.database.read() as session:
        now = database_now(session)
        has_work = select(Job.id).where(_may_take(now), _device_is_free(Offer, WorkerRow)).correlate(WorkerRow).exists()
        idle = select(WorkerRow.name).where(WorkerRow.alive_until > now, ~_is_working(WorkerRow))
        names = session.scalars(idle.where(has_work)).all()
    for name in names:
        service.broker.wake(name)


def _may_take(now: datetime) -> ColumnElement[bool]:
    """Return the condition that joins a queued job to its run, and to every offer and worker that may take it."""
    # A worker that lost its driver would race through everyone's jobs, skipping every case. So while a working peer
    # exists, it takes only its own.
    up_for_grabs = and_(~_is_kept_at_home(now), or_(Offer.missing.is_(None), ~_has_sound_worker(now)))
    return and_(
        Job.state == RunState.QUEUED,
        Job.run_id == Run.id,
        _fits(Offer, WorkerRow),
        or_(Job.for_worker.is_not(None), Job.home == WorkerRow.name, up_for_grabs),
    )


def _fits(offer: type[Offer], worker: type[WorkerRow]) -> ColumnElement[bool]:
    at_right_host = or_(Run.host.is_(None), Run.host == worker.host)
    return and_(
        offer.worker_name == worker.name,
        offer.backend == Run.backend,
        offer.environment == Run.environment,
        or_(Job.device.is_(None), Job.device == offer.device),
        or_(Job.for_worker == worker.name, and_(Job.for_worker.is_(None), at_right_host)),
        ~fleet.is_drained(worker),
    )


def _is_kept_at_home(now: datetime) -> ColumnElement[bool]:
    """Whether the job is reserved for its home worker, because that worker is idle or has this job next."""
    offer, home, other = aliased(Offer), aliased(WorkerRow), aliased(Job)
    ahead = select(other.id).where(other.state == RunState.QUEUED, other.home == Job.home)
    ahead = ahead.where(tuple_(other.priority, other.id) < tuple_(Job.priority, Job.id)).correlate_except(other)
    available = (home.name == Job.home, home.alive_until > now, _fits(offer, home), _device_is_free(offer, home))
    soon = or_(~_is_working(home), ~ahead.exists())
    return select(home.name).where(*available, soon).correlate(Job, Run).exists()


def _has_sound_worker(now: datetime) -> ColumnElement[bool]:
    offer, peer = aliased(Offer), aliased(WorkerRow)
    sound = select(peer.name).where(_fits(offer, peer), offer.missing.is_(None), peer.alive_until > now)
    return sound.correlate(Job, Run).exists()


def _device_is_free(offer: type[Offer], worker: type[WorkerRow]) -> ColumnElement[bool]:
    return or_(~offer.on_gpu, worker.gpu_taken.is_(None))


def _is_working(worker: type[WorkerRow]) -> ColumnElement[bool]:
    job = aliased(Job)
    held = select(job.id).where(job.state == RunState.RUNNING, job.worker_name == worker.name)
    return held.correlate_except(job).exists()
