"""Storing the next night's 5,000-case run, and detection over it. Every trial is rolled back."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from statistics import median
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.rules.names import MAIN_TRACK
from app.runs.ending import end_run
from app.storage.db.database import Database
from app.storage.db.tables import ResultRow, Run, RunState
from app.storage.results.cases import row_of_case
from app.storage.results.ingest import Entry, ingest
from benchmarks.scale.history import BACKEND, DETAILS, LAST_NIGHT, SLOWDOWN, environment, nightlies, seconds
from benchmarks.scale.measuring import interleave, report, seconds_for
from opsuite.known_issues import KnownIssues
from opsuite.results import Json, Result, Status

STORING_ROUNDS, DETECTION_ROUNDS = 7, 3
SLOWED_EVERY = 100
TONIGHT = LAST_NIGHT + timedelta(days=1)

_COLUMNS = [column.name for column in ResultRow.__table__.columns if column.name not in ("id", "run_id")]
_TARGET = f"results (run_id, {', '.join(_COLUMNS)})"


def measure_storing(name: str, database: Database) -> None:
    entries = _tonight()
    with _new_run(database) as (session, run):
        ingest(session, run, entries, KnownIssues())
        stored = select(*(getattr(ResultRow, column) for column in _COLUMNS)).where(ResultRow.run_id == run.id)
        rows = [[json.dumps(v) if isinstance(v, dict) else v for v in row] for row in session.execute(stored)]

    def store(session: Session, run: Run) -> None:
        ingest(session, run, entries, KnownIssues())
        session.flush()

    def insert(session: Session, run: Run) -> None:
        statement = f"INSERT INTO {_TARGET} VALUES (%s{', %s' * len(_COLUMNS)})"
        _cursor(session).executemany(statement, [(run.id, *row) for row in rows])

    def copy(session: Session, run: Run) -> None:
        with _cursor(session).copy(f"COPY {_TARGET} FROM STDIN") as stream:
            for row in rows:
                stream.write_row((run.id, *row))

    def trial(work: Callable[[Session, Run], None]) -> float:
        with _new_run(database) as (session, run):
            return seconds_for(partial(work, session, run))

    times = interleave({work: partial(trial, work) for work in (store, insert, copy)}, STORING_ROUNDS)
    ours, inserting, copying = map(median, times.values())
    report(
        f"storing, {name}: {ours:.2f} s; bare INSERT {inserting:.2f} s, {ours / inserting:.1f}×;"
        f" bare COPY {copying:.2f} s, {ours / copying:.1f}×"
    )


def measure_detection(databases: Mapping[str, Database]) -> None:
    entries = _tonight()

    def trial(database: Database) -> float:
        with _new_run(database) as (session, run):
            ingest(session, run, entries, KnownIssues())
            return seconds_for(partial(end_run, session, run))

    times = interleave({name: partial(trial, database) for name, database in databases.items()}, DETECTION_ROUNDS)
    short, long = map(median, times.values())
    report(f"detection: {short:.1f} s and {long:.1f} s, {long / short:.2f}×")


def _tonight() -> list[Entry]:
    """The largest suite once more, with a few cases slower."""
    nightly = nightlies()[0]
    shared: Json = {"backend": BACKEND, "device": nightly.device, "env": environment(nightly.device, nights_ago=0)}
    shared |= {"status": Status.PASS, "measured_at": TONIGHT.isoformat()}
    entries = []
    for position, (case, series_id) in enumerate(zip(nightly.cases, nightly.series_ids, strict=True)):
        median_s = seconds(series_id, night=9999) * (1 if position % SLOWED_EVERY else SLOWDOWN)
        result = Result(case=case.canonical, median_s=median_s, **(DETAILS | shared))
        entries.append(Entry(row_of_case(case), position, result))
    return entries


@contextmanager
def _new_run(database: Database) -> Iterator[tuple[Session, Run]]:
    nightly = nightlies()[0]
    with Session(database.engine) as session:  # never committed
        run = Run(state=RunState.RUNNING, suite=nightly.suite, backend=BACKEND, track=MAIN_TRACK, created_at=TONIGHT)
        run.cases_total = len(nightly.cases)
        session.add(run)
        session.flush()
        yield session, run


def _cursor(session: Session) -> Any:
    return session.connection().connection.cursor()
