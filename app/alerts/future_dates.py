"""Moving back the results that are dated in the future, where they would hide every later failure.

The release stored any date. A clock that is a little fast, or that is set back, still leaves such results.
"""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.alerts.revision import revise
from app.db.statements import database_now
from app.db.tables import Alert, AlertMember, ResultRow, Run, Series
from app.results.history import ORDER, lock_exclusions, refresh_latest
from app.results.sightings import refresh_sightings

_TICK = datetime.resolution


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
    for series_id in series_ids:
        query = select(
            ResultRow.id, ResultRow.measured_at, ResultRow.run_id, ResultRow.environment_id, Run.ended_at
        ).join(Run)
        rows = session.execute(query.where(ResultRow.series_id == series_id).order_by(*ORDER)).all()
        sound = [row for row in rows if row.measured_at <= now]
        limit = now
        for row in reversed(rows[len(sound) :]):
            # All that is known is that it came before its run ended, and before the newer results that arrived later.
            before = max((other.measured_at for other in sound if other.id < row.id), default=None)
            later = (o.measured_at for o in sound if o.id > row.id and o.run_id != row.run_id)
            newer = (at for at in later if before is None or at > before)
            limit = min(limit, row.ended_at or now, *newer) - _TICK
            session.execute(update(ResultRow).filter_by(id=row.id).values(measured_at=limit))
            for column in (AlertMember.since, AlertMember.recovered_at):
                spells = update(AlertMember).where(AlertMember.series_id == series_id, column == row.measured_at)
                session.execute(spells.values({column: limit}))
            claimed[row.run_id] = max(claimed[row.run_id], row.measured_at)
            environments.add(row.environment_id)
            if not ending or row.run_id != ending.id:
                judged_before.add(series_id)
    refresh_latest(session, series_ids)
    refresh_sightings(session, environments)
    for run_id, date in sorted(claimed.items()):
        run = session.get_one(Run, run_id)
        run.notes = [*run.notes, f"Results dated in the future, up to {date:%Y-%m-%d %H:%M} UTC, were moved back."]
    if judged_before:
        session.execute(update(Alert).where(Alert.last_seen_at > now).values(last_seen_at=now))
        revise(session, judged_before)
