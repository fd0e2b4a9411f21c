"""A generated history: three suites, every night, on two device models. That makes 20,000 series."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from sqlalchemy import Double, Table, case, cast, func, insert, literal, select, text, update
from sqlalchemy.orm import Session

from app.rules.environments import fingerprint, stack_of
from app.rules.names import MAIN_TRACK
from app.rules.outcomes import Outcome
from app.rules.symptoms import AlertState, Ending, Symptom
from app.storage.db.database import Database
from app.storage.db.migrate import upgrade
from app.storage.db.statements import batches, is_postgresql
from app.storage.db.tables import (
    Alert,
    Base,
    Environment,
    Job,
    Priority,
    ProblemRow,
    ResultRow,
    Run,
    RunState,
    Series,
    Severity,
)
from app.storage.results.cases import row_of_case, store_cases
from app.storage.results.days import summarise_missing
from app.storage.results.models import record_models
from opsuite.cases.case import Case, parse_case
from opsuite.cases.suites.model_calls import ModelCalls
from opsuite.results import Json, Status

BACKEND = "cudnn"
DEVICES = ("Generated GPU A", "Generated GPU B")
SUITES = {"generated-5000": 5000, "generated-3500": 3500, "generated-1500": 1500}
SERIES = len(DEVICES) * sum(SUITES.values())
OPS = ("softmax", "softmax.backward", "log_softmax", "log_softmax.backward", "layer_norm", "rms_norm", "sum")
LAST_NIGHT = datetime(2026, 1, 31, 2, tzinfo=UTC)
NIGHTS_PER_UPGRADE = 30
CASES_PER_JOB = 50
SERIES_PER_ALERT = 20
OPEN_ALERTS = 10
SLOWDOWN = 1.3
MODEL_SUITE, MODELS = "generated-1500", 5  # which share its cases out
# As bulky as those of a real timed result.
DETAILS: Json = {
    "device_kind": "gpu",
    "ran": "generated, not measured",
    "output_shapes": [[64, 1000]],
    "seed": 1234567890,
    "error_share": 0.123456789,
    "baseline": "torch",
    "timing": {
        "low_s": 4.0512345e-06,
        "high_s": 4.1512345e-06,
        "min_s": 4.0112345e-06,
        "spread": 0.0123456789,
        "samples": 120,
        "method": "generated",
        "converged": True,
    },
    "throughput": {"tflops": 0.0781234567, "gbps": 124.87654321},
}


@dataclass(frozen=True)
class Nightly:
    """One suite on one device. Its series have consecutive ids, in the order of its cases."""

    suite: str
    device: str
    cases: list[Case]
    first_series: int

    @property
    def series_ids(self) -> range:
        return range(self.first_series, self.first_series + len(self.cases))

    @property
    def models(self) -> list[ModelCalls]:
        shares = [self.cases[n::MODELS] for n in range(MODELS)] if self.suite == MODEL_SUITE else []
        calls = [Counter({each.id: 1 + n % 32 for n, each in enumerate(share)}) for share in shares]
        return [ModelCalls(f"model-{n}", "generated", 0.9, counts) for n, counts in enumerate(calls)]


@cache
def nightlies() -> list[Nightly]:
    found: list[Nightly] = []
    for rows, (suite, size) in enumerate(SUITES.items(), start=64):
        cases = [parse_case({"op": OPS[n % len(OPS)], "x": [rows, 8 + n]}) for n in range(size)]
        for device in DEVICES:
            found.append(Nightly(suite, device, cases, found[-1].series_ids.stop if found else 1))
    return found


def seconds(series_id: Any, night: int) -> Any:
    """A series' own level, with ±1% of noise. It takes a number or a column."""
    scrambled = (series_id * 7919 + night * 104_729) % 1_000_003
    return (10 + series_id % 990) * 1e-6 * (0.99 + scrambled * scrambled % 10_007 * 2e-6)


def _slowed_on(night: int) -> tuple[Nightly, range]:
    nightly = nightlies()[night % len(nightlies())]
    return nightly, nightly.series_ids[night * SERIES_PER_ALERT % len(nightly.cases) :][:SERIES_PER_ALERT]


def environment(device: str, nights_ago: int) -> dict[str, str]:
    return {"data": "generated", "host": device, "cudnn": f"9.{99 - nights_ago // NIGHTS_PER_UPGRADE}"}


def generate(database: Database, results: int) -> None:
    """Fill an empty database. The results are made inside it, and indexed afterwards."""
    nights = results // SERIES
    upgrade(database)
    with database.write() as session:
        _add_series(session, nights)
        with _unindexed(session, Base.metadata.tables["results"]):
            for night in range(nights):
                for nightly in nightlies():
                    _add_run(session, nightly, night, nights - 1 - night)
        _add_alerts(session, nights)
        if is_postgresql(session):
            for table in (Series, ResultRow):
                sequence = func.pg_get_serial_sequence(table.__tablename__, "id")
                session.execute(select(func.setval(sequence, func.max(table.id))))
    if database.engine.dialect.name == "postgresql":  # as autovacuum would have by now
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM ANALYZE"))
    summarise_missing(database)


