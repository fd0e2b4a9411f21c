"""The models that make the calls which runs measure."""

from sqlalchemy import JSON, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base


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
