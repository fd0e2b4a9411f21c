"""Add archived tracks and the indexes that deleting needs, and keep SQLite from reusing ids."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

INDEXED = {
    "results": ("environment_id",),
    "alerts": ("first_bad_id", "last_good_id"),
    "alert_members": ("evidence_id", "first_bad_id", "last_good_id"),
}
# Their rows can be deleted, and a link, an open page or another process may still hold the id.
NUMBERED = (
    *("runs", "jobs", "series", "results", "alerts", "messages", "tracked_cases"),
    *("mutes", "thresholds", "output_watches", "exclusions", "drains", "schedules"),
)


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for table in NUMBERED:
            with op.batch_alter_table(table, recreate="always", table_kwargs={"sqlite_autoincrement": True}):
                pass
    for table, columns in INDEXED.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])
    op.create_table(
        "archived_tracks",
        sa.Column("track", sa.Text(), nullable=False),
        sa.Column("archived_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("track", name=op.f("pk_archived_tracks")),
    )
