"""Keeping each track's daily summaries up to date. Call one of these wherever results begin or cease to count."""

from collections import defaultdict
from collections.abc import Container, Iterable
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, delete, func, insert, or_, select
from sqlalchemy.orm import Session, aliased

from app.rules.comparable import Point, Points
from app.rules.days import LONGEST_GAP, PERIODS, DaySummaries, window
from app.storage.db.database import Database
from app.storage.db.statements import batches, database_now, hold_lock
from app.storage.db.tables import OpDay, ResultRow, Run, Series
from app.storage.results.history import USABLE, Changes, is_excluded, newest_points, of_normal_run, slow_result_ids

EARLIER_TIMINGS = 3  # enough to find the last timing of each method, if two methods alternate
POINTS_AT_ONCE = 60_000


def summarise_run(session: Session, run: Run) -> None:
    """Recompute the summaries of the ops and days that the run affects."""
    keys = (Series.backend, Series.device, Series.op)
    times = (func.min(ResultRow.measured_at).label("first"), func.max(ResultRow.measured_at).label("last"))
    query = select(*keys, *times).select_from(ResultRow).join(ResultRow.series).where(ResultRow.run_id == run.id)
    if not (touched := session.execute(query.group_by(*keys)).all()):
        return
    hold_lock(session, "days")
    if (last := last_day(session, run.track)) is None:
        summarise_tracks(session, [run.track])
        return
    newest = max(row.last for row in touched).date()
    start = _start(session, max(last, newest))
    session.execute(delete(OpDay).where(OpDay.track == run.track, OpDay.day < start))
    if newest < last:
        summarise_days(session, run.track, days_changed_by(session, run))
        return
    for batch in batches(touched):
        names = {key.key: {getattr(row, key.key) for row in batch} for key in keys}
        _summarise(session, run.track, max(start, min(row.first for row in batch).date()), **names)


def summarise_tracks(session: Session, names: Iterable[str]) -> None:
    """Recompute all the summaries of these tracks."""
    hold_lock(session, "days")
    for track in names:
        session.execute(delete(OpDay).filter_by(track=track))
        if last := _newest_date(session, track):
            _summarise(session, track, _start(session, last.date()))


class ChangedDays(NamedTuple):
    """The days on which an op's summaries depend on a run's results."""

    op: str
    first: date
    last: date | None  # None if all later days may


def days_changed_by(session: Session, run: Run) -> list[ChangedDays]:
    """Find the days whose summaries depend on the run's results.

    A result matters until the day of its series' next result or, for a timing, the next timing of the same method.
    """
    later = aliased(ResultRow)
    alike = and_(
        later.median_s > 0,
        ~later.disturbed,
        of_normal_run(later),
        later.timing_method.is_not_distinct_from(ResultRow.timing_method),
    )
    following = select(later.measured_at).where(
        later.series_id == ResultRow.series_id,
        later.run_id != run.id,
        later.measured_at >= ResultRow.measured_at,
        or_(ResultRow.median_s.is_(None), ~and_(*USABLE), alike),
        ~is_excluded(session, later),
    )
    next_at = following.order_by(later.measured_at).limit(1).scalar_subquery().label("next_at")
    query = select(Series.op, ResultRow.measured_at, next_at).join_from(ResultRow, Series)
    by_op = defaultdict(list)
    for op, at, followed_at in session.connection().execute(query.where(ResultRow.run_id == run.id)):
        by_op[op].append((at, followed_at))
    changed = []
    for op, dates in by_op.items():
        own, followers = zip(*dates, strict=True)
        changed.append(ChangedDays(op, min(own).date(), max(followers).date() if all(followers) else None))
    return changed


def summarise_days(session: Session, track: str, changed: list[ChangedDays]) -> None:
    """Recompute these days after the past has changed. If the newest run was deleted, also add earlier days."""
    hold_lock(session, "days")
    known, newest = last_day(session, track), _newest_date(session, track)
    if known is None or newest is None:
        summarise_tracks(session, [track])
        return
    start, old_start = _start(session, newest.date()), _start(session, known)
    bounded = [days for days in changed if days.last and days.last >= start]
    for some in (*batches(bounded), *batches(days for days in changed if days.last is None)):
        first, final = min(days.first for days in some), max((days.last for days in some if days.last), default=None)
        _summarise(session, track, max(first, start), final, op={days.op for days in some})
    if start < old_start:
        _summarise(session, track, start, old_start - date.resolution)


