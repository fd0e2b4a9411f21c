"""Separate the imported series that several hosts, or the traces of several models, have shared.

One of them keeps the stored name, so nothing changes where there was only one. The others' results move to series under
the names that their imports get from now on, which the server then judges again.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

# These are as the importers had them at this revision.
INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
THROWAWAY_HOST = re.compile(
    r"[0-9a-f]{12}|fv-az\d+-\d+|(runner|pkr)vm\w+|Mac-\d{13}.*|runner-.+-project-\d+-concurrent-\d+.*"
    r"|.+-(?![a-z]*\d+$)[bcdfghj-np-tv-xz24-9]{5}|.*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}.*"
)
TRACES = "torch-profiler"
LAST = """(
    SELECT r.{column} FROM results r WHERE r.series_id = series.id ORDER BY EXISTS (
        SELECT 1 FROM exclusions x JOIN environments e ON x.node IN (e.gpu_uuid, e.host)
        WHERE e.id = r.environment_id AND x.since <= r.measured_at AND r.measured_at < x.until
    ), r.measured_at DESC, r.id DESC LIMIT 1
)"""
SERIES = ("case_id", "backend", "variant", "device", "track", "op", "on_cpu")
COPIED = {"mutes": "until, note", "thresholds": "min_change", "output_watches": "after_id, until_id"}
# For each table, the SQL for the run that a row belongs to.
FOLLOWING = {
    "flags": "run_id",
    "absences": "run_id",
    "problems": "COALESCE((SELECT run_id FROM results WHERE id = problems.first_bad_id), run_id)",
    "snapshots": "(SELECT run_id FROM results WHERE id = COALESCE(snapshots.first_id, snapshots.last_id))",
    "results": "run_id",
}


def upgrade() -> None:
    op.create_table(
        "kept_names",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kept", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_kept_names")),
    )
    for stored, names in _devices_by_run().items():
        _separate("device", stored, names)
    traces: Any = _run("SELECT id, suite FROM runs WHERE import_format = :name AND backend = :name", name=TRACES)
    _separate(
        "backend", TRACES, {key: (suite or TRACES).removesuffix("-profiler") + "-profiler" for key, suite in traces}
    )


def _devices_by_run() -> dict[str, dict[int, str]]:
    """Map each stored device name to the new device name of each Google Benchmark run that used it."""
    rows: Any = _run(
        """SELECT runs.id, series.device, environments.host FROM runs
        JOIN results ON results.id = (SELECT MIN(id) FROM results WHERE run_id = runs.id)
        JOIN series ON series.id = results.series_id JOIN environments ON environments.id = results.environment_id
        WHERE import_format = 'google-benchmark' AND runs.device IS NULL AND series.device LIKE 'Unnamed %machine'"""
    )
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for run_id, stored, given in rows:
        host = " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", (given or "")[:100])).split())
        lasts = host and not THROWAWAY_HOST.fullmatch(host)
        found[stored][run_id] = f"{host} ({stored.removeprefix('Unnamed ')})" if lasts else stored
    return found


def _separate(column: str, stored: str, names: dict[int, str]) -> None:
    """Give the runs the device or backend names in `names`. A name that is already in use is skipped."""
    in_use = set(_run(f"SELECT DISTINCT {column} FROM series").scalars()) - {stored}
    names = {run_id: name for run_id, name in sorted(names.items()) if name not in in_use}
    if names and stored not in names.values():
        [(keeper, _)] = Counter(names.values()).most_common(1)
        _run("INSERT INTO kept_names (name, kept) VALUES (:name, :kept)", name=keeper, kept=stored)
        names = {run_id: name for run_id, name in names.items() if name != keeper}
    for name in sorted(set(names.values()) - {stored}):
        # The ids go in the SQL text, since there may be more of them than a statement can take as parameters.
        run_ids = ", ".join(str(run_id) for run_id in names if names[run_id] == name)
        for series_id in _run(f"SELECT DISTINCT series_id FROM results WHERE run_id IN ({run_ids})").scalars().all():
            _move(series_id, column, name, run_ids)
        if column == "backend":
            _run(f"UPDATE runs SET backend = :name WHERE id IN ({run_ids})", name=name)
        # `migrate_database` makes a track's summaries again when it has none.
        _run(f"DELETE FROM op_days WHERE track IN (SELECT track FROM runs WHERE id IN ({run_ids}))")
    _run(
        f"""UPDATE alerts SET {column} = (
            SELECT CASE WHEN MIN({column}) = MAX({column}) THEN MIN({column}) END
            FROM problems JOIN series ON series.id = series_id WHERE alert_id = alerts.id)
        WHERE {column} = :stored AND id IN (SELECT alert_id FROM problems)""",
        stored=stored,
    )


def _move(old: int, column: str, name: str, run_ids: str) -> None:
    """Move these runs' results from series `old` to a new series. If `old` has no other results, just rename it."""
    if not _run(f"SELECT 1 FROM results WHERE series_id = :old AND run_id NOT IN ({run_ids}) LIMIT 1", old=old).all():
        _run(f"UPDATE series SET {column} = :name WHERE id = :old", name=name, old=old)
        return
    values = ", ".join("CAST(:name AS TEXT)" if each == column else each for each in SERIES)
    copy = f"INSERT INTO series ({', '.join(SERIES)}) SELECT {values} FROM series WHERE id = :old RETURNING id"
    ids = {"old": old, "new": _run(copy, name=name, old=old).scalar_one()}
    _run(
        """INSERT INTO stale_series (series_id, since, deleted, judged)
        SELECT series.id, MIN(measured_at), TRUE, FALSE FROM series JOIN results ON series_id = :old
        WHERE series.id IN (:old, :new) AND series.id NOT IN (SELECT series_id FROM stale_series) GROUP BY series.id""",
        **ids,
    )
    for table, columns in COPIED.items():
        _run(
            f"INSERT INTO {table} (series_id, {columns}) SELECT :new, {columns} FROM {table} WHERE series_id = :old",
            **ids,
        )
    for table, run in FOLLOWING.items():
        _run(f"UPDATE {table} SET series_id = :new WHERE series_id = :old AND {run} IN ({run_ids})", **ids)
    latest = f"latest_result_id = {LAST.format(column='id')}, latest_outcome = {LAST.format(column='outcome')}"
    _run(f"UPDATE series SET {latest} WHERE id IN (:old, :new)", **ids)


def _run(statement: str, **values: object) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)
