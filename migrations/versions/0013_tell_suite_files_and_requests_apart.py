"""Keep whether to time a case with its run, why a run waits as a code, and which file a suite's name stands for."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DRAWN = "the edge suite's random sample"


def upgrade() -> None:
    op.create_table(
        "suite_files",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("repository", sa.Text()),
        sa.Column("first_commit", sa.Text()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_suite_files")),
        sa.UniqueConstraint("name", name=op.f("uq_suite_files_name")),
    )
    op.add_column("runs", sa.Column("waiting_for", sa.String(16)))
    op.execute(
        """UPDATE runs
        SET waiting_for = CASE WHEN waiting_reason LIKE '%No worker matches%' THEN 'worker' ELSE 'gpu' END
        WHERE waiting_reason IS NOT NULL"""
    )
    op.add_column("runs", sa.Column("untimed", sa.JSON(none_as_null=True)))
    _move_drawn_to_runs()
    _mark_untimed_results()


def _move_drawn_to_runs() -> None:
    """Move the mark of untimed cases from the cases to the unfinished runs of `edge`.

    Before, a case that `edge` had stored first was left untimed in every suite.
    """
    connection = op.get_bind()
    cases = sa.table("cases", sa.column("id"), sa.column("source"))
    jobs = sa.table("jobs", sa.column("run_id"), sa.column("case_ids", sa.JSON))
    runs = sa.table("runs", *map(sa.column, ("id", "suite", "state")), sa.column("untimed", sa.JSON))
    drawn = set(connection.scalars(sa.select(cases.c.id).where(cases.c.source == DRAWN)))
    unfinished = sa.select(runs.c.id).where(runs.c.suite == "edge", runs.c.state.in_(["queued", "running"]))
    for run_id in connection.scalars(unfinished).all():
        held = connection.scalars(sa.select(jobs.c.case_ids).where(jobs.c.run_id == run_id))
        untimed = sorted(drawn.intersection(key for case_ids in held for key in case_ids))
        connection.execute(runs.update().where(runs.c.id == run_id).values(untimed=untimed))
    connection.execute(cases.update().where(cases.c.source == DRAWN).values(source=None))


def _mark_untimed_results() -> None:
    """Mark the untimed results of `edge`. Details are edited as text, since PostgreSQL cannot parse JSON with a NUL."""
    marked = (
        """CASE WHEN CAST(details AS TEXT) = '{}' THEN :alone ELSE :first || substr(CAST(details AS TEXT), 2) END"""
    )
    if op.get_bind().dialect.name == "postgresql":
        marked = f"CAST({marked} AS JSON)"
    statement = f"""UPDATE results SET details = {marked} WHERE status = 'pass' AND median_s IS NULL
        AND run_id IN (SELECT id FROM runs WHERE suite = 'edge' OR suite LIKE 'edge %')"""
    op.get_bind().execute(sa.text(statement), {"alone": '{"untimed":true}', "first": '{"untimed":true,'})
