"""Ending the transactions of a process that froze or lost its network, which would otherwise hold locks for hours."""

import logging
from datetime import timedelta

from sqlalchemy import text

from app.db.database import APPLICATION, Database
from app.db.statements import is_postgresql

LEAST_PATIENCE_SECONDS = 15  # detection computes between its statements

# idle_in_transaction_session_timeout would miss one that froze while rows were on their way, in either direction.
_END_THOSE_IN_THE_WAY = text("""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = :application
      AND wait_event_type = 'Client' AND state_change < clock_timestamp() - :patience
      AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock')
""")

log = logging.getLogger(__name__)


def end_frozen_transactions(database: Database, lease_seconds: float) -> None:
    """Roll back each opwatch transaction that blocks another, if its process has been silent for half a lease."""
    patience_s = max(lease_seconds / 2, LEAST_PATIENCE_SECONDS)
    with database.read() as session:
        values = {"application": APPLICATION, "patience": timedelta(seconds=patience_s)}
        if is_postgresql(session) and any(session.scalars(_END_THOSE_IN_THE_WAY, values)):
            log.warning("Ended a blocking transaction, because its process had been silent for %g s", patience_s)
