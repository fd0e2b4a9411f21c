"""Moving back the results that are dated in the future, where they would hide every later failure.

The release stored any date. A clock that is a little fast, or that is set back, still leaves such results.
"""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Select, bindparam, func, literal, select, update
from sqlalchemy.orm import Session, aliased

from app.alerts.revision import revise
from app.db.columns import UtcDateTime
from app.db.statements import batches, database_now
from app.db.tables import Alert, AlertMember, ResultRow, Run, Series
from app.results.days import summarise_series
from app.results.history import NEWEST_FIRST, lock_exclusions, refresh_latest
from app.results.sightings import refresh_sightings

_TICK = datetime.resolution
_LONG_AGO = datetime(1969, 1, 1, tzinfo=UTC)


def series_in_the_future(session: Session, run: Run | None = None) -> list[int]:
    """Among this run's, or among all."""
    query = select(Series.id)
    if run:
        query = query.where(Series.id.in_(select(ResultRow.series_id).filter_by(run_id=run.id)))
    latest_at = select(ResultRow.measured_at).where(ResultRow.id == Series.latest_result_id).scalar_subquery()
    return list(session.scalars(query.where(latest_at > database_now(session))))


def move_back(session: Session, series_ids: list[int], ending: Run | None = None) -> None:
    """Call it before locking the alerts. The results of a run that is `ending` are left for its end to judge."""
    if not series_ids:
        return
    lock_exclusions(session, shared=True)
    now = database_now(session)
    claimed: dict[int, datetime] = defaultdict(lambda: now)  # by run, the latest date that it gave
    environments, judged_before = set(), set()
    for ids in batches(series_ids):
        limits: dict[int, datetime] = defaultdict(lambda: now)  # by series
        moves = []
        for row in session.execute(_future_results(now).where(ResultRow.series_id.in_(ids))).all():
            # All that is known is that it came before its run ended, and before the newer results that arrived later.
            limits[row.series_id] = min(limits[row.series_id], row.ended_at or now, row.overtaken_at or now) - _TICK
            moves.append({"key": row.id, "series": row.series_id, "old": row.measured_at, "new": limits[row.series_id]})
            claimed[row.run_id] = max(claimed[row.run_id], row.measured_at)
            environments.add(row.environment_id)
            if not ending or row.run_id != ending.id:
                judged_before.add(row.series_id)
        _move(session, moves)
    refresh_latest(session, series_ids)
    refresh_sightings(session, environments)
    for run_id, date in sorted(claimed.items()):
        run = session.get_one(Run, run_id)
        run.notes = [
            *run.notes,
            f"Results dated in the future, up to {date:%Y-%m-%d %H:%M} UTC, were given earlier dates.",
        ]
    if judged_before:
        session.execute(update(Alert).where(Alert.last_seen_at > now).values(last_seen_at=now))
        revise(session, judged_before)
        summarise_series(session, judged_before)


def _future_results(now: datetime) -> Select[*tuple[Any, ...]]:
    """Newest first. `overtaken_at` is the first date among the sound results of other runs that came after it."""
    earlier, later = aliased(ResultRow), aliased(ResultRow)
    before = select(func.max(earlier.measured_at)).where(earlier.series_id == ResultRow.series_id)
    before = before.where(earlier.measured_at <= now, earlier.id < ResultRow.id).correlate(ResultRow)
    overtaken = select(func.min(later.measured_at)).where(
        later.series_id == ResultRow.series_id,
        later.measured_at > func.coalesce(before.scalar_subquery(), literal(_LONG_AGO, UtcDateTime)),
        later.measured_at <= now,
        later.id > ResultRow.id,
        later.run_id != ResultRow.run_id,
    )
    own = (ResultRow.id, ResultRow.series_id, ResultRow.measured_at, ResultRow.run_id, ResultRow.environment_id)
    query = select(*own, Run.ended_at, overtaken.scalar_subquery().label("overtaken_at")).join(Run)
    return query.where(ResultRow.measured_at > now).order_by(*NEWEST_FIRST)


def _move(session: Session, moves: list[dict[str, Any]]) -> None:
    if not moves:
        return
    session.flush()
    statements = [update(ResultRow).filter_by(id=bindparam("key")).values(measured_at=bindparam("new"))]
    for column in (AlertMember.since, AlertMember.recovered_at):
        spells = update(AlertMember).where(AlertMember.series_id == bindparam("series"), column == bindparam("old"))
        statements.append(spells.values({column: bindparam("new")}))
    for statement in statements:
        session.connection().execute(statement, moves)
