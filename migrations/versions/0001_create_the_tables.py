"""Create the tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INT64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "cases",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("canonical", sa.JSON(), nullable=False),
        sa.Column("source", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_cases")),
    )
    op.create_table(
        "environments",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_environments")),
    )
    op.create_table(
        "runs",
        sa.Column("id", INT64, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("suite", sa.Text(), nullable=True),
        sa.Column("import_format", sa.Text(), nullable=True),
        sa.Column("backend", sa.Text(), nullable=True),
        sa.Column("track", sa.Text(), nullable=False),
        sa.Column("all_plans", sa.Boolean(), nullable=False),
        sa.Column("cases_total", INT64, nullable=False),
        sa.Column("cases_done", INT64, nullable=False),
        sa.Column("status_counts", sa.JSON(), nullable=False),
        sa.Column("outcome_counts", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("plugin_ops", sa.JSON(), nullable=False),
        sa.Column("alive_until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_workers")),
    )
    op.create_table(
        "alerts",
        sa.Column("id", INT64, nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=False),
        sa.Column("device", sa.Text(), nullable=False),
        sa.Column("track", sa.Text(), nullable=False),
        sa.Column("run_id", INT64, nullable=False),
        sa.Column("series_count", INT64, nullable=False),
        sa.Column("opened_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("resolved_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_alerts_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alerts")),
    )
    op.create_index("ix_alerts_state", "alerts", ["state", "id"])
    op.create_table(
        "jobs",
        sa.Column("id", INT64, nullable=False),
        sa.Column("run_id", INT64, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("device", sa.Text(), nullable=True),
        sa.Column("case_ids", sa.JSON(), nullable=False),
        sa.Column("first_position", INT64, nullable=False),
        sa.Column("cases_done", INT64, nullable=False),
        sa.Column("attempt", INT64, nullable=False),
        sa.Column("losses", INT64, nullable=False),
        sa.Column("worker_name", sa.Text(), nullable=True),
        sa.Column("leased_until", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_jobs_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
    )
    op.create_index("ix_jobs_run_id", "jobs", ["run_id"])
    op.create_index("ix_jobs_state", "jobs", ["state", "id"])
    op.create_table(
        "offers",
        sa.Column("worker_name", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=False),
        sa.Column("device", sa.Text(), nullable=True),
        sa.Column("missing", sa.Text(), nullable=True),
        sa.Column("ops", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["worker_name"], ["workers.name"], name=op.f("fk_offers_worker_name")),
        sa.PrimaryKeyConstraint("worker_name", "backend", name=op.f("pk_offers")),
    )
    op.create_table(
        "series",
        sa.Column("id", INT64, nullable=False),
        sa.Column("case_id", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("device", sa.Text(), nullable=False),
        sa.Column("track", sa.Text(), nullable=False),
        sa.Column("op", sa.Text(), nullable=False),
        sa.Column("on_cpu", sa.Boolean(), nullable=False),
        sa.Column("latest_result_id", INT64, nullable=True),
        sa.Column("latest_outcome", sa.String(16), nullable=True),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_series_case_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_series")),
        sa.UniqueConstraint("case_id", "backend", "variant", "device", "track", name=op.f("uq_series_case_id")),
    )
    op.create_index("ix_series_track", "series", ["track", "op", "id"])
    op.create_table(
        "results",
        sa.Column("id", INT64, nullable=False),
        sa.Column("run_id", INT64, nullable=False),
        sa.Column("position", INT64, nullable=False),
        sa.Column("series_id", INT64, nullable=False),
        sa.Column("environment_id", sa.Text(), nullable=False),
        sa.Column("measured_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("outcome", sa.String(16), nullable=False),
        sa.Column("checked", sa.Boolean(), nullable=False),
        sa.Column("median_s", sa.Double(), nullable=True),
        sa.Column("disturbed", sa.Boolean(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["environment_id"], ["environments.id"], name=op.f("fk_results_environment_id")),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_results_run_id")),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_results_series_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_results")),
    )
    op.create_index("ix_results_run_id", "results", ["run_id", "position", "id"])
    op.create_index("ix_results_series_id", "results", ["series_id", "measured_at", "id"])
    op.create_table(
        "alert_members",
        sa.Column("alert_id", INT64, nullable=False),
        sa.Column("series_id", INT64, nullable=False),
        sa.Column("first_bad_id", INT64, nullable=False),
        sa.Column("last_good_id", INT64, nullable=True),
        sa.Column("recovered_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name=op.f("fk_alert_members_alert_id")),
        sa.ForeignKeyConstraint(["first_bad_id"], ["results.id"], name=op.f("fk_alert_members_first_bad_id")),
        sa.ForeignKeyConstraint(["last_good_id"], ["results.id"], name=op.f("fk_alert_members_last_good_id")),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_alert_members_series_id")),
        sa.PrimaryKeyConstraint("alert_id", "series_id", name=op.f("pk_alert_members")),
    )
    op.create_index("ix_alert_members_series_id", "alert_members", ["series_id"])
