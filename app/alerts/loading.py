"""Loading what the judges read: a fixed number of queries for a batch of series, each reading a bounded tail."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session, aliased, joinedload

from app.alerts.findings import Subject
from app.db.statements import batches, join_results
from app.db.tables import AlertMember, Environment, Remeasurement, ResultRow, Run, Series
from app.results.history import is_excluded
from app.rules.environments import node_of
from app.rules.history import Place, Point

WINDOW = 30  # points that every judge gets; only a possible slowdown needs more

_NEWEST_FIRST = (ResultRow.measured_at.desc(), ResultRow.id.desc())
_IS_USABLE_TIMING = (ResultRow.median_s > 0, ~ResultRow.disturbed)
_SUBJECT = (Series.id, Series.case_id, Series.op, Series.backend, Series.variant, Series.device, Series.on_cpu)


def subjects_of(session: Session, run: Run, only: Collection[int] | None = None) -> Iterator[list[Subject]]:
    """The series that the run added to, in batches."""
    query = select(*_SUBJECT, func.count()).join(ResultRow, ResultRow.series_id == Series.id)
    query = query.where(ResultRow.run_id == run.id, ~is_excluded(session))
    rows = session.execute(query.group_by(Series.id).order_by(Series.id)).all()
    wanted = None if only is None else set(only)
    for batch in batches(Subject(*row) for row in rows if wanted is None or row.id in wanted):
        yield _fill(session, batch)


def subjects_by_id(session: Session, ids: Iterable[int]) -> Iterator[Subject]:
    for batch in batches(ids):
        rows = session.execute(select(*_SUBJECT).where(Series.id.in_(batch)).order_by(Series.id))
        yield from _fill(session, [Subject(*row, 0) for row in rows])


def newest_points(session: Session, ids: list[int], depth: int, *, timed: bool = False) -> dict[int, list[Point]]:
    """The last `depth` points of each series, oldest first."""
    query, joined = join_results(session, select(Series.id).where(Series.id.in_(ids)), _tail(session, depth, timed))
    return _points(session, query.add_columns(joined.id, *_measurement(joined)))


def low_timings(session: Session, ids: list[int], depth: int, rank: int) -> dict[int, float | None]:
    """The `rank`th lowest of each series' last `depth` usable timings, without fetching those."""
    tail = _tail(session, depth, timed=True).with_only_columns(ResultRow.median_s).correlate(Series).subquery()
    low = select(tail.c.median_s).order_by(tail.c.median_s).offset(rank - 1).limit(1).scalar_subquery()
    return dict(session.execute(select(Series.id, low).where(Series.id.in_(ids))).all())


def remeasurements_of(session: Session, run: Run) -> dict[int, list[Point]]:
    """By series. Each has the id of the result that it is evidence on."""
    query = select(ResultRow.series_id, ResultRow.id, *_measurement(Remeasurement))
    counted = (Remeasurement.run_id == run.id, ~is_excluded(session, Remeasurement))
    return _points(session, query.join_from(Remeasurement, ResultRow).where(*counted))


def _fill(session: Session, batch: list[Subject]) -> list[Subject]:
    by_id = {subject.id: subject for subject in batch}
    depth = WINDOW + max(subject.fresh for subject in batch)
    for series_id, points in newest_points(session, list(by_id), depth).items():
        by_id[series_id].points = points
    spells = select(AlertMember).where(AlertMember.series_id.in_(by_id)).options(joinedload(AlertMember.alert))
    for spell in session.scalars(spells):
        by_id[spell.series_id].spells.append(spell)
    return [subject for subject in batch if subject.points]  # all of a series' results can be excluded


def _tail(session: Session, depth: int, timed: bool) -> Select[Any]:
    query = select(ResultRow).where(ResultRow.series_id == Series.id, *(_IS_USABLE_TIMING if timed else ()))
    return query.where(~is_excluded(session)).order_by(*_NEWEST_FIRST).limit(depth)


def _measurement(table: type[ResultRow] | type[Remeasurement]) -> list[Any]:
    return [table.run_id, table.measured_at, table.outcome, table.median_s, table.disturbed, table.environment_id]


def _points(session: Session, query: Select[Any]) -> dict[int, list[Point]]:
    rows: Sequence[Any] = session.connection().execute(query).all()
    places = _places(session, {row[-1] for row in rows})
    points = defaultdict(list)
    for series_id, key, run_id, at, outcome, median_s, disturbed, environment_id in rows:
        seconds = 0.0 if disturbed else median_s or 0.0
        points[series_id].append(Point(key, run_id, at, outcome, seconds, disturbed, places[environment_id]))
    for history in points.values():
        history.sort(key=lambda point: (point.at, point.id))
    return points


def _places(session: Session, ids: set[str]) -> dict[str, Place]:
    sibling = aliased(Environment)
    born = select(func.min(sibling.first_seen)).where(sibling.stack == Environment.stack).scalar_subquery()
    query = select(Environment.id, Environment.facts, Environment.stack, born)
    return {
        key: Place(facts, node_of(facts), stack, born_at)
        for batch in batches(ids)
        for key, facts, stack, born_at in session.execute(query.where(Environment.id.in_(batch)))
    }
