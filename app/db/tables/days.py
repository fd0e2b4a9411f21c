"""Daily summaries, so that the overview does not have to read results."""

from datetime import date

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base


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
