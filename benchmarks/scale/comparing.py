"""Comparing two runs of 3,500 cases over HTTP, beside the bare join of their results."""

from functools import partial
from statistics import median

from sqlalchemy import select

from app.db.database import Database
from app.db.tables import Run
from benchmarks.scale.history import DEVICES
from benchmarks.scale.measuring import interleave, report, seconds_for
from benchmarks.scale.processes import Server

ROUNDS = 30
CASES = 3500
JOIN = """
    SELECT base.series_id, base.outcome, head.outcome, head.median_s / base.median_s
    FROM results base JOIN results head USING (series_id) WHERE base.run_id = %s AND head.run_id = %s
"""


def measure_comparing(name: str, database: Database, server: Server) -> None:
    with database.read() as session:
        newest = session.scalars(select(Run.id).where(Run.cases_total == CASES).order_by(Run.id.desc())).all()
        head, base = newest[0], newest[len(DEVICES)]

        def join() -> None:
            assert len(session.connection().exec_driver_sql(JOIN, (base, head)).all()) == CASES

        def compare() -> None:
            assert server.get(f"/api/v1/compare?base=run:{base}&head=run:{head}").json()["timed_pairs"] == CASES

        times = interleave({work: partial(seconds_for, work) for work in (compare, join)}, ROUNDS)
    ours, bare = map(median, times.values())
    report(f"comparing, {name}: {ours * 1e3:.0f} ms, bare join {bare * 1e3:.0f} ms, {ours / bare:.1f}×")
