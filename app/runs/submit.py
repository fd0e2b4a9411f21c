"""Turning a request into a run and its jobs."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from app import fleet
from app.db.portable import database_now
from app.db.tables import Job, Run, RunState
from app.names import MAIN_TRACK
from app.results.cases import row_of_case, store_cases
from app.runs.dispatch import wake_idle_workers
from app.service import Service
from opsuite.cases import Case, Catalog, parse_cases, suggest
from opsuite.errors import InputError
from opsuite.schema import brief
from opsuite.suites import load_suite

CASES_PER_JOB = 50


@dataclass(frozen=True, kw_only=True)
class RunOrder:
    backend: str
    suite: str | None = None
    cases: object = None  # as the user wrote them
    track: str = MAIN_TRACK
    all_plans: bool = False


def submit_run(service: Service, order: RunOrder) -> Run:
    with service.database.read() as session:
        backends, catalog = fleet.known_backends(session), fleet.known_ops(session)
    if order.backend not in backends:
        raise InputError("backend", f"unknown backend {brief(order.backend)}{suggest(order.backend, backends)}")
    cases = {case.id: case for case in _read_cases(order, catalog)}
    with service.database.write() as session:
        store_cases(session, map(row_of_case, cases.values()))
        run = _queue(session, order, list(cases))
    wake_idle_workers(service)
    return run


def _read_cases(order: RunOrder, catalog: Catalog) -> list[Case]:
    if (order.suite is None) == (order.cases is None):
        raise InputError("suite", "give either suite or cases" + (", not both" if order.suite else ""))
    return parse_cases(order.cases, catalog) if order.suite is None else load_suite(order.suite, catalog)


def _queue(session: Session, order: RunOrder, case_ids: list[str]) -> Run:
    devices: list[str | None] = [*fleet.live_devices(session, order.backend)] or [None]
    run = Run(
        state=RunState.QUEUED,
        suite=order.suite,
        backend=order.backend,
        track=order.track,
        all_plans=order.all_plans,
        cases_total=len(case_ids) * len(devices),
        created_at=database_now(session),
    )
    session.add(run)
    session.flush()
    session.add_all(
        Job(
            run_id=run.id,
            state=RunState.QUEUED,
            device=device,
            case_ids=case_ids[start : start + CASES_PER_JOB],
            first_position=start,
        )
        for start in range(0, len(case_ids), CASES_PER_JOB)
        for device in devices
    )
    return run
