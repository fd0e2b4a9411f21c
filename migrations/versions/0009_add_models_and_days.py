"""Add the models that make a run's calls, and the summaries of days that the overview reads."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "models",
        sa.Column("id", NUMBER, nullable=False),
        sa.Column("suite", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_models")),
        sa.UniqueConstraint("suite", "name", name=op.f("uq_models_suite")),
    )
    op.create_table(
        "steps",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("coverage", sa.Double(), nullable=True),
        sa.Column("calls", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_steps")),
    )
    op.create_table(
        "run_models",
        sa.Column("run_id", NUMBER, nullable=False),
        sa.Column("model_id", NUMBER, nullable=False),
        sa.Column("step_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_run_models_run_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("fk_run_models_model_id")),
        sa.ForeignKeyConstraint(["step_id"], ["steps.id"], name=op.f("fk_run_models_step_id")),
        sa.PrimaryKeyConstraint("run_id", "model_id", name=op.f("pk_run_models")),
    )
    op.create_index(op.f("ix_run_models_model_id"), "run_models", ["model_id", "run_id"])
    # `migrate_database` fills this one.
    op.create_table(
        "op_days",
        sa.Column("id", NUMBER, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("track", "backend", "device", "op")),
        sa.Column("day", sa.Date(), nullable=False),
        *(sa.Column(name, NUMBER, nullable=False) for name in ("ran", "failed", "timed")),
        sa.Column("log_change", sa.Double(), nullable=False),
        sa.Column("upgrade", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_op_days")),
    )
    op.create_index(op.f("ix_op_days_track"), "op_days", ["track", "day"])
