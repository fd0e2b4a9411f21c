"""Turning a request into a run and its jobs."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from app import fleet
from app.db.portable import database_now
from app.db.tables import Job, Priority, Run, RunState
from app.names import MAIN_TRACK
from app.results.cases import row_of_case, store_cases
from app.runs.dispatch import wake_idle_workers
from app.security.run_limits import check_case_count, check_queue_room, check_tensor_bytes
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
        cases = cases_of(session, order)
    with service.database.write() as session:
        run = queue_run(session, order, cases)
    wake_idle_workers(service)
    return run


def cases_of(session: Session, order: RunOrder) -> list[Case]:
    """The order's distinct cases. Raises InputError if anything in the order is wrong."""
    backends, catalog = fleet.known_backends(session), fleet.known_ops(session)
    if order.backend not in backends:
        raise InputError("backend", f"unknown backend {brief(order.backend)}{suggest(order.backend, backends)}")
    check_case_count(order.cases)
    cases = _read_cases(order, catalog)
    check_tensor_bytes(cases, catalog)
    return list({case.id: case for case in cases}.values())


def _read_cases(order: RunOrder, catalog: Catalog) -> list[Case]:
    if (order.suite is None) == (order.cases is None):
        raise InputError("suite", "give either suite or cases" + (", not both" if order.suite else ""))
    return parse_cases(order.cases, catalog) if order.suite is None else load_suite(order.suite, catalog)


def queue_run(session: Session, order: RunOrder, cases: list[Case], schedule_id: int | None = None) -> Run:
    check_queue_room(session)
    store_cases(session, map(row_of_case, cases))
    case_ids = [case.id for case in cases]
    devices: list[str | None] = [*fleet.live_devices(session, order.backend)] or [None]
    run = Run(
        state=RunState.QUEUED,
        suite=order.suite,
        backend=order.backend,
        track=order.track,
        all_plans=order.all_plans,
        cases_total=len(case_ids) * len(devices),
        schedule_id=schedule_id,
        created_at=database_now(session),
    )
    session.add(run)
    session.flush()
    session.add_all(
        Job(
            run_id=run.id,
            state=RunState.QUEUED,
            device=device,
            priority=Priority.INTERACTIVE if schedule_id is None else Priority.SCHEDULED,
            all_plans=order.all_plans,
            case_ids=case_ids[start : start + CASES_PER_JOB],
            first_position=start,
        )
        for start in range(0, len(case_ids), CASES_PER_JOB)
        for device in devices
    )
    return run
