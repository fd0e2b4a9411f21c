"""Comparing two runs of 3,500 cases, beside bare joins of their results."""

from functools import partial
from statistics import median

from sqlalchemy import select

from app.compare.comparison import compare_sides
from app.compare.sides import Side
from app.storage.db.database import Database
from app.storage.db.tables import Run
from benchmarks.scale.history import DEVICES
from benchmarks.scale.measuring import interleave, report, seconds_for
from benchmarks.scale.processes import Server

ROUNDS = 30
CASES = 3500
_RATIOS = "SELECT base.series_id, base.outcome, head.outcome, head.median_s / base.median_s"
_RUN = "SELECT * FROM results WHERE run_id = %s"
_SIDE = "SELECT results.*, case_id, variant FROM results JOIN series ON series.id = series_id WHERE run_id = %s"
JOINS = {
    "series": f"{_RATIOS} FROM ({_RUN}) base JOIN ({_RUN}) head USING (series_id)",
    "case": f"{_RATIOS} FROM ({_SIDE}) base JOIN ({_SIDE}) head USING (case_id, variant)",  # also pairs two tracks
}


def measure_comparing(name: str, database: Database, server: Server) -> None:
    with database.read() as session:
        newest = session.scalars(select(Run.id).where(Run.cases_total == CASES).order_by(Run.id.desc())).all()
        head, base = newest[0], newest[len(DEVICES)]

        def join(statement: str) -> None:
            assert len(session.connection().exec_driver_sql(statement, (base, head)).all()) == CASES

        def in_process() -> None:
            assert compare_sides(session, Side(run_id=base), Side(run_id=head)).timed_pairs == CASES

        def over_http() -> None:
            assert server.get(f"/api/v1/compare?base=run:{base}&head=run:{head}").json()["timed_pairs"] == CASES

        works = [in_process, over_http, *(partial(join, statement) for statement in JOINS.values())]
        times = interleave({work: partial(seconds_for, work) for work in works}, ROUNDS)
    ours, served, *bare = map(median, times.values())
    beside = (f"join by {key} {s * 1e3:.1f} ms, {ours / s:.1f}×" for key, s in zip(JOINS, bare, strict=True))
    report(
        f"comparing, {name}: {ours * 1e3:.1f} ms, or {served * 1e3:.1f} ms with a page over HTTP; {'; '.join(beside)}"
    )
