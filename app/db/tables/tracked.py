"""What explorations have found."""

from datetime import datetime

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.db.tables.base import Base
from app.db.tables.results import CaseRow


class TrackedCase(Base):
    """A bug's smallest case, which joins later runs of its backend on its track."""

    __tablename__ = "tracked_cases"
    __table_args__ = (UniqueConstraint("backend", "track", "case_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    backend: Mapped[str]
    track: Mapped[str]
    case_id: Mapped[str] = mapped_column(ForeignKey("cases.id"))
    op: Mapped[str]
    all_plans: Mapped[bool]
    # Its position in the op's space, so that a later search can start from it.
    numbers: Mapped[dict[str, int]] = mapped_column(JSON)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))  # the exploration that found it
    found_at: Mapped[datetime]
    # The row stays, so that the case's absence from the suite's next run raises no alert.
    stopped_at: Mapped[datetime | None]

    case: Mapped[CaseRow] = relationship(lazy="joined", innerjoin=True)
