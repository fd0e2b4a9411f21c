"""Tidy the spaces in names, and merge the series that a no-break or zero-width space had split."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

NAMES = {
    "series": ("backend", "variant", "device", "track"),
    "tracked_cases": ("backend", "track"),
    "runs": ("backend", "device", "track", "suite", "commit"),
    "jobs": ("device",),
    "offers": ("device",),
    "alerts": ("backend", "device", "track"),
    "messages": ("track",),
}
# A copy of `tidy_name` as it was at this revision.
INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", name)).split()) or name


def upgrade() -> None:
    for kept, twin in _twins("series"):
        _merge_series(kept, twin)
    for _, twin in _twins("tracked_cases"):
        _run("DELETE FROM tracked_cases WHERE id = :twin", twin=twin)
    for table, columns in NAMES.items():
        for column in columns:
            for name in _run(f'SELECT DISTINCT "{column}" FROM {table}').scalars().all():
                if name and tidy(name) != name:
                    _run(f'UPDATE {table} SET "{column}" = :new WHERE "{column}" = :old', new=tidy(name), old=name)
    schedules = sa.table("schedules", sa.column("id"), sa.column("run", sa.JSON))
    for key, order in op.get_bind().execute(sa.select(schedules)).all():
        tidied = {field: tidy(order[field]) for field in NAMES["runs"] if order.get(field)}
        op.execute(schedules.update().where(schedules.c.id == key).values(run=order | tidied))


def _twins(table: str) -> list[tuple[int, int]]:
    """Pair the oldest row with each later row that has the same case and the same names once they are tidied."""
    groups = defaultdict(list)
    rows: Any = _run(f"SELECT id, case_id, {', '.join(NAMES[table])} FROM {table} ORDER BY id")
    for key, case_id, *names in rows:
        groups[case_id, *map(tidy, names)].append(key)
    return [(kept, twin) for kept, *twins in groups.values() for twin in twins]


def _merge_series(kept: int, twin: int) -> None:
    """Merge `twin` into `kept`. If both have a threshold, or are in the same alert, the row of `kept` stays."""
    in_both = "SELECT alert_id FROM alert_members WHERE series_id IN (:kept, :twin) GROUP BY 1 HAVING count(*) = 2"
    last = """(
        SELECT r.{column} FROM results r WHERE r.series_id = :kept ORDER BY EXISTS (
            SELECT 1 FROM exclusions x JOIN environments e ON x.node IN (e.gpu_uuid, e.host)
            WHERE e.id = r.environment_id AND x.since <= r.measured_at AND r.measured_at < x.until
        ), r.measured_at DESC, r.id DESC LIMIT 1
    )"""
    statements = [
        f"UPDATE alerts SET series_count = series_count - 1 WHERE id IN ({in_both})",
        f"DELETE FROM alert_members WHERE series_id = :twin AND alert_id IN ({in_both})",
        *(
            f"DELETE FROM {table} WHERE series_id = :twin AND :kept IN (SELECT series_id FROM {table})"
            for table in ("thresholds", "plans", "retirements")
        ),
        *(
            f"UPDATE {table} SET series_id = :kept WHERE series_id = :twin"
            for table in ("results", "alert_members", "mutes", "thresholds", "plans", "retirements")
        ),
        "DELETE FROM series WHERE id = :twin",
        f"UPDATE series SET latest_result_id = {last.format(column='id')}, "
        f"latest_outcome = {last.format(column='outcome')} WHERE id = :kept",
    ]
    for statement in statements:
        _run(statement, kept=kept, twin=twin)


def _run(statement: str, **values: object) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)
