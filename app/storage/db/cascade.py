"""Deleting rows with whatever refers to them. It follows the foreign keys, so a new table needs no code here."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, Table, delete, select, update
from sqlalchemy.orm import Session

from app.storage.db.tables import Alert, Base, ProblemRow

# Alerts and problems outlive the run and the results that they cite, until they are derived again.
_OUTLIVE = (Alert.__tablename__, ProblemRow.__tablename__)


def references_to(table: Table) -> Iterator[tuple[Column[Any], Column[Any]]]:
    """Yield each column that refers to this table, together with the column that it refers to."""
    for other in reversed(Base.metadata.sorted_tables):
        yield from ((key.parent, key.column) for key in other.foreign_keys if key.column.table is table)


def delete_rows(session: Session, model: type[Base], chosen: ColumnElement[bool]) -> None:
    """Delete the chosen rows and all that refer to them.

    Those are deleted first, so `chosen` must not depend on them.
    """
    session.flush()
    _delete(session, Base.metadata.tables[model.__tablename__], chosen)


def _delete(session: Session, table: Table, chosen: ColumnElement[bool]) -> None:
    for column, key in references_to(table):
        refers = column.in_(select(key).where(chosen).correlate(None))
        if column.nullable and column.table.name in _OUTLIVE:
            session.execute(update(column.table).where(refers).values({column: None}))
        else:
            _delete(session, column.table, refers)
    session.execute(delete(table).where(chosen))
