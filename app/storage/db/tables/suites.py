"""The suites that a team stores, and the cases that it tracks."""

from datetime import datetime

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.storage.db.columns import Base
from app.storage.db.tables.results import CaseRow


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
