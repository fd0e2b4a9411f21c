"""The tables. A change here needs a revision: `python -m app.db.migrate "Add ..."`."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import JSON, Double, ForeignKey, Index, MetaData, Text, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from app.db.columns import Int64, TextEnum, UtcDateTime
from app.results.outcome import Outcome
from opsuite.results import Json, Status


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map = {int: Int64, float: Double, str: Text, datetime: UtcDateTime, StrEnum: TextEnum}  # noqa: RUF012


class CaseRow(Base):
    __tablename__ = "cases"

    id: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str]
    canonical: Mapped[Json] = mapped_column(JSON)
    source: Mapped[str | None]


class Environment(Base):
    __tablename__ = "environments"

    id: Mapped[str] = mapped_column(primary_key=True)  # a hash of the facts
    facts: Mapped[dict[str, str]] = mapped_column(JSON)


class Series(Base):
    __tablename__ = "series"
    __table_args__ = (
        UniqueConstraint("case_id", "backend", "variant", "device", "track"),
        Index(None, "track", "op", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[str] = mapped_column(ForeignKey("cases.id"))
    backend: Mapped[str]
    variant: Mapped[str]  # empty for the backend's default choice, as NULLs would escape the unique key
    device: Mapped[str]
    track: Mapped[str]
    op: Mapped[str]  # or the name of another tool's benchmark
    on_cpu: Mapped[bool]
    # Ingest sets these in the transaction that creates the series, so that lists never search the results.
    latest_result_id: Mapped[int | None]
    latest_outcome: Mapped[Outcome | None]

    case: Mapped[CaseRow] = relationship(lazy="joined", innerjoin=True)
    latest: Mapped["ResultRow"] = relationship(
        primaryjoin="foreign(Series.latest_result_id) == ResultRow.id", viewonly=True, lazy="raise"
    )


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
    created_at: Mapped[datetime]
    ended_at: Mapped[datetime | None]


class Job(Base):
    """A slice of a run's cases, for one device model."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    state: Mapped[RunState]
    device: Mapped[str | None]  # None where no live worker had a device for the backend
    case_ids: Mapped[list[str]] = mapped_column(JSON)
    first_position: Mapped[int]  # of its first case in the run
    cases_done: Mapped[int] = mapped_column(default=0)  # moves with the results, so a new attempt repeats none
    attempt: Mapped[int] = mapped_column(default=0)
    losses: Mapped[int] = mapped_column(default=0)  # attempts lost since it last stored a result
    worker_name: Mapped[str | None]
    leased_until: Mapped[datetime | None]


class ResultRow(Base):
    """What queries need is a column; the rest of a result is in `details`."""

    __tablename__ = "results"
    __table_args__ = (
        Index(None, "series_id", "measured_at", "id"),
        Index(None, "run_id", "position", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))
    position: Mapped[int]  # of its case in the run; variants share one
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"))
    environment_id: Mapped[str] = mapped_column(ForeignKey("environments.id"))
    measured_at: Mapped[datetime]
    status: Mapped[Status]
    outcome: Mapped[Outcome]
    checked: Mapped[bool]
    median_s: Mapped[float | None]  # the performance history: only a pass has one here
    disturbed: Mapped[bool]
    details: Mapped[Json] = mapped_column(JSON)  # fields at their default are left out

    series: Mapped[Series] = relationship(lazy="raise")
    environment: Mapped[Environment] = relationship(lazy="raise")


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


class AlertKind(StrEnum):
    CORRECTNESS = "correctness"


class AlertState(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"


class Alert(Base):
    """Series that changed together."""

    __tablename__ = "alerts"
    __table_args__ = (Index(None, "state", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[AlertKind]
    state: Mapped[AlertState]
    title: Mapped[str]
    backend: Mapped[str]
    device: Mapped[str]
    track: Mapped[str]
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))  # the run whose end opened it
    series_count: Mapped[int]
    opened_at: Mapped[datetime]
    resolved_at: Mapped[datetime | None]


class AlertMember(Base):
    __tablename__ = "alert_members"

    alert_id: Mapped[int] = mapped_column(ForeignKey("alerts.id"), primary_key=True)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), primary_key=True, index=True)
    first_bad_id: Mapped[int] = mapped_column(ForeignKey("results.id"))
    last_good_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"))  # None if it never passed
    recovered_at: Mapped[datetime | None]

    series: Mapped[Series] = relationship(lazy="raise")
    first_bad: Mapped[ResultRow] = relationship(foreign_keys=[first_bad_id], lazy="raise")
    last_good: Mapped[ResultRow | None] = relationship(foreign_keys=[last_good_id], lazy="raise")
