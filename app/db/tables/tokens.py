"""Who may use the server."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base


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