@contextmanager
def _unindexed(session: Session, table: Table) -> Iterator[None]:
    if is_postgresql(session):
        session.execute(text("SET LOCAL session_replication_role = replica"))  # skips the checks of foreign keys
        session.execute(text("SET LOCAL maintenance_work_mem = '1GB'"))
    for index in table.indexes:
        index.drop(session.connection())
    yield
    for index in table.indexes:
        index.create(session.connection())


def _result_id(series_id: Any, night: int) -> Any:
    return series_id + night * SERIES


def _time(nights_ago: int) -> datetime:
    return LAST_NIGHT - timedelta(days=nights_ago)


def _add_series(session: Session, nights: int) -> None:
    for nightly in nightlies():
        store_cases(session, map(row_of_case, nightly.cases))
        shared = {"backend": BACKEND, "variant": "", "device": nightly.device, "track": MAIN_TRACK, "on_cpu": False}
        pairs = zip(nightly.series_ids, nightly.cases, strict=True)
        session.execute(insert(Series), [{"id": key, "case_id": c.id, "op": c.op, **shared} for key, c in pairs])
    latest = {"latest_result_id": _result_id(Series.id, nights - 1), "latest_outcome": Outcome.PASS}
    session.connection().execute(update(Series).values(latest))


def _add_run(session: Session, nightly: Nightly, night: int, nights_ago: int) -> None:
    at, size, facts = _time(nights_ago), len(nightly.cases), environment(nightly.device, nights_ago)
    if session.get(Environment, fingerprint(facts)) is None:
        session.add(Environment(id=fingerprint(facts), facts=facts, stack=stack_of(facts), first_seen=at))
    run = Run(state=RunState.DONE, suite=nightly.suite, backend=BACKEND, track=MAIN_TRACK)
    run.created_at = run.measured_at = run.ended_at = at
    run.cases_total = run.cases_done = size
    run.status_counts = run.outcome_counts = {"pass": size}
    session.add(run)
    session.flush()
    record_models(session, run, nightly.suite, nightly.models)
    job = {"run_id": run.id, "state": RunState.DONE, "device": nightly.device, "priority": Priority.SCHEDULED}
    job |= {"all_plans": False, "cases_done": CASES_PER_JOB}
    shares = batches(range(size), CASES_PER_JOB)
    jobs = [job | {"positions": share, "case_ids": [nightly.cases[n].id for n in share]} for share in shares]
    session.execute(insert(Job), jobs)

    constants = {"run_id": run.id, "environment_id": fingerprint(facts), "measured_at": at, "details": DETAILS}
    constants |= {"status": Status.PASS, "outcome": Outcome.PASS, "checked": True, "disturbed": False}
    constants |= {"timing_method": DETAILS["timing"]["method"], "launch_s": 8e-6, "first_call_s": 0.02}
    slow_since = min(night, night + nights_ago + 1 - OPEN_ALERTS)
    slowed = [key for onset in range(max(slow_since, 1), night + 1) for key in _slowed_on(onset)[1]]
    columns = {name: literal(value, getattr(ResultRow, name).type) for name, value in constants.items()} | {
        "id": _result_id(Series.id, night),
        "series_id": Series.id,
        "position": Series.id - nightly.first_series,
        "median_s": cast(seconds(Series.id, night) * case((Series.id.in_(slowed), SLOWDOWN), else_=1), Double),
        "baseline_s": cast(seconds(Series.id, night + 1) * (0.8 + Series.id % 13 * 0.1), Double),
        "peak_bytes": (1 + Series.id % 990) * 4096,
    }
    its_series = Series.id.between(nightly.series_ids[0], nightly.series_ids[-1])
    rows = select(*columns.values()).where(its_series).order_by(Series.id)
    session.connection().execute(insert(ResultRow).from_select(list(columns), rows))


def _add_alerts(session: Session, nights: int) -> None:
    """One a night. All but the last few were resolved a day later."""
    for night in range(1, nights):
        nights_ago, (nightly, members) = nights - 1 - night, _slowed_on(night)
        at = _time(nights_ago)
        resolved_at = _time(nights_ago - 1) if nights_ago >= OPEN_ALERTS else None
        alert = Alert(
            kind=Symptom.SLOWER.kind,
            symptom=Symptom.SLOWER,
            state=AlertState.RESOLVED if resolved_at else AlertState.OPEN,
            severity=Severity.MAJOR,
            title=f"Generated slowdown of night {night}",
            backend=BACKEND,
            device=nightly.device,
            track=MAIN_TRACK,
            series_count=len(members),
            last_good_id=_result_id(members[0], night - 1),
            first_bad_id=_result_id(members[0], night),
            opened_at=at,
            last_seen_at=at,
            resolved_at=resolved_at,
        )
        session.add_all(
            ProblemRow(
                alert=alert,
                series_id=key,
                symptom=Symptom.SLOWER,
                last_good_id=_result_id(key, night - 1),
                first_bad_id=_result_id(key, night),
                stack=stack_of(environment(nightly.device, nights_ago)),
                before_s=seconds(key, night),
                after_s=seconds(key, night) * SLOWDOWN,
                level_s=seconds(key, night) * SLOWDOWN,
                since=at,
                found_at=at,
                reported_at=at,
                last_seen_at=resolved_at or _time(0),
                ending=resolved_at and Ending.RECOVERED,
                ended_at=resolved_at,
            )
            for key in members
        )
