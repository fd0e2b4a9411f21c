"""Bring three kinds of old rows into today's form, so that no other code has to know of them."""

import hashlib
import json
import re
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

DATE = sa.DateTime(timezone=True)


def upgrade() -> None:
    _date_alert_events()
    _store_broken_time_limits()
    _digest_requests_again()


def _date_alert_events() -> None:
    """Triage that has no date gets the time at which its alert opened, and stays first in its history."""
    connection = op.get_bind()
    events = sa.table("alert_events", sa.column("id"), sa.column("alert_id"), sa.column("at", DATE))
    alerts = sa.table("alerts", sa.column("id"), sa.column("opened_at", DATE))
    first_dated = sa.select(sa.func.min(events.c.at)).where(events.c.alert_id == alerts.c.id).scalar_subquery()
    undated = sa.select(events.c.alert_id).where(events.c.at.is_(None))
    query = sa.select(alerts.c.id, alerts.c.opened_at, first_dated).where(alerts.c.id.in_(undated))
    for alert_id, opened_at, first_at in connection.execute(query).all():
        at = min(opened_at, first_at - datetime.resolution) if first_at else opened_at  # an inherited event is older
        connection.execute(events.update().where(events.c.alert_id == alert_id, events.c.at.is_(None)).values(at=at))
    with op.batch_alter_table("alert_events", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.alter_column("at", existing_type=DATE, nullable=False)


def _store_broken_time_limits() -> None:
    """Store each timeout's limit as a field. Version 0.1.0 gave it only in the text of the reason."""
    connection = op.get_bind()
    results = sa.table("results", sa.column("id"), sa.column("status"), sa.column("details", sa.JSON))
    timeouts = sa.select(results.c.id, results.c.details).where(results.c.status == "timeout")
    for result_id, details in connection.execute(timeouts).all():
        limit = re.match(r"no progress for (\d{1,5}(?:\.\d+)?) s", details.get("reason") or "")
        if limit and "timeout_s" not in details:
            completed = details | {"timeout_s": float(limit[1])}
            connection.execute(results.update().where(results.c.id == result_id).values(details=completed))


def _digest_requests_again() -> None:
    """Recompute request digests without empty fields. One is left blank if the run's request cannot be rebuilt."""
    connection = op.get_bind()
    plain = ("backend", "suite", "suite_revision", "track", "device", "host", "environment", "commit")
    fields: list[sa.ColumnClause[Any]] = [
        *map(sa.column, plain),
        *(sa.column(name, sa.Boolean) for name in ("all_plans", "cuda_graph")),
        *(sa.column(name, sa.JSON) for name in ("ops", "dtypes", "labels")),
    ]
    runs = sa.table("runs", *map(sa.column, ("id", "order_digest")), *fields)
    for run in connection.execute(sa.select(runs).where(runs.c.order_digest.is_not(None))).mappings().all():
        stored = {field.name: run[field.name] for field in fields} | {"cases": None}
        digest = ""
        for request in (stored, stored | {"suite_revision": None}):  # the run has a revision even if none was asked for
            before = {k: v for k, v in request.items() if v or k not in ("cuda_graph", "suite_revision")}
            if _digest(before) == run["order_digest"]:
                digest = _digest({k: v for k, v in request.items() if v})
        connection.execute(runs.update().where(runs.c.id == run["id"]).values(order_digest=digest))


def _digest(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
