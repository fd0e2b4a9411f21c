"""What is to be done, and who does it."""

from datetime import datetime
from enum import IntEnum, StrEnum

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.db.tables.base import Base
from opsuite.results import Json


class RunState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"

    @property
    def ended(self) -> bool:
        return self not in (RunState.QUEUED, RunState.RUNNING)


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = (Index(None, "suite", "backend", "track", "id"), Index(None, "schedule_id", "ended_at"))

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[RunState]
    reason: Mapped[str | None]  # why it failed
    suite: Mapped[str | None]
    import_format: Mapped[str | None]
    backend: Mapped[str | None]  # None for an import that holds several
    track: Mapped[str]
    all_plans: Mapped[bool] = mapped_column(default=False)
    cases_total: Mapped[int]
    cases_done: Mapped[int] = mapped_column(default=0)
    # Ingest keeps these, so that a list of runs never counts results.
    status_counts: Mapped[dict[str, int]] = mapped_column(JSON, default=dict)
    outcome_counts: Mapped[dict[str, int]] = mapped_column(JSON, default=dict)
    notes: Mapped[list[str]] = mapped_column(JSON, default=list)  # worth knowing, but no alert
    schedule_id: Mapped[int | None] = mapped_column(ForeignKey("schedules.id", ondelete="SET NULL"))
    # The series whose verdict waits for re-measurements. None if it needed none, or has not come so far.
    suspects: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    created_at: Mapped[datetime]
    ended_at: Mapped[datetime | None]


class Priority(IntEnum):
    """A worker takes the lowest first."""

    REMEASUREMENT = 0
    INTERACTIVE = 1
    SCHEDULED = 2


class Job(Base):
    """A slice of a run's cases, for one device model."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "priority", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    state: Mapped[RunState]
    device: Mapped[str | None]  # None where no live worker had a device for the backend
    priority: Mapped[int]
    for_worker: Mapped[str | None]  # the only one that may take it
    deadline: Mapped[datetime | None]  # when its run stops waiting for a re-measurement
    all_plans: Mapped[bool]
    case_ids: Mapped[list[str]] = mapped_column(JSON)
    first_position: Mapped[int]  # of its first case in the run
    cases_done: Mapped[int] = mapped_column(default=0)  # moves with the results, so a new attempt repeats none
    attempt: Mapped[int] = mapped_column(default=0)
    losses: Mapped[int] = mapped_column(default=0)  # attempts lost since it last stored a result
    worker_name: Mapped[str | None]
    leased_until: Mapped[datetime | None]

    @property
    def remeasures(self) -> bool:
        return self.priority == Priority.REMEASUREMENT


class WorkerRow(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    plugin_ops: Mapped[list[Json]] = mapped_column(JSON)  # their schemas
    alive_until: Mapped[datetime]  # each heartbeat moves it on

    offers: Mapped[list["Offer"]] = relationship(cascade="all, delete-orphan", order_by="Offer.backend")


class Offer(Base):
    """A backend that a worker announced."""

    __tablename__ = "offers"

    worker_name: Mapped[str] = mapped_column(ForeignKey("workers.name"), primary_key=True)
    backend: Mapped[str] = mapped_column(primary_key=True)
    device: Mapped[str | None]  # the last one that it worked on: this outlives a lost driver
    missing: Mapped[str | None]  # why it does not work now
    ops: Mapped[list[str]] = mapped_column(JSON)
    env: Mapped[dict[str, str]] = mapped_column(JSON)


class Schedule(Base):
    __tablename__ = "schedules"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    cron: Mapped[str]
    timezone: Mapped[str]
    run: Mapped[Json] = mapped_column(JSON)  # the fields of a RunOrder
    next_run_at: Mapped[datetime | None]  # None while it is paused

    @property
    def paused(self) -> bool:
        return self.next_run_at is None
