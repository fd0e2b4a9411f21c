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
        sa.Column("stack", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=True),
        sa.Column("gpu_uuid", sa.Text(), nullable=True),
        sa.Column("first_seen", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_environments")),
    )
    op.create_index("ix_environments_stack", "environments", ["stack"])
    op.create_table(
        "schedules",
        sa.Column("id", INT64, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("cron", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("run", sa.JSON(), nullable=False),
        sa.Column("next_run_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_schedules")),
        sa.UniqueConstraint("name", name=op.f("uq_schedules_name")),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("gpu_uuid", sa.Text(), nullable=True),
        sa.Column("gpu_taken", sa.Text(), nullable=True),
        sa.Column("plugin_ops", sa.JSON(), nullable=False),
        sa.Column("alive_until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_workers")),
    )
    op.create_table(
        "offers",
        sa.Column("worker_name", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=False),
        sa.Column("on_gpu", sa.Boolean(), nullable=False),
        sa.Column("device", sa.Text(), nullable=True),
        sa.Column("missing", sa.Text(), nullable=True),
        sa.Column("ops", sa.JSON(), nullable=False),
        sa.Column("env", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["worker_name"], ["workers.name"], name=op.f("fk_offers_worker_name")),
        sa.PrimaryKeyConstraint("worker_name", "environment", "backend", name=op.f("pk_offers")),
    )
    op.create_table(
        "drains",
        sa.Column("id", INT64, nullable=False),
        sa.Column("node", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_drains")),
        sa.UniqueConstraint("node", name=op.f("uq_drains_node")),
    )
    op.create_table(
        "exclusions",
        sa.Column("id", INT64, nullable=False),
        sa.Column("node", sa.Text(), nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_exclusions")),
    )
    op.create_table(
        "runs",
        sa.Column("id", INT64, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("waiting_reason", sa.Text(), nullable=True),
        sa.Column("suite", sa.Text(), nullable=True),
        sa.Column("import_format", sa.Text(), nullable=True),
        sa.Column("backend", sa.Text(), nullable=True),
        sa.Column("track", sa.Text(), nullable=False),
        sa.Column("all_plans", sa.Boolean(), nullable=False),
        sa.Column("device", sa.Text(), nullable=True),
        sa.Column("host", sa.Text(), nullable=True),
        sa.Column("ops", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("dtypes", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("environment", sa.Text(), server_default="default", nullable=False),
        sa.Column("commit", sa.Text(), nullable=True),
        sa.Column("labels", sa.JSON(), server_default="{}", nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=True),
        sa.Column("order_digest", sa.Text(), nullable=True),
        sa.Column("cases_total", INT64, nullable=False),
        sa.Column("cases_done", INT64, nullable=False),
        sa.Column("status_counts", sa.JSON(), nullable=False),
        sa.Column("outcome_counts", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("schedule_id", INT64, nullable=True),
        sa.Column("suspects", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["schedule_id"], ["schedules.id"], name=op.f("fk_runs_schedule_id"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
        sa.UniqueConstraint("idempotency_key", name=op.f("uq_runs_idempotency_key")),
    )
    op.create_index("ix_runs_schedule_id", "runs", ["schedule_id", "ended_at"])
    op.create_index("ix_runs_suite", "runs", ["suite", "backend", "track", "id"])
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
        "jobs",
        sa.Column("id", INT64, nullable=False),
        sa.Column("run_id", INT64, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("device", sa.Text(), nullable=True),
        sa.Column("priority", INT64, nullable=False),
        sa.Column("for_worker", sa.Text(), nullable=True),
        sa.Column("home", sa.Text(), nullable=True),
        sa.Column("deadline", sa.DateTime(timezone=True), nullable=True),
        sa.Column("all_plans", sa.Boolean(), nullable=False),
        sa.Column("case_ids", sa.JSON(), nullable=False),
        sa.Column("positions", sa.JSON(), nullable=False),
        sa.Column("cases_done", INT64, nullable=False),
        sa.Column("attempt", INT64, nullable=False),
        sa.Column("losses", INT64, nullable=False),
        sa.Column("worker_name", sa.Text(), nullable=True),
        sa.Column("leased_until", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_jobs_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
    )
    op.create_index("ix_jobs_run_id", "jobs", ["run_id"])
    op.create_index("ix_jobs_state", "jobs", ["state", "priority", "id"])
    op.create_table(
        "plans",
        sa.Column("series_id", INT64, nullable=False),
        sa.Column("offered", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_plans_series_id")),
        sa.PrimaryKeyConstraint("series_id", name=op.f("pk_plans")),
    )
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
        "thresholds",
        sa.Column("id", INT64, nullable=False),
        sa.Column("series_id", INT64, nullable=True),
        sa.Column("op", sa.Text(), nullable=True),
        sa.Column("min_change", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_thresholds_series_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_thresholds")),
        sa.UniqueConstraint("op", name=op.f("uq_thresholds_op")),
        sa.UniqueConstraint("series_id", name=op.f("uq_thresholds_series_id")),
    )
    op.create_table(
        "alerts",
        sa.Column("id", INT64, nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("symptom", sa.String(16), nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("severity", sa.String(16), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("backend", sa.Text(), nullable=True),
        sa.Column("device", sa.Text(), nullable=True),
        sa.Column("track", sa.Text(), nullable=False),
        sa.Column("node", sa.Text(), nullable=True),
        sa.Column("schedule_id", INT64, nullable=True),
        sa.Column("run_id", INT64, nullable=True),
        sa.Column("series_count", INT64, nullable=False),
        sa.Column("last_good_id", INT64, nullable=True),
        sa.Column("first_bad_id", INT64, nullable=True),
        sa.Column("environment_change", sa.JSON(), nullable=False),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.Column("opened_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("resolved_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["first_bad_id"], ["results.id"], name=op.f("fk_alerts_first_bad_id")),
        sa.ForeignKeyConstraint(["last_good_id"], ["results.id"], name=op.f("fk_alerts_last_good_id")),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_alerts_run_id")),
        sa.ForeignKeyConstraint(
            ["schedule_id"], ["schedules.id"], name=op.f("fk_alerts_schedule_id"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alerts")),
    )
    op.create_index("ix_alerts_state", "alerts", ["state", "id"])
    op.create_table(
        "remeasurements",
        sa.Column("id", INT64, nullable=False),
        sa.Column("run_id", INT64, nullable=False),
        sa.Column("result_id", INT64, nullable=False),
        sa.Column("environment_id", sa.Text(), nullable=False),
        sa.Column("measured_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("outcome", sa.String(16), nullable=False),
        sa.Column("median_s", sa.Double(), nullable=True),
        sa.Column("disturbed", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["environment_id"], ["environments.id"], name=op.f("fk_remeasurements_environment_id")),
        sa.ForeignKeyConstraint(["result_id"], ["results.id"], name=op.f("fk_remeasurements_result_id")),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_remeasurements_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_remeasurements")),
    )
    op.create_index("ix_remeasurements_result_id", "remeasurements", ["result_id"])
    op.create_index("ix_remeasurements_run_id", "remeasurements", ["run_id"])
    op.create_table(
        "alert_members",
        sa.Column("alert_id", INT64, nullable=False),
        sa.Column("series_id", INT64, nullable=False),
        sa.Column("symptom", sa.String(16), nullable=False),
        sa.Column("first_bad_id", INT64, nullable=True),
        sa.Column("last_good_id", INT64, nullable=True),
        sa.Column("evidence_id", INT64, nullable=True),
        sa.Column("stack", sa.Text(), nullable=False),
        sa.Column("node", sa.Text(), nullable=True),
        sa.Column("before_s", sa.Double(), nullable=True),
        sa.Column("after_s", sa.Double(), nullable=True),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("recovered_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name=op.f("fk_alert_members_alert_id")),
        sa.ForeignKeyConstraint(["evidence_id"], ["results.id"], name=op.f("fk_alert_members_evidence_id")),
        sa.ForeignKeyConstraint(["first_bad_id"], ["results.id"], name=op.f("fk_alert_members_first_bad_id")),
        sa.ForeignKeyConstraint(["last_good_id"], ["results.id"], name=op.f("fk_alert_members_last_good_id")),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_alert_members_series_id")),
        sa.PrimaryKeyConstraint("alert_id", "series_id", name=op.f("pk_alert_members")),
    )
    op.create_index("ix_alert_members_series_id", "alert_members", ["series_id"])
    op.create_table(
        "messages",
        sa.Column("id", INT64, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("alert_id", INT64, nullable=True),
        sa.Column("track", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name=op.f("fk_messages_alert_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_messages")),
    )
    op.create_index("ix_messages_alert_id", "messages", ["alert_id"])
    op.create_index("ix_messages_state", "messages", ["state"])
    op.create_table(
        "mutes",
        sa.Column("id", INT64, nullable=False),
        sa.Column("alert_id", INT64, nullable=True),
        sa.Column("series_id", INT64, nullable=True),
        sa.Column("op", sa.Text(), nullable=True),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name=op.f("fk_mutes_alert_id")),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_mutes_series_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_mutes")),
    )
    op.create_index("ix_mutes_until", "mutes", ["until"])
    op.create_table(
        "deliveries",
        sa.Column("message_id", INT64, nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("attempts", INT64, nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("next_attempt_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("sent_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_deliveries_message_id")),
        sa.PrimaryKeyConstraint("message_id", "target", name=op.f("pk_deliveries")),
    )
    op.create_index("ix_deliveries_target", "deliveries", ["target", "next_attempt_at"])
