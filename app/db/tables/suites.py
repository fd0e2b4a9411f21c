"""A team's own suites."""

from datetime import datetime

from sqlalchemy import JSON, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base


class SuiteRevision(Base):
    """One version of a suite file. It is never changed or deleted, since runs refer to it."""

    __tablename__ = "suite_revisions"
    __table_args__ = (UniqueConstraint("name", "revision"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    revision: Mapped[int]  # counts from 1
    current: Mapped[bool]  # the newest, unless the suite was removed
    text: Mapped[str] = mapped_column(deferred=True)  # as it was sent
    description: Mapped[str | None]
    case_count: Mapped[int]
    case_ids: Mapped[list[str]] = mapped_column(JSON, deferred=True)  # what the text meant when it was stored
    created_at: Mapped[datetime]


class SuiteFileRow(Base):
    """The file that a suite's name refers to, so that a client can choose another name for a different file."""

    __tablename__ = "suite_files"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    path: Mapped[str]  # within its checkout
    repository: Mapped[str | None]
    first_commit: Mapped[str | None]
