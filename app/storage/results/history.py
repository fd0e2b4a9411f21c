"""The history reader: which results count, and in what order. Exclusions and disturbed timings apply here alone.

Each function takes a fixed number of queries for a batch of series.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, case, false, func, null, select, tuple_, update
from sqlalchemy.orm import Session, aliased

from app.rules.comparable import Place, Point
from app.rules.environments import node_of
from app.rules.symptoms import AlertState, Flag
from app.storage.db.statements import batches, hold_lock, is_among, join_results
from app.storage.db.tables import (
    AbsenceRow,
    Alert,
    Environment,
    Exclusion,
    FlagRow,
    Remeasurement,
    ResultRow,
    Run,
    Series,
    under_exclusion,
)
from app.storage.db.tables.results import MEASURED
from opsuite.measures import Measure

Measurement = type[ResultRow] | type[Remeasurement]
Histories = dict[int, list[Point]]  # by series, oldest first; a series with no point has an empty list
Changes = Mapping[int, datetime]  # by series, the date from which its history has changed

LONG_AGO = datetime(1969, 1, 1, tzinfo=UTC)  # before any result
USABLE = (ResultRow.median_s > 0, ~ResultRow.disturbed)
ORDER = (ResultRow.measured_at, ResultRow.id)
NEWEST_FIRST = tuple(key.desc() for key in ORDER)


def is_excluded(session: Session, table: Measurement = ResultRow) -> ColumnElement[bool]:
    """Excluded results stay stored, so lifting an exclusion brings them back."""
    if session.scalar(select(Exclusion.id).limit(1)) is None:
        return false()  # spares most databases a test for every point
    return under_exclusion(table)


def is_retired() -> ColumnElement[bool]:
    """Whether a series is no longer expected to run. Its next result ends that."""
    latest = aliased(ResultRow)
    latest_at = select(latest.measured_at).where(latest.id == Series.latest_result_id).correlate(Series)
    since_then = (AbsenceRow.retires, absence_holds(), AbsenceRow.at >= latest_at.scalar_subquery())
    return select(AbsenceRow.id).where(AbsenceRow.series_id == Series.id, *since_then).correlate(Series).exists()


def absence_holds() -> ColumnElement[bool]:
    """One that came from accepting an alert holds for as long as that acceptance does."""
    accepted = (Alert.is_triaged, Alert.state.in_([AlertState.ACCEPTED, AlertState.RESOLVED]))
    return AbsenceRow.alert_id.is_(None) | select(Alert.id).where(Alert.id == AbsenceRow.alert_id, *accepted).exists()


def newest_result_id(session: Session) -> int:
    """Any result that arrives later has a greater one."""
    return session.scalar(select(func.max(ResultRow.id))) or 0


def first_dates(session: Session, *chosen: ColumnElement[bool]) -> Changes:
    """What adding or removing the chosen results changes."""
    query = select(ResultRow.series_id, func.min(ResultRow.measured_at)).where(*chosen).group_by(ResultRow.series_id)
    # Series that were stored side by side are quicker to read together.
    return dict(session.connection().execute(query.order_by(func.min(ResultRow.id))).all())


def earliest(*changes: Changes) -> Changes:
    merged: dict[int, datetime] = {}
    for some in changes:
        merged |= {key: min(at, merged.get(key, at)) for key, at in some.items()}
    return merged


def date_runs(session: Session, chosen: ColumnElement[bool]) -> None:
    """An import is as old as its newest result, and any other run as its request."""
    newest = select(func.max(ResultRow.measured_at)).where(ResultRow.run_id == Run.id).scalar_subquery()
    date = case((Run.import_format.is_(None), Run.created_at), else_=func.coalesce(newest, Run.created_at))
    session.execute(update(Run).where(chosen).values(measured_at=date).execution_options(synchronize_session="fetch"))


def newest_points(
    session: Session,
    series_ids: Collection[int],
    depth: int | None,
    *,
    timed: bool = False,
    normal_runs: bool = False,
    until: datetime | ColumnElement[datetime] | None = None,
    since: datetime | None = None,
) -> Histories:
    """The last `depth` results of each series that count, or all of them.

    With `timed`, only usable timings. With `normal_runs`, none from a run whose machine was slow.
    """
    tail = _tail(session, depth, timed).where(*([] if until is None else [ResultRow.measured_at <= until]))
    tail = tail.where(ResultRow.measured_at >= since) if since else tail
    tail = tail.where(of_normal_run()) if normal_runs else tail
    histories: Histories = defaultdict(list)
    for batch in batches(series_ids):
        query, joined = join_results(session, select(Series.id).where(is_among(session, Series.id, batch)), tail)
        histories |= _points(session, query.add_columns(joined.id, *_columns(joined)))
    return histories


def remeasured_results(session: Session, run_ids: Collection[int]) -> list[tuple[Point, list[Point]]]:
    """Each result of these runs that was measured again, with its re-measurements."""
    found = []
    for ids in batches(run_ids):
        chosen = (Remeasurement.run_id.in_(ids), ~is_excluded(session, Remeasurement))
        again = _points(
            session, select(Remeasurement.result_id, Remeasurement.id, *_columns(Remeasurement)).where(*chosen)
        )
        if again:
            originals = select(ResultRow.id.label("key"), ResultRow.id, *_columns(ResultRow))
            originals = originals.where(
                ResultRow.id.in_(select(Remeasurement.result_id).where(*chosen)), ~is_excluded(session)
            )
            found += [(point, again[key]) for key, [point] in _points(session, originals).items()]
    return found


def timings_up_to(session: Session, result_ids: Collection[int], depth: int, track: str | None = None) -> Histories:
    """By result, the last usable timings up to it: those of its series, or of the same series on `track`.

    They tell its noise, so none is from a run whose machine was slow.
    """
    last, own = aliased(ResultRow), aliased(Series)
    twin = [getattr(Series, name) == getattr(own, name) for name in ("case_id", "backend", "variant", "device")]
    pairs = select(last.id).join_from(last, own, own.id == last.series_id)
    pairs = pairs.join(Series, and_(*twin, Series.track == (track or own.track)))
    tail = _tail(session, depth, timed=True).where(tuple_(*ORDER) <= tuple_(last.measured_at, last.id))
    tail = tail.where(of_normal_run()).correlate(last)
    histories: Histories = defaultdict(list)
    for batch in batches(result_ids):
        query, joined = join_results(session, pairs.where(is_among(session, last.id, batch)), tail)
        histories |= _points(session, query.add_columns(joined.id, *_columns(joined)))
    return histories


def last_result_id(session: Session, before_run: int) -> ColumnElement[int]:
    """For a query over series: the last result that counts, leaving out this run and later ones."""
    last = _tail(session, 1, timed=False).where(ResultRow.run_id < before_run)
    return last.with_only_columns(ResultRow.id).correlate(Series).scalar_subquery()


def low_timings(
    session: Session, series_ids: Collection[int], depth: int, rank: int, until: datetime, measure: Measure
) -> dict[int, float | None]:
    """The `rank`th lowest of each series' last `depth` usable timings, in this measure, without fetching those."""
    tail = _tail(session, depth, timed=True).where(ResultRow.measured_at <= until)
    value = tail.with_only_columns(getattr(ResultRow, measure).label("value")).correlate(Series).subquery().c.value
    low = select(value).where(value.is_not(None)).order_by(value).offset(rank - 1).limit(1).scalar_subquery()
    return dict(session.execute(select(Series.id, low).where(Series.id.in_(series_ids))).all())


