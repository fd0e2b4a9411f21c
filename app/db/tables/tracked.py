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
    numbers: Mapped[dict[str, int]] = mapped_column(JSON)  # its place in the op's space, for a search to recall it
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))  # the exploration that found it
    found_at: Mapped[datetime]
    stopped_at: Mapped[datetime | None]  # the row stays, so that its absence from a suite's next run is no alert

    case: Mapped[CaseRow] = relationship(lazy="joined", innerjoin=True)
