"""When each environment was first seen, which tells an upgrade from a straggler."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from app.db.statements import batches
from app.db.tables import Environment, Remeasurement, ResultRow, Run

ORDER_OF_LINES = timedelta(seconds=1)  # what ingest may add to an environment's first sighting


def backdate_environments(session: Session, run: Run) -> dict[str, datetime]:
    """A first sighting must not depend on the order of the files. Gives those that this import has moved."""
    query = select(Environment.id, Environment.first_seen, func.min(ResultRow.measured_at)).join_from(
        ResultRow, Environment
    )
    rows = session.execute(query.where(ResultRow.run_id == run.id).group_by(Environment.id)).all()
    if moved := {key: at for key, known, at in rows if at < known - ORDER_OF_LINES}:
        session.execute(update(Environment), [{"id": key, "first_seen": at} for key, at in moved.items()])
    return moved


def refresh_sightings(session: Session, environment_ids: Collection[str]) -> dict[str, datetime]:
    """Call it after results have been deleted or given another date. An environment that nothing uses goes.

    Gives those that have moved, each with the earlier of its two dates.
    """
    moved = {}
    firsts = [
        select(func.min(table.measured_at)).where(table.environment_id == Environment.id).scalar_subquery()
        for table in (ResultRow, Remeasurement)
    ]
    for batch in batches(environment_ids):
        query = select(Environment.id, Environment.first_seen, *firsts).where(Environment.id.in_(batch))
        for key, known, *dates in session.execute(query).all():
            if not any(dates):
                session.execute(delete(Environment).filter_by(id=key))
            elif abs((first := min(filter(None, dates))) - known) > ORDER_OF_LINES:
                session.execute(update(Environment).filter_by(id=key).values(first_seen=first))
                moved[key] = min(first, known)
    return moved
