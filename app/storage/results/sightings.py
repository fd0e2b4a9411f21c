"""Keeping the date on which each environment was first seen, which tells a newer software stack from an older one."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from app.storage.db.statements import batches
from app.storage.db.tables import Environment, Remeasurement, ResultRow, Run

# Ingest may add up to this much to `first_seen`, to keep the order of a file's lines.
ORDER_OF_LINES = timedelta(seconds=1)

Moves = list[tuple[str, datetime]]  # each stack whose `first_seen` changed, with the earlier of its old and new dates


def backdate_environments(session: Session, run: Run) -> Moves:
    """Move `first_seen` back to the run's results, so that it does not depend on the order in which files arrive."""
    columns = (Environment.id, Environment.stack, Environment.first_seen, func.min(ResultRow.measured_at).label("at"))
    query = select(*columns).join_from(ResultRow, Environment).where(ResultRow.run_id == run.id)
    older = [row for row in session.execute(query.group_by(Environment.id)) if row.at < row.first_seen - ORDER_OF_LINES]
    if older:
        session.execute(update(Environment), [{"id": row.id, "first_seen": row.at} for row in older])
    return [(row.stack, row.at) for row in older]


def refresh_sightings(session: Session, environment_ids: Collection[str]) -> Moves:
    """Recompute `first_seen` after results were deleted or redated, and delete the environments that nothing uses."""
    firsts = [
        select(func.min(table.measured_at)).where(table.environment_id == Environment.id).scalar_subquery()
        for table in (ResultRow, Remeasurement)
    ]
    moves = []
    for batch in batches(environment_ids):
        query = select(Environment.id, Environment.stack, Environment.first_seen, *firsts)
        for key, stack, known, *dates in session.execute(query.where(Environment.id.in_(batch))).all():
            if not any(dates):
                session.execute(delete(Environment).filter_by(id=key))
                moves.append((stack, known))
            elif abs((first := min(filter(None, dates))) - known) > ORDER_OF_LINES:
                session.execute(update(Environment).filter_by(id=key).values(first_seen=first))
                moves.append((stack, min(first, known)))
    return moves
