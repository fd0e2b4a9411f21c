"""Alembic's entry point. The caller owns the connection and its transaction."""

from typing import Literal

from alembic import context
from sqlalchemy import BigInteger

from app.storage.db.columns import UtcDateTime
from app.storage.db.tables import Base


def render_item(kind: str, item: object, _context: object) -> str | Literal[False]:
    """Spell our column types in SQLAlchemy's own terms, so that a revision never depends on later code."""
    if kind == "type" and isinstance(item, UtcDateTime):
        return "sa.DateTime(timezone=True)"
    if kind == "type" and isinstance(item, BigInteger):
        return 'sa.BigInteger().with_variant(sa.Integer(), "sqlite")'
    if kind == "type" and hasattr(item, "enums"):
        return "sa.String(16)"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    render_item=render_item,
)
context.run_migrations()
