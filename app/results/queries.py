"""Reading results and series."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, func, select
from sqlalchemy.orm import Session, joinedload

from app.db.paging import Page, PageRequest, paginate
from app.db.statements import batches, fetch
from app.db.tables import ArchivedTrack, Environment, Remeasurement, ResultRow, Series
from app.results.history import ORDER
from app.rules.environments import Facts
from app.rules.outcomes import Outcome


def run_results(session: Session, run_id: int, page: PageRequest, outcome: Outcome | None = None) -> Page[ResultRow]:
    query = whole_results().where(ResultRow.run_id == run_id)
    if outcome:
        query = query.where(ResultRow.outcome == outcome)
    return paginate(session, query, (ResultRow.position, ResultRow.id), page)


def run_remeasurements(session: Session, run_id: int, page: PageRequest) -> Page[Remeasurement]:
    return paginate(session, select(Remeasurement).where(Remeasurement.run_id == run_id), (Remeasurement.id,), page)


def history(session: Session, series_id: int, page: PageRequest) -> Page[ResultRow]:
    query = whole_results().where(ResultRow.series_id == series_id)
    return paginate(session, query, ORDER, page)


def get_series(session: Session, series_id: int) -> Series:
    return fetch(session, Series, series_id, options=[joinedload(Series.latest)])


def facts_by_id(session: Session, environment_ids: Collection[str]) -> dict[str, Facts]:
    query = select(Environment.id, Environment.facts)
    return {
        key: facts
        for batch in batches(environment_ids)
        for key, facts in session.execute(query.where(Environment.id.in_(batch)))
    }


def tracks(session: Session) -> list[str]:
    """Those that are not archived. It steps through the index, where DISTINCT would read every series."""
    found = select(func.min(Series.track).label("track")).cte(recursive=True)
    following = select(func.min(Series.track)).where(Series.track > found.c.track).scalar_subquery()
    found = found.union_all(select(following).where(found.c.track.is_not(None)))
    in_use = select(found.c.track).where(found.c.track.is_not(None), ~is_archived(found.c.track))
    return list(session.scalars(in_use.order_by(found.c.track)))


def is_archived(track: SQLColumnExpression[str]) -> ColumnElement[bool]:
    return track.in_(select(ArchivedTrack.track))


def whole_results() -> Select[Any]:
    return select(ResultRow).options(
        joinedload(ResultRow.series, innerjoin=True), joinedload(ResultRow.environment, innerjoin=True)
    )
