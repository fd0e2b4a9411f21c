"""Messages, and their deliveries to each target."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.db.tables.base import Base


class MessageState(StrEnum):
    NEW = "new"  # it stays so while its alert is muted
    ROUTED = "routed"  # it has a delivery for each target that it is meant for, which may be none
    HELD = "held"  # some target has not received it, because its alert was no longer open


class Message(Base):
    """A message in the outbox. It is written with its alert, by a process that need not know the targets."""

    __tablename__ = "messages"

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[MessageState] = mapped_column(default=MessageState.NEW, index=True)
    alert_id: Mapped[int | None] = mapped_column(ForeignKey("alerts.id"), index=True)  # None for good news
    worse: Mapped[bool] = mapped_column(default=False, server_default=false())  # its alert was announced before
    track: Mapped[str]
    subject: Mapped[str]
    body: Mapped[str]
    path: Mapped[str]  # of the page that it links to


class Delivery(Base):
    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "target", "next_attempt_at"),)

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    target: Mapped[str] = mapped_column(primary_key=True)  # a name such as "Slack 1", never a URL
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]  # of the last attempt
    next_attempt_at: Mapped[datetime | None]  # None once it is sent, or given up
    sent_at: Mapped[datetime | None]

    message: Mapped[Message] = relationship(lazy="joined", innerjoin=True)
