"""What is summed up in advance for the pages: each day's results, and each model's calls."""

from datetime import date

from sqlalchemy import JSON, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.storage.db.columns import Base


class OpDay(Base):
    """One op on one backend and device, on one day in UTC. `app.rules.days.DaySummary` explains the figures."""

    __tablename__ = "op_days"
    __table_args__ = (Index(None, "track", "day"),)

    id: Mapped[int] = mapped_column(primary_key=True)  # the names together can be too long for an index
    track: Mapped[str]
    backend: Mapped[str]
    device: Mapped[str]
    op: Mapped[str]
    day: Mapped[date]
    ran: Mapped[int]
    failed: Mapped[int]
    timed: Mapped[int]
    slow: Mapped[int] = mapped_column(server_default="0")
    log_change: Mapped[float]
    upgrade: Mapped[str | None]


class ModelRow(Base):
    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("suite", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    suite: Mapped[str]  # empty where its runs name none
    name: Mapped[str]  # empty where the whole suite is the model

    @property
    def title(self) -> str:
        return "/".join(filter(None, (self.suite, self.name)))


class StepRow(Base):
    """The calls of one step of a model. Most runs repeat those of the run before, so they share a row."""

    __tablename__ = "steps"

    id: Mapped[str] = mapped_column(primary_key=True)  # a hash of the other columns
    description: Mapped[str | None]
    coverage: Mapped[float | None]
    calls: Mapped[dict[str, int]] = mapped_column(JSON)  # by case id, also of the cases that a run's filters left out


class RunModel(Base):
    """A model's calls at the time of a run, so that a later change to the suite does not rewrite history."""

    __tablename__ = "run_models"
    __table_args__ = (Index(None, "model_id", "run_id"),)

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"), primary_key=True)
    step_id: Mapped[str] = mapped_column(ForeignKey("steps.id"))
