"""Add a column for each measure beside the median time."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

COVERED = ["run_id", "environment_id", "outcome", "median_s", "disturbed", "timing_method", "bits"]
MEASURES = ["baseline_s", "peak_bytes", "launch_s", "first_call_s"]
INT64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for name in MEASURES:
        op.add_column("results", sa.Column(name, INT64 if name == "peak_bytes" else sa.Double(), nullable=True))
    if op.get_bind().dialect.name == "postgresql":
        op.drop_index("ix_results_series_id", "results")
        keys = ["series_id", "measured_at", "id"]
        op.create_index("ix_results_series_id", "results", keys, postgresql_include=[*COVERED, *MEASURES])
