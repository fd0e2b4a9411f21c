"""A worker that freezes, or loses its network, inside a transaction would hold its run's lock for hours."""

from typing import Any

from sqlalchemy import event

from app.service import Service

LEAST_PATIENCE_SECONDS = 15  # detection computes between its statements


def release_locks_when_frozen(service: Service) -> None:
    """Have PostgreSQL end any transaction of this process that is silent for as long as a lease."""
    engine = service.database.engine
    if engine.dialect.name != "postgresql":
        return
    patience_ms = round(1000 * max(service.settings.lease_seconds, LEAST_PATIENCE_SECONDS))

    @event.listens_for(engine, "connect")
    def limit_silence(connection: Any, _record: object) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = {patience_ms}")
        connection.commit()

    engine.dispose()  # the connections made so far have no limit
