"""Which live workers fit a run, and what to tell its owner when none does."""

from dataclasses import dataclass, replace
from typing import Self

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, contains_eager

from app.rules.names import DEFAULT_ENVIRONMENT
from app.runs.queries import lock_run
from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.tables import Job, Offer, Run, RunState, WaitingFor, WorkerRow


@dataclass(frozen=True)
class Candidates:
    """Live workers' offers of one backend in one environment."""

    backend: str
    environment: str
    host: str | None
    in_service: list[Offer]
    drained: list[Offer]

    @classmethod
    def find(cls, session: Session, backend: str, environment: str, host: str | None = None) -> Self:
        query = select(Offer, fleet.is_drained()).join(Offer.worker).options(contains_eager(Offer.worker))
        query = query.where(Offer.backend == backend, Offer.environment == environment, fleet.is_alive(session))
        rows = session.execute((query.where(WorkerRow.host == host) if host else query).order_by(WorkerRow.name)).all()
        in_service, drained = [o for o, drained in rows if not drained], [o for o, drained in rows if drained]
        return cls(backend, environment, host, in_service, drained)

    @classmethod
    def of(cls, session: Session, run: Run) -> Self:
        assert run.backend is not None
        return cls.find(session, run.backend, run.environment, run.host)

    @property
    def devices(self) -> list[str]:
        """The device models to run on. Drained ones are left out, unless there are no others."""
        return _models(self.in_service) or _models(self.drained)

    @property
    def ready(self) -> list[Offer]:
        """The offers that could run a case as soon as their worker's current job ends."""
        return [o for o in self.in_service if not o.missing and not (o.on_gpu and o.worker.gpu_taken)]

    @property
    def working(self) -> list[WorkerRow]:
        """The workers that have the backend's library, whether or not their GPU is free."""
        return [offer.worker for offer in self.in_service if not offer.missing]

    def on(self, device: str | None) -> Self:
        if device is None:
            return self
        in_service, drained = ([o for o in offers if o.device == device] for offers in (self.in_service, self.drained))
        return replace(self, in_service=in_service, drained=drained)

    def mismatch(self, device: str | None) -> str | None:
        """Explain why no worker at all matches a job for this device model, or return None if one does."""
        fitting = self.on(device)
        if fitting.in_service:
            return None
        if fitting.drained:
            return f"No worker matches: every worker that has {self._wanted(device)} is drained."
        others = f" The live ones have it on {', '.join(self.devices)}." if self.devices else ""
        return f"No worker matches: no live worker has {self._wanted(device)}.{others}"

    def obstacle(self, device: str | None) -> str | None:
        """Explain why a job for this device model cannot be executed now, or return None if it can."""
        fitting, wanted = self.on(device), self._wanted(device)
        if fitting.ready:
            return None
        if not fitting.in_service:
            return self.mismatch(device)
        if working := fitting.working:
            return f"Every GPU that has {wanted} is in use. On {working[0].name}, {working[0].gpu_taken}."
        offer = fitting.in_service[0]
        return f"No worker matches: none can run {wanted}, so it will be skipped. {offer.worker_name}: {offer.missing}"

    def _wanted(self, device: str | None) -> str:
        words = [self.backend]
        words += [f"on {device}"] if device else []
        words += [f"at the host {self.host}"] if self.host else []
        words += [f"in the environment {self.environment}"] if self.environment != DEFAULT_ENVIRONMENT else []
        return " ".join(words)


def explain_wait(session: Session, run: Run) -> None:
    """Update the `waiting_reason` of a run that this transaction has created or locked."""
    run.waiting_for, run.waiting_reason = _wait_of(session, run)


def explain_waits(service: Service) -> None:
    """Update the `waiting_reason` of every queued run, which goes stale as workers come and go."""
    with service.database.read() as session:
        runs = session.scalars(select(Run).where(Run.id.in_(_queued().with_only_columns(Job.run_id)))).all()
        stale = [run.id for run in runs if (run.waiting_for, run.waiting_reason) != _wait_of(session, run)]
    for run_id in stale:
        with service.database.write() as session:
            explain_wait(session, lock_run(session, run_id))


def _wait_of(session: Session, run: Run) -> tuple[WaitingFor | None, str | None]:
    candidates = Candidates.of(session, run)
    devices = session.scalars(_queued().where(Job.run_id == run.id).distinct().order_by(Job.device))
    if not (reasons := {device: reason for device in devices if (reason := candidates.obstacle(device))}):
        return None, None
    has_workers = all(candidates.on(device).working for device in reasons)
    return WaitingFor.GPU if has_workers else WaitingFor.WORKER, " ".join(reasons.values())


def _queued() -> Select[str | None]:
    return select(Job.device).where(Job.state == RunState.QUEUED, Job.for_worker.is_(None))


def _models(offers: list[Offer]) -> list[str]:
    return sorted({offer.device for offer in offers if offer.device})
