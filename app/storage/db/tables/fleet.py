"""Who does the work, what operators have said about their nodes, and who may use the server."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.storage.db.columns import Base
from opsuite.results import Json


class WorkerRow(Base):
    """A process that does one job at a time, on one GPU or on none."""

    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    host: Mapped[str]
    gpu_uuid: Mapped[str | None]
    gpu_taken: Mapped[str | None]  # the evidence that another process is using its GPU, if there is any
    plugin_ops: Mapped[list[Json]] = mapped_column(JSON)  # their schemas
    alive_until: Mapped[datetime]  # each heartbeat extends it

    offers: Mapped[list["Offer"]] = relationship(
        cascade="all, delete-orphan", order_by="Offer.backend, Offer.environment", back_populates="worker"
    )


class Offer(Base):
    """A backend that a worker announced, in one of its Python environments."""

    __tablename__ = "offers"

    worker_name: Mapped[str] = mapped_column(ForeignKey("workers.name"), primary_key=True)
    environment: Mapped[str] = mapped_column(primary_key=True)
    backend: Mapped[str] = mapped_column(primary_key=True)
    on_gpu: Mapped[bool]
    device: Mapped[str | None]  # the last device that it worked on, which is kept if the driver is lost
    missing: Mapped[str | None]  # why it does not work now
    ops: Mapped[list[str]] = mapped_column(JSON)
    env: Mapped[dict[str, str]] = mapped_column(JSON)

    worker: Mapped[WorkerRow] = relationship(back_populates="offers")


class Drain(Base):
    """A node that gets no work."""

    __tablename__ = "drains"

    id: Mapped[int] = mapped_column(primary_key=True)
    node: Mapped[str] = mapped_column(unique=True)  # a GPU's UUID or a host's name
    note: Mapped[str]
    created_at: Mapped[datetime]


class Exclusion(Base):
    """A period in which a node's results do not count."""

    __tablename__ = "exclusions"

    id: Mapped[int] = mapped_column(primary_key=True)
    node: Mapped[str]  # a GPU's UUID or a host's name
    since: Mapped[datetime]
    until: Mapped[datetime]
    note: Mapped[str]


class TokenScope(StrEnum):
    READ = "read"
    WRITE = "write"  # and read


class Token(Base):
    """A revoked token keeps its row, as a record of who had access."""

    __tablename__ = "tokens"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    scope: Mapped[TokenScope]
    digest: Mapped[str] = mapped_column(unique=True)  # SHA-256; the token itself is never stored
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]
