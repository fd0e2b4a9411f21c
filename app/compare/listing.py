"""A comparison's rows for showing: a page of them, with the names that judging did without."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.compare.comparison import Comparison, Row
from app.db.paging import Page, PageRequest
from app.db.statements import batches
from app.db.tables import Series
from app.rules.verdicts import PairVerdict
from opsuite.errors import InputError


class NamedRow(NamedTuple):
    row: Row
    base: Series | None
    head: Series | None
    series: Series  # either of the two, for the case that they share


def rows_with(comparison: Comparison, verdict: PairVerdict | None) -> list[Row]:
    return [row for row in comparison.rows if row.verdict is verdict] if verdict else comparison.rows


def start_of(request: PageRequest) -> int:
    """A list that is ranked afresh for each page has only a position for a cursor."""
    cursor = request.cursor or "0"
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise InputError("cursor", "is not a `next` value of this list")
    return int(cursor)


def page_of(session: Session, rows: Sequence[Row], request: PageRequest) -> Page[NamedRow]:
    start = start_of(request)
    end = start + request.limit
    return Page(named(session, rows[start:end]), str(end) if end < len(rows) else None)


def named(session: Session, rows: Sequence[Row]) -> list[NamedRow]:
    ids = {reading.series_id for row in rows for reading in (row.base, row.head) if reading}
    found = {s.id: s for batch in batches(ids) for s in session.scalars(select(Series).where(Series.id.in_(batch)))}
    return [
        NamedRow(
            row,
            base=found[row.base.series_id] if row.base else None,
            head=found[row.head.series_id] if row.head else None,
            series=found[row.series_id],
        )
        for row in rows
    ]
