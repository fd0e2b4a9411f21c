"""What was measured."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import JSON, ColumnElement, ForeignKey, Index, UniqueConstraint, or_, select
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from app.rules.environments import node_fact
from app.rules.outcomes import Outcome
from app.storage.db.columns import Base
from app.storage.db.tables.fleet import Exclusion
from opsuite.measures import speedup
from opsuite.results import Json, Result, Status

# The measures that have a column beside the median. Like it, they are stored there only for a pass.
MEASURED = ("baseline_s", "peak_bytes", "launch_s", "first_call_s")


class CaseRow(Base):
    __tablename__ = "cases"

    id: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str]
    canonical: Mapped[Json] = mapped_column(JSON)
    source: Mapped[str | None]


def _copy_of(fact: str) -> Callable[[Any], str | None]:
    return lambda insert: node_fact(insert.get_current_parameters()["facts"], fact)


class Environment(Base):
    __tablename__ = "environments"

    id: Mapped[str] = mapped_column(primary_key=True)  # a hash of the facts
    facts: Mapped[dict[str, str]] = mapped_column(JSON)
    stack: Mapped[str] = mapped_column(index=True)  # see app/rules/environments.py
    # For exclusions to match. PostgreSQL cannot look into JSON that holds a NUL, as an import's facts may.
    host: Mapped[str | None] = mapped_column(default=_copy_of("host"))
    gpu_uuid: Mapped[str | None] = mapped_column(default=_copy_of("gpu_uuid"))
    first_seen: Mapped[datetime]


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
    # The series' last result that counts. `refresh_latest` maintains these two, so that lists never search the results.
    latest_result_id: Mapped[int | None]
    latest_outcome: Mapped[Outcome | None]

    case: Mapped[CaseRow] = relationship(lazy="joined", innerjoin=True)
    latest: Mapped["ResultRow"] = relationship(
        primaryjoin="foreign(Series.latest_result_id) == ResultRow.id", viewonly=True, lazy="raise"
    )


class KeptName(Base):
    """The stored name of a device or backend, from before imports named them after their host or suite."""

    __tablename__ = "kept_names"

    name: Mapped[str] = mapped_column(primary_key=True)  # what an import would call it now
    kept: Mapped[str]


class ArchivedTrack(Base):
    """A track other than main that has been idle for long. Its next run removes the row."""

    __tablename__ = "archived_tracks"

    track: Mapped[str] = mapped_column(primary_key=True)
    archived_at: Mapped[datetime]


class ResultRow(Base):
    """A stored result. What queries need is in columns, and the rest is in `details`. Read it through `record`."""

    __tablename__ = "results"
    __table_args__ = (
        # A series' rows are scattered over the table. With these columns in the index, detection need not read the
        # table.
        Index(
            None,
            *("series_id", "measured_at", "id"),
            postgresql_include=(
                "run_id",
                "environment_id",
                "outcome",
                "median_s",
                "disturbed",
                "timing_method",
                "bits",
                *MEASURED,
            ),
        ),
        Index(None, "run_id", "position", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))
    position: Mapped[int]  # of its case in the run; variants share one
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"))
    environment_id: Mapped[str] = mapped_column(ForeignKey("environments.id"), index=True)
    measured_at: Mapped[datetime]
    status: Mapped[Status]
    outcome: Mapped[Outcome]
    checked: Mapped[bool]
    median_s: Mapped[float | None]  # the performance history: only a pass has one here
    disturbed: Mapped[bool]
    timing_method: Mapped[str | None]
    bits: Mapped[str | None]  # see app/rules/outputs.py
    baseline_s: Mapped[float | None]
    peak_bytes: Mapped[int | None]
    launch_s: Mapped[float | None]
    first_call_s: Mapped[float | None]
    details: Mapped[Json] = mapped_column(JSON)  # fields at their default are left out

    if TYPE_CHECKING:
        excluded: Mapped[bool]  # worked out as the row is read; see the end of this file

    series: Mapped[Series] = relationship(lazy="raise_on_sql")
    environment: Mapped[Environment] = relationship(lazy="joined")

    @property
    def speedup(self) -> float | None:
        return speedup(self.baseline_s, self.median_s)

    @cached_property
    def record(self) -> Result:
        """The result as it came in. Its series must be loaded."""
        return record_of(
            self.details,
            self.status,
            self.measured_at,
            case=self.series.case.canonical,
            backend=self.series.backend,
            device=self.series.device,
            variant=self.series.variant or None,
            median_s=self.median_s,
            env=self.environment.facts,
            **{name: getattr(self, name) for name in MEASURED},
        )


def record_of(details: Json, status: Status, at: datetime | None = None, **columns: Any) -> Result:
    """Build a `Result` from plain columns, for queries over thousands of rows. Fields not in `columns` are blank."""
    measured_at = at.isoformat().replace("+00:00", "Z") if at else ""
    blank = {"case": {}, "backend": "", "device": "", "faults": [], "measured_at": measured_at}
    return Result.from_json(blank | columns | details | {"status": status})


class Remeasurement(Base):
    """A repeated measurement of one result. It has its own table, so that it never becomes a point in a history."""

    __tablename__ = "remeasurements"

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    result_id: Mapped[int] = mapped_column(ForeignKey("results.id"), index=True)
    environment_id: Mapped[str] = mapped_column(ForeignKey("environments.id"))
    measured_at: Mapped[datetime]
    outcome: Mapped[Outcome]
    median_s: Mapped[float | None]
    disturbed: Mapped[bool]
    timing_method: Mapped[str | None]
    bits: Mapped[str | None]
    reason: Mapped[str | None]

    environment: Mapped[Environment] = relationship(lazy="joined", innerjoin=True)


def under_exclusion(table: type[ResultRow] | type[Remeasurement]) -> ColumnElement[bool]:
    place = Environment.__table__.alias()
    of_node = or_(Exclusion.node == place.c.gpu_uuid, Exclusion.node == place.c.host)
    during = (Exclusion.since <= table.measured_at, table.measured_at < Exclusion.until)
    covering = select(Exclusion.id).join(place, of_node).where(place.c.id == table.environment_id, *during)
    return covering.correlate_except(Exclusion, place).exists()


ResultRow.excluded = column_property(under_exclusion(ResultRow))
