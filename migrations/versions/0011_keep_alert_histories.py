"""Keep who did what to each alert, which runs of a schedule were started by hand, and what a search is shrinking."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("runs", sa.Column("by_hand", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("jobs", sa.Column("shrinking", sa.Text()))
    op.create_table(
        "alert_events",
        sa.Column("id", ID, nullable=False),
        sa.Column("alert_id", ID, nullable=False),
        sa.Column("action", sa.String(16), nullable=False),
        sa.Column("actor", sa.Text()),
        sa.Column("at", sa.DateTime(timezone=True)),
        sa.Column("note", sa.Text()),
        sa.Column("scope", sa.Text()),
        sa.Column("until", sa.DateTime(timezone=True)),
        sa.Column("edited_by", sa.Text()),
        sa.Column("edited_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name=op.f("fk_alert_events_alert_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alert_events")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_alert_events_alert_id", "alert_events", ["alert_id"])
    # Who did these, and when, was never stored.
    op.execute(
        """INSERT INTO alert_events (alert_id, action, note)
        SELECT id, CASE WHEN state IN ('acknowledged', 'accepted') THEN state ELSE 'noted' END, note
        FROM alerts WHERE note <> '' OR state IN ('acknowledged', 'accepted') ORDER BY id"""
    )
