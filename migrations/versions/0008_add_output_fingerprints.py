"""Add the fingerprints of outputs, and watches on them."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
COVERED = ["run_id", "environment_id", "outcome", "median_s", "disturbed", "timing_method", "bits"]


def upgrade() -> None:
    for table, column in (("results", "bits"), ("remeasurements", "bits"), ("alert_members", "before_bits")):
        op.add_column(table, sa.Column(column, sa.Text(), nullable=True))
    if op.get_bind().dialect.name == "postgresql":
        op.drop_index("ix_results_series_id", "results")
        op.create_index(
            "ix_results_series_id", "results", ["series_id", "measured_at", "id"], postgresql_include=COVERED
        )
    op.create_table(
        "output_watches",
        sa.Column("id", ID, nullable=False),
        sa.Column("series_id", ID, nullable=True),
        sa.Column("op", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_output_watches_series_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_output_watches")),
    )
