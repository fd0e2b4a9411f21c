"""Keep when a run was continued, and the failure that a search is shrinking."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("runs", sa.Column("continued_at", sa.DateTime(timezone=True)))
    op.add_column("jobs", sa.Column("bug", sa.JSON()))
