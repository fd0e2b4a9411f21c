"""Backdating results that are dated in the future, where they would hide every later failure.

Earlier releases stored any date. A clock that is a little fast, or that is set back, still leaves such results.
"""

from collections import defaultdict
from datetime import datetime
from typing import Any

from sqlalchemy import Select, bindparam, func, literal, select, update
from sqlalchemy.orm import Session, aliased

from app.storage.db.columns import UtcDateTime
from app.storage.db.statements import batches, database_now
from app.storage.db.tables import ResultRow, Run, Series
from app.storage.results.history import LONG_AGO, NEWEST_FIRST, Changes, date_runs, lock_exclusions, refresh_latest
from app.storage.results.sightings import refresh_sightings

_TICK = datetime.resolution


def series_in_the_future(session: Session, run: Run | None = None) -> list[int]:
    """Return the ids of the series whose latest result is in the future, among the run's series or among all."""
    query = select(Series.id)
    if run:
        query = query.where(Series.id.in_(select(ResultRow.series_id).filter_by(run_id=run.id)))
    latest_at = select(ResultRow.measured_at).where(ResultRow.id == Series.latest_result_id).scalar_subquery()
    return list(session.scalars(query.where(latest_at > database_now(session))))


def move_back(session: Session, series_ids: list[int], ending: Run | None = None) -> Changes:
    """Backdate these series' future results.

    Return the changes to their histories, except those of the `ending` run.
    """
    if not series_ids:
        return {}
    lock_exclusions(session, shared=True)
    now = database_now(session)
    claimed: dict[int, datetime] = defaultdict(lambda: now)  # by run, the latest date that it gave
    environments, changes = set(), {}
    for ids in batches(series_ids):
        limits: dict[int, datetime] = defaultdict(lambda: now)  # by series
        moves = []
        for row in session.execute(_future_results(now).where(ResultRow.series_id.in_(ids))).all():
            # All that is known is that it was measured before its run ended, and before the results that arrived after
            # it.
            limits[row.series_id] = min(limits[row.series_id], row.ended_at or now, row.overtaken_at or now) - _TICK
            moves.append({"key": row.id, "new": limits[row.series_id]})
            claimed[row.run_id] = max(claimed[row.run_id], row.measured_at)
            environments.add(row.environment_id)
            if not ending or row.run_id != ending.id:
                changes[row.series_id] = limits[row.series_id]
        if moves:
            session.flush()
            moving = update(ResultRow).filter_by(id=bindparam("key")).values(measured_at=bindparam("new"))
            session.connection().execute(moving, moves)
    refresh_latest(session, series_ids)
    refresh_sightings(session, environments)
    for run_id, date in sorted(claimed.items()):
        run = session.get_one(Run, run_id)
        run.notes = [
            *run.notes,
            f"Results dated in the future, up to {date:%Y-%m-%d %H:%M} UTC, were given earlier dates.",
        ]
    date_runs(session, Run.id.in_(claimed))
    return changes


def _future_results(now: datetime) -> Select[*tuple[Any, ...]]:
    """Select the future results, newest first.

    `overtaken_at` is the earliest valid date among the results that other runs stored after this one.
    """
    earlier, later = aliased(ResultRow), aliased(ResultRow)
    before = select(func.max(earlier.measured_at)).where(earlier.series_id == ResultRow.series_id)
    before = before.where(earlier.measured_at <= now, earlier.id < ResultRow.id).correlate(ResultRow)
    overtaken = select(func.min(later.measured_at)).where(
        later.series_id == ResultRow.series_id,
        later.measured_at > func.coalesce(before.scalar_subquery(), literal(LONG_AGO, UtcDateTime)),
        later.measured_at <= now,
        later.id > ResultRow.id,
        later.run_id != ResultRow.run_id,
    )
    own = (ResultRow.id, ResultRow.series_id, ResultRow.measured_at, ResultRow.run_id, ResultRow.environment_id)
    query = select(*own, Run.ended_at, overtaken.scalar_subquery().label("overtaken_at")).join(Run)
    return query.where(ResultRow.measured_at > now).order_by(*NEWEST_FIRST)
