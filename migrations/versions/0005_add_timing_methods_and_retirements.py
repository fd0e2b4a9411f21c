"""Add timing methods and retirements, and point each series at its last result that counts."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
COVERED = ["run_id", "environment_id", "outcome", "median_s", "disturbed", "timing_method"]


def upgrade() -> None:
    for flag in ("cuda_graph", "blocked"):
        op.add_column("runs", sa.Column(flag, sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("messages", sa.Column("worse", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.execute("UPDATE messages SET worse = true WHERE subject LIKE 'opwatch: Worse now: %'")
    op.execute("UPDATE messages SET state = 'new' WHERE state = 'held'")
    op.add_column("alert_members", sa.Column("drifts", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("alert_members", sa.Column("told_s", sa.Double(), nullable=True))
    op.execute("UPDATE alert_members SET told_s = after_s")
    _add_timing_methods()
    _skip_excluded_results()
    _add_retirements()


def _add_timing_methods() -> None:
    for table in ("results", "remeasurements", "alert_members"):
        op.add_column(table, sa.Column("timing_method", sa.Text(), nullable=True))
    if op.get_bind().dialect.name == "postgresql":
        # Its JSON operators refuse a document with a NUL or a lone surrogate anywhere, as a reason may hold.
        method = r"regexp_replace(details::text, '\\u(0000|d[89a-f]..)', '\\ufffd', 'g')::json -> 'timing' ->> 'method'"
        op.drop_index("ix_results_series_id", "results")
        op.execute(f"UPDATE results SET timing_method = {method} WHERE {method} <> ''")
        op.create_index(
            "ix_results_series_id", "results", ["series_id", "measured_at", "id"], postgresql_include=COVERED
        )
    else:
        method = "json_extract(details, '$.timing.method')"
        op.execute(f"UPDATE results SET timing_method = {method} WHERE {method} <> ''")
    for table, key in (("remeasurements", "result_id"), ("alert_members", "first_bad_id")):
        op.execute(f"UPDATE {table} SET timing_method = (SELECT timing_method FROM results WHERE id = {table}.{key})")


def _skip_excluded_results() -> None:
    last_that_counts = """(
        SELECT r.{column} FROM results r WHERE r.series_id = series.id AND NOT EXISTS (
            SELECT 1 FROM exclusions x JOIN environments e ON x.node IN (e.gpu_uuid, e.host)
            WHERE e.id = r.environment_id AND x.since <= r.measured_at AND r.measured_at < x.until
        ) ORDER BY r.measured_at DESC, r.id DESC LIMIT 1
    )"""
    key, outcome = (last_that_counts.format(column=column) for column in ("id", "outcome"))
    op.execute(
        f"UPDATE series SET latest_result_id = {key}, latest_outcome = {outcome} WHERE {key} <> latest_result_id"
    )


def _add_retirements() -> None:
    op.create_table(
        "retirements",
        sa.Column("series_id", ID, nullable=False),
        sa.Column("result_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_retirements_series_id")),
        sa.PrimaryKeyConstraint("series_id", name=op.f("pk_retirements")),
    )
    op.execute("""
        INSERT INTO retirements (series_id, result_id)
        SELECT s.id, s.latest_result_id FROM series s JOIN results r ON r.id = s.latest_result_id
        WHERE s.id IN (SELECT series_id FROM plans WHERE NOT offered)
        OR s.id IN (
            SELECT m.series_id FROM alert_members m JOIN alerts a ON a.id = m.alert_id
            WHERE a.state = 'accepted' AND m.symptom = 'vanished' AND m.recovered_at IS NULL
        )
        OR EXISTS (
            SELECT 1 FROM tracked_cases t
            WHERE t.case_id = s.case_id AND t.backend = s.backend AND t.track = s.track AND t.stopped_at > r.measured_at
        )
    """)
