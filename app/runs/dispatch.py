"""Which worker may take which job, and waking those that have one waiting."""

from sqlalchemy import and_, or_, select

from app import fleet
from app.db.tables import Job, Offer, Run, RunState, WorkerRow
from app.service import Service

# Joins a queued job to its run and to every offer that can serve it.
OFFER_FITS_JOB = and_(
    Job.state == RunState.QUEUED,
    Job.run_id == Run.id,
    Offer.backend == Run.backend,
    or_(Job.device.is_(None), Job.device == Offer.device),
    or_(Job.for_worker.is_(None), Job.for_worker == Offer.worker_name),
)


def wake_idle_workers(service: Service) -> None:
    """A busy worker needs no message: it looks for another job when it ends one."""
    has_work = select(Job.id).where(OFFER_FITS_JOB, Offer.worker_name == WorkerRow.name).exists()
    is_busy = select(Job.id).where(Job.state == RunState.RUNNING, Job.worker_name == WorkerRow.name).exists()
    with service.database.read() as session:
        names = session.scalars(select(WorkerRow.name).where(fleet.is_alive(session), has_work, ~is_busy)).all()
    for name in names:
        service.broker.wake(name)
