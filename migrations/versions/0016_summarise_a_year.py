"""Count each day's timings from slow machines. `migrate_database` makes the summaries again, now for a year."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.execute("DELETE FROM op_days")
    op.add_column("op_days", sa.Column("slow", ID, server_default="0", nullable=False))
