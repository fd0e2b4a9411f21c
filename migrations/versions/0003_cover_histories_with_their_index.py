"""Cover histories with their index."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        return
    op.drop_index("ix_results_series_id", "results")
    op.create_index(
        "ix_results_series_id",
        "results",
        ["series_id", "measured_at", "id"],
        postgresql_include=["run_id", "environment_id", "outcome", "median_s", "disturbed"],
    )
    # The index alone answers only for rows that a vacuum has seen. By default one waits for the table to grow a fifth.
    op.execute("ALTER TABLE results SET (autovacuum_vacuum_insert_scale_factor = 0.001)")
