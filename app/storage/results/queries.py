"""Reading results, series and the revisions of stored suites."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, func, select
from sqlalchemy.orm import Session, joinedload

from app.errors import NotFound
from app.rules.environments import Facts
from app.rules.outcomes import Outcome
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import batches, fetch
from app.storage.db.tables import ArchivedTrack, Environment, Remeasurement, ResultRow, Series, SuiteRevision
from app.storage.results.history import ORDER
from opsuite.errors import InputError


@dataclass(frozen=True)
class Days:
    """A range of days in UTC, with both ends included."""

    first: date | None = None
    last: date | None = None

    def __post_init__(self) -> None:
        if self.first and self.last and self.first > self.last:
            raise InputError("from", f"{self.first} is after the last day, {self.last}; choose an earlier day")

    def hold_result(self) -> list[ColumnElement[bool]]:
        start = [ResultRow.measured_at >= datetime.combine(self.first, time.min, UTC)] if self.first else []
        return start + ([ResultRow.measured_at <= datetime.combine(self.last, time.max, UTC)] if self.last else [])


def get_result(session: Session, result_id: int) -> ResultRow:
    result: ResultRow | None = session.scalar(whole_results().where(ResultRow.id == result_id))
    if result:
        return result
    raise NotFound("result", result_id)


def run_results(session: Session, run_id: int, page: PageRequest, outcome: Outcome | None = None) -> Page[ResultRow]:
    query = whole_results().where(ResultRow.run_id == run_id)
    if outcome:
        query = query.where(ResultRow.outcome == outcome)
    return paginate(session, query, (ResultRow.position, ResultRow.id), page)


def run_remeasurements(session: Session, run_id: int, page: PageRequest) -> Page[Remeasurement]:
    return paginate(session, select(Remeasurement).where(Remeasurement.run_id == run_id), (Remeasurement.id,), page)


def history(session: Session, series_id: int, days: Days, page: PageRequest) -> Page[ResultRow]:
    query = whole_results().where(ResultRow.series_id == series_id, *days.hold_result())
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
    """List the tracks that are not archived.

    The query skips through the index, where DISTINCT would read every series.
    """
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


def find_revision(session: Session, name: str, revision: int | None = None) -> SuiteRevision | None:
    """Return the given revision of a stored suite, or the current one if `revision` is None."""
    chosen = SuiteRevision.current if revision is None else SuiteRevision.revision == revision
    return session.scalar(select(SuiteRevision).where(SuiteRevision.name == name, chosen))


def revision_used(session: Session, suite: str | None, revision: int | None) -> SuiteRevision | None:
    """Return the revision that a run, an upload or a request names.

    In an upload, filters may follow the suite's name.
    """
    if revision is None:
        return None
    if not (suite and (found := find_revision(session, suite.split()[0], revision))):
        raise InputError("suite_revision", f"{revision} is not a revision of the stored suite named in `suite`")
    return found
