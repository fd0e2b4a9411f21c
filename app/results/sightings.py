"""When each environment was first seen, which tells an upgrade from a straggler."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from app.db.statements import batches
from app.db.tables import Environment, Remeasurement, ResultRow

ORDER_OF_LINES = timedelta(seconds=1)  # what ingest may add to an environment's first sighting


def refresh_sightings(session: Session, environment_ids: Collection[str]) -> None:
    """Call it after results have been deleted or given another date. An environment that nothing uses goes."""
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
