"""Work that repeats in the background, such as ending the transactions of frozen processes."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from functools import partial

from sqlalchemy import text

from app.runtime.logs import surviving_failure
from app.runtime.service import Service
from app.storage.db.database import APPLICATION, Database
from app.storage.db.statements import is_postgresql

STOP_SECONDS = 2  # after this, a thread that still waits for a lock or a slow peer is abandoned


@contextmanager
def repeating(
    name: str, action: Callable[[], object], every_s: float, first_after_s: float | None = None
) -> Iterator[None]:
    """Call `action` periodically from a thread while the block runs. A failure is logged, and the calls go on."""
    stop = threading.Event()

    def repeat() -> None:
        pause_s = every_s if first_after_s is None else first_after_s
        while not stop.wait(pause_s):
            pause_s = every_s
            with surviving_failure(name):
                action()

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(STOP_SECONDS)


def watching_for_frozen(service: Service) -> AbstractContextManager[None]:
    """End frozen processes' transactions from a separate thread, since any other thread may be blocked by one."""
    watch = partial(end_frozen_transactions, service.database, service.settings.lease_seconds)
    return repeating("check for frozen processes", watch, service.settings.pulse_seconds)


# Ending the transactions of a process that froze or lost its network, which would otherwise hold locks for hours.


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
