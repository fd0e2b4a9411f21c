"""Rows that a request names by id."""

from typing import Any, TypeVar

from sqlalchemy.orm import Session

from app.db.tables import Base
from app.errors import NotFound

T = TypeVar("T", bound=Base)


def fetch(session: Session, table: type[T], key: int, **options: Any) -> T:
    row = session.get(table, key, **options)
    if row is None:
        raise NotFound(table.__name__.lower(), key)
    return row