def lock_exclusions(session: Session, *, shared: bool = False) -> None:
    """Take it before any series is locked, so that `refresh_latest` misses neither a new result nor an exclusion."""
    hold_lock(session, "exclusions", shared=shared)


def refresh_latest(session: Session, series_ids: Iterable[int]) -> None:
    """Point each series at its last result that counts or, where all are excluded, at the last of those."""
    counts = ~is_excluded(session)

    def latest(column: Any) -> Any:
        last = select(column).where(ResultRow.series_id == Series.id).order_by(*NEWEST_FIRST).limit(1)
        return func.coalesce(last.where(counts).scalar_subquery(), last.scalar_subquery())

    refresh = update(Series).values(latest_result_id=latest(ResultRow.id), latest_outcome=latest(ResultRow.outcome))
    for batch in batches(sorted(set(series_ids))):
        # Lock first, so that the update sees the results of a writer that it had to wait for.
        chosen = is_among(session, Series.id, batch)
        session.execute(select(Series.id).where(chosen).order_by(Series.id).with_for_update(key_share=True))
        session.connection().execute(refresh.where(chosen))


def of_normal_run(table: type[ResultRow] = ResultRow) -> ColumnElement[bool]:
    """Whether a result is not from a run whose machine was slow."""
    slow = select(FlagRow.result_id).where(FlagRow.result_id == table.id, FlagRow.flag == Flag.SLOW_RUN)
    return ~slow.correlate(table).exists()


def slow_result_ids(session: Session, series_ids: Collection[int]) -> set[int]:
    """The timings of these series that are from a run whose machine was slow."""
    slow = select(FlagRow.result_id).filter_by(flag=Flag.SLOW_RUN)
    chosen = (slow.where(is_among(session, FlagRow.series_id, ids)) for ids in batches(series_ids))
    return {key for query in chosen for key in session.scalars(query)}


def slow_run_ids(session: Session, run_ids: Collection[int]) -> list[int]:
    """Those of these runs whose machine was slow."""
    slow = select(FlagRow.run_id).filter_by(flag=Flag.SLOW_RUN).where(FlagRow.run_id.in_(run_ids))
    return sorted(session.scalars(slow.distinct()))


def _tail(session: Session, depth: int | None, timed: bool) -> Select[Any]:
    usable = USABLE if timed else ()
    query = select(ResultRow).where(ResultRow.series_id == Series.id, ~is_excluded(session), *usable)
    return query.order_by(*NEWEST_FIRST).limit(depth)


def _columns(table: Measurement) -> list[Any]:
    names = ("run_id", "measured_at", "outcome", "median_s", "disturbed", "timing_method", "bits")
    return [*(getattr(table, name, null()) for name in (*names, *MEASURED)), table.environment_id]


def _points(session: Session, query: Select[Any]) -> Histories:
    rows: Sequence[Any] = session.connection().execute(query).all()
    places = _places(session, {row[-1] for row in rows})
    histories = defaultdict(list)
    for series_id, key, run_id, at, outcome, median_s, disturbed, *rest, environment_id in rows:
        seconds = 0.0 if disturbed else median_s or 0.0
        place = places[environment_id]
        histories[series_id].append(Point(key, run_id, at, outcome, seconds, disturbed, place, *rest))
    for history in histories.values():
        history.sort(key=lambda point: (point.at, point.id))
    return histories


def _places(session: Session, ids: set[str]) -> dict[str, Place]:
    return {
        key: Place(facts, node_of(facts), stack, born_at)
        for batch in batches(ids)
        for key, facts, stack, born_at in session.execute(_environments().where(Environment.id.in_(batch)))
    }


@cache  # making an alias takes longer than running the query
def _environments() -> Select[str, dict[str, str], str, datetime]:
    sibling = aliased(Environment)
    born = select(func.min(sibling.first_seen)).where(sibling.stack == Environment.stack).scalar_subquery()
    return select(Environment.id, Environment.facts, Environment.stack, born)