def summarise_series(session: Session, changes: Changes) -> None:
    """Recompute the summaries of these series' ops, from the day on which each history changed."""
    changed: dict[str, set[ChangedDays]] = defaultdict(set)
    for ids in batches(changes):
        for key, track, op in session.execute(select(Series.id, Series.track, Series.op).where(Series.id.in_(ids))):
            changed[track].add(ChangedDays(op, changes[key].date(), None))
    for track, days in changed.items():
        summarise_days(session, track, list(days))


def summarise_missing(database: Database) -> None:
    """Summarise the tracks that have no summaries, as after a migration that dropped them."""
    with database.read() as session:
        tracks = session.scalars(select(Series.track).distinct()).all()
        missing = [track for track in tracks if last_day(session, track) is None]
    for track in missing:
        with database.write() as session:
            summarise_tracks(session, [track])


def last_day(session: Session, track: str) -> date | None:
    return session.scalar(select(func.max(OpDay.day)).filter_by(track=track))


def _newest_date(session: Session, track: str) -> datetime | None:
    latest = select(func.max(ResultRow.measured_at)).join(Series, Series.latest_result_id == ResultRow.id)
    return session.scalar(latest.where(Series.track == track))


def _start(session: Session, last: date) -> date:
    """Return the first day to summarise. It is counted from today at the latest, in case a result is in the future."""
    return window(min(last, database_now(session).date()))[0]


def _summarise(session: Session, track: str, first: date, final: date | None = None, /, **names: set[str]) -> None:
    def chosen(table: type[Series] | type[OpDay]) -> list[ColumnElement[bool]]:
        return [table.track == track, *(getattr(table, column).in_(among) for column, among in names.items())]

    midnight = datetime.combine(first, time(), UTC)
    eve, until = midnight - datetime.resolution, datetime.combine(final, time.max, UTC) if final else None
    ops: dict[tuple[str, str, str], DaySummaries] = defaultdict(lambda: DaySummaries(first))
    query = select(Series.id, Series.backend, Series.device, Series.op, Series.variant).where(*chosen(Series))
    runs = session.execute(select(func.count()).where(Run.track == track, Run.measured_at >= midnight)).scalar_one()
    size = POINTS_AT_ONCE // min(max(runs, PERIODS[0]), PERIODS[-1])
    for batch in batches(session.connection().execute(query).all(), size):
        ids = [row.id for row in batch]
        slow = slow_result_ids(session, ids)
        last = newest_points(session, ids, 1, until=eve)
        since = newest_points(session, ids, None, since=midnight, until=until)
        unsure = [key for key in ids if last[key] and not _is_enough(last[key][0], since[key], slow)]
        timings = newest_points(
            session, unsure, EARLIER_TIMINGS, timed=True, normal_runs=True, until=eve, since=eve - LONGEST_GAP
        )
        for row in batch:
            earlier = timings[row.id] + [point for point in last[row.id] if point not in timings[row.id]]
            ops[row.backend, row.device, row.op].add(earlier + since[row.id], not row.variant, slow)
    session.execute(delete(OpDay).where(*chosen(OpDay), OpDay.day.between(first, final or date.max)))
    rows = [
        vars(summary) | {"track": track, "backend": backend, "device": device, "op": op, "day": day}
        for (backend, device, op), summaries in ops.items()
        for day, summary in summaries.by_day().items()
    ]
    if rows:
        session.connection().execute(insert(OpDay), rows)


def _is_enough(last: Point, later: Points, slow_ids: Container[int]) -> bool:
    """Whether a series' last result has the only earlier timing that its later ones need."""
    counts = last.seconds > 0 and last.id not in slow_ids
    return counts and all(point.method == last.method for point in later if point.seconds)
