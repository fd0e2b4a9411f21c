"""Statements that every feature needs, among them the few that SQLite and PostgreSQL spell differently or limit."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Insert, Select, any_, func, literal, select, true
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from app.errors import NotFound
from app.storage.db.columns import UtcDateTime
from app.storage.db.tables import Base, ResultRow, Series

T = TypeVar("T")
Table = TypeVar("Table", bound=Base)


def fetch(session: Session, table: type[Table], key: int, **options: Any) -> Table:
    row = session.get(table, key, **options)
    if row is None:
        raise NotFound(table.__name__.lower(), key)
    return row


def is_postgresql(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"


def hold_lock(session: Session, name: str, *, shared: bool = False) -> None:
    """Take a named lock until this write transaction ends. SQLite needs none, as it has one writer at a time."""
    if is_postgresql(session):
        lock = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
        session.execute(select(lock(zlib.crc32(f"opwatch.{name}".encode()))))


def database_now(session: Session) -> datetime:
    """Read the database's clock, which all nodes share, so that a node's own clock cannot expire a lease early."""
    if is_postgresql(session):
        return session.execute(select(func.clock_timestamp(type_=UtcDateTime))).scalar_one()
    return datetime.now(UTC)


def insert_missing(session: Session, table: type[Base], rows: Sequence[dict[str, Any]]) -> None:
    """Insert the rows that are not there yet. Sort them by key, or two writers can deadlock."""
    if rows:
        session.connection().execute(insert_ignoring(session, table), rows)


def insert_ignoring(session: Session, table: type[Base]) -> Insert:
    statement = postgresql.insert(table) if is_postgresql(session) else sqlite.insert(table)
    return statement.on_conflict_do_nothing()


def join_results(session: Session, query: Select[Any], chosen: Select[Any]) -> tuple[Select[Any], type[ResultRow]]:
    """Join each series of `query` to the results that `chosen`, which may have a LIMIT, selects for that series."""
    chosen = chosen.correlate(Series)
    if is_postgresql(session):
        joined = aliased(ResultRow, chosen.lateral())
        return query.join_from(Series, joined, true()), joined
    joined = aliased(ResultRow)
    return query.join_from(Series, joined, joined.id.in_(chosen.with_only_columns(ResultRow.id))), joined


def is_among(session: Session, column: InstrumentedAttribute[T], values: Iterable[T]) -> ColumnElement[bool]:
    """Build an IN condition for a batch of values.

    PostgreSQL takes one array much faster than thousands of parameters.
    """
    if is_postgresql(session):
        return column == any_(literal(list(values), postgresql.ARRAY(column.type)))
    return column.in_(values)


def batches(values: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Split the values into lists that are short enough for an IN clause."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch
