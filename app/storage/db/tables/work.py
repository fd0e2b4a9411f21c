"""Runs, their jobs, and schedules."""

import hashlib
import json
from datetime import datetime
from enum import IntEnum, StrEnum

from sqlalchemy import JSON, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.rules.names import DEFAULT_ENVIRONMENT
from app.storage.db.columns import Base
from opsuite.results import Json


class RunState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self not in (RunState.QUEUED, RunState.RUNNING)


class WaitingFor(StrEnum):
    WORKER = "worker"  # no live worker matches
    GPU = "gpu"  # some do, but other programs are using their GPUs


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = (
        Index(None, "suite", "backend", "track", "id"),
        Index(None, "schedule_id", "ended_at"),
        Index(None, "track", "measured_at"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[RunState]
    reason: Mapped[str | None]  # why it failed
    waiting_reason: Mapped[str | None]  # why no worker can carry it out for now
    waiting_for: Mapped[WaitingFor | None]
    suite: Mapped[str | None]
    suite_revision: Mapped[int | None]  # of a stored suite
    import_format: Mapped[str | None]
    explore: Mapped[Json | None] = mapped_column(JSON(none_as_null=True))  # an exploration's ops, tries and seed
    backend: Mapped[str | None]  # None for an import that holds several
    baseline: Mapped[str | None]  # the baseline that its kernels are timed against, if one was requested
    track: Mapped[str]
    all_plans: Mapped[bool] = mapped_column(default=False)
    cuda_graph: Mapped[bool] = mapped_column(default=False, server_default=false())
    blocked: Mapped[bool] = mapped_column(default=False, server_default=false())  # by the gate
    # The request's filters. None means any.
    device: Mapped[str | None]
    host: Mapped[str | None]
    ops: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))  # sorted, like `dtypes`
    dtypes: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    environment: Mapped[str] = mapped_column(default=DEFAULT_ENVIRONMENT, server_default=DEFAULT_ENVIRONMENT)
    # The ids of the cases to check but not time.
    untimed: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    commit: Mapped[str | None]
    labels: Mapped[dict[str, str]] = mapped_column(JSON, default=dict, server_default="{}")
    idempotency_key: Mapped[str | None] = mapped_column(unique=True)
    order_digest: Mapped[str | None]  # of the request that came with that key; blank if that is unknown
    cases_total: Mapped[int]
    cases_done: Mapped[int] = mapped_column(default=0)
    # Ingest keeps these, so that a list of runs never counts results.
    status_counts: Mapped[dict[str, int]] = mapped_column(JSON, default=dict)
    outcome_counts: Mapped[dict[str, int]] = mapped_column(JSON, default=dict)
    notes: Mapped[list[str]] = mapped_column(JSON, default=list)  # remarks that raise no alert
    schedule_id: Mapped[int | None] = mapped_column(ForeignKey("schedules.id", ondelete="SET NULL"))
    # A schedule's run that someone started before it was due.
    by_hand: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The series that are still to be judged, after re-measurements or, in a large import, in a later part.
    suspects: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    created_at: Mapped[datetime]
    measured_at: Mapped[datetime | None]  # the date by which runs are ordered; `date_runs` sets it as the run ends
    ended_at: Mapped[datetime | None]
    continued_at: Mapped[datetime | None]  # when it was continued; the results before that are already judged

    schedule: Mapped["Schedule | None"] = relationship(viewonly=True)

    @property
    def facts(self) -> dict[str, str]:
        """The facts that the run adds to the environment of each of its results."""
        named = {} if self.environment == DEFAULT_ENVIRONMENT else {"environment": self.environment}
        return named | ({"commit": self.commit} if self.commit else {})


class Priority(IntEnum):
    """A job's priority. A worker takes the lowest number first."""

    REMEASUREMENT = 0
    INTERACTIVE = 1
    SCHEDULED = 2


class Job(Base):
    """A slice of a run's cases, or the search of one op, for one device model."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "priority", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    state: Mapped[RunState]
    device: Mapped[str | None]  # None where no live worker had a device for the backend
    priority: Mapped[int]
    for_worker: Mapped[str | None]  # the only one that may take it
    home: Mapped[str | None]  # the worker that ran its cases last, which is preferred
    deadline: Mapped[datetime | None]  # when its run stops waiting for a re-measurement
    all_plans: Mapped[bool]
    # The op to explore; the job then has no cases, one position, and counts tries in `cases_done`.
    explores: Mapped[str | None]
    shrinking: Mapped[str | None]  # the smallest failing case so far, while its search shrinks one
    bug: Mapped[Json | None] = mapped_column(JSON(none_as_null=True), deferred=True)  # that failure, as a `Bug`
    case_ids: Mapped[list[str]] = mapped_column(JSON)
    positions: Mapped[list[int]] = mapped_column(JSON)  # the cases' positions in the run; empty for a re-measurement
    cases_done: Mapped[int] = mapped_column(default=0)  # updated with each result, so a new attempt repeats none
    attempt: Mapped[int] = mapped_column(default=0)
    losses: Mapped[int] = mapped_column(default=0)  # attempts lost since it last stored a result
    worker_name: Mapped[str | None]
    leased_until: Mapped[datetime | None]

    @property
    def remeasures(self) -> bool:
        return self.priority == Priority.REMEASUREMENT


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

    @property
    def version(self) -> str:
        """A hash of the schedule, which changes with each edit but not with a pause."""
        given = {name: value for name, value in self.run.items() if value}  # an empty field equals an absent one
        content = json.dumps([self.name, self.cron, self.timezone, given], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:16]
