"""Turning a request into a run and its jobs."""

import hashlib
import json
import logging
import secrets
from dataclasses import asdict, dataclass, field, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.rules.names import DEFAULT_ENVIRONMENT, MAIN_TRACK
from app.runs.dispatch import wake_idle_workers
from app.runs.limits import MAX_CASES_PER_RUN, check_case_count, check_queue_room, check_tensor_bytes, check_tries
from app.runs.matching import Candidates, explain_wait
from app.runs.placement import add_jobs, add_searches
from app.runs.queries import suite_of
from app.runs.suites import Suite, read_suite
from app.runs.tracked import tracked_for
from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.statements import database_now, hold_lock
from app.storage.db.tables import Run, RunState
from app.storage.results.cases import store_requested_cases
from app.storage.results.models import record_models
from opsuite.cases.case import DRAWN, Catalog, each_case
from opsuite.cases.filter import CaseFilter, check_known
from opsuite.cases.suites.model_calls import models_in
from opsuite.errors import InputError
from opsuite.evaluation.baselines import check_baseline
from opsuite.ops import OPS
from opsuite.results import Json

MAX_SEED = 2**31 - 1

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class RunOrder:
    backend: str
    backends: list[str] | None = None  # every backend, if it asks for a run on each of several
    baseline: str | None = None
    suite: str | None = None
    suite_revision: int | None = None  # without it, the newest at the time
    cases: object = None  # as the user wrote them
    explore: Json | None = None  # ops, tries and seed; without ops or a seed, each run chooses its own
    track: str = MAIN_TRACK
    all_plans: bool = False
    cuda_graph: bool = False
    device: str | None = None
    host: str | None = None
    environment: str = DEFAULT_ENVIRONMENT
    ops: list[str] | None = None
    dtypes: list[str] | None = None
    commit: str | None = None
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """A hash of the request. Empty fields are left out, so a new optional field changes no stored digest."""
        fields = {name: value for name, value in asdict(self).items() if value}
        return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()

    @property
    def per_backend(self) -> list["RunOrder"]:
        """One request for each of its backends."""
        return [replace(self, backend=name, backends=None) for name in self.backends or [self.backend]]


def submit_run(service: Service, order: RunOrder) -> Run:
    return submit_runs(service, order)[0]


def submit_runs(service: Service, order: RunOrder, idempotency_key: str | None = None) -> list[Run]:
    """Queue a run for each backend, or none at all. A key that was seen before returns the runs that it started."""
    with service.database.read() as session:
        suites = cases_by_backend(session, order)
    runs = []
    with service.database.write() as session:
        for index, (each, suite) in enumerate(zip(order.per_backend, suites, strict=True)):
            # A client's key cannot contain a tab, so this collides with none.
            key = f"{idempotency_key}\t{each.backend}" if idempotency_key and index else idempotency_key
            if not (key and (run := _started_with(session, key, order))):
                run = queue_run(session, each, suite)
                if key:
                    run.idempotency_key, run.order_digest = key, order.digest
            runs.append(run)
    wake_idle_workers(service)
    return runs


def cases_by_backend(session: Session, order: RunOrder) -> list[Suite]:
    for name in order.backends or ():
        check_known("backends", "backend", name, fleet.known_backends(session))
    return [cases_of(session, each) for each in order.per_backend]


def cases_of(session: Session, order: RunOrder) -> Suite:
    """Return the request's distinct cases, which an exploration lacks. Raise InputError if the request is invalid."""
    backends, catalog = fleet.known_backends(session), fleet.known_ops(session, order.backend)
    check_known("backend", "backend", order.backend, backends)
    check_baseline(order.baseline, backends)
    if order.track == MAIN_TRACK and order.environment != DEFAULT_ENVIRONMENT:
        raise InputError("environment", f"the track {MAIN_TRACK} uses only the default one; choose another track")
    if order.explore:
        _ops_to_explore(session, order, order.explore)
        return Suite([])
    check_case_count(order.cases)
    whole = _read_cases(session, order, catalog)
    cases = CaseFilter(order.ops, order.dtypes).select(whole.cases, catalog)
    check_tensor_bytes(cases, catalog)
    return replace(whole, cases=cases)


def queue_run(
    session: Session, order: RunOrder, suite: Suite, schedule_id: int | None = None, *, by_hand: bool = False
) -> Run:
    check_queue_room(session)
    store_requested_cases(session, suite.cases)
    run = Run(
        state=RunState.QUEUED,
        suite=order.suite,
        suite_revision=suite.revision,
        explore=order.explore and _settled(session, order, order.explore),
        backend=order.backend,
        baseline=order.baseline,
        track=order.track,
        all_plans=order.all_plans,
        cuda_graph=order.cuda_graph,
        device=order.device,
        host=order.host,
        environment=order.environment,
        ops=sorted(set(order.ops)) if order.ops else None,
        dtypes=sorted(set(order.dtypes)) if order.dtypes else None,
        untimed=[case.id for case in suite.cases if case.source == DRAWN] or None,
        commit=order.commit,
        labels=order.labels,
        cases_total=0,
        schedule_id=schedule_id,
        by_hand=by_hand,
        created_at=database_now(session),
    )
    session.add(run)
    session.flush()
    record_models(session, run, suite_of(run), suite.models)
    if run.explore:
        add_searches(session, run, Candidates.of(session, run))
    else:
        _add_cases(session, run, [case.id for case in suite.cases])
    explain_wait(session, run)
    log.info("Run %d queued: %d cases on %s", run.id, run.cases_total, run.backend)
    if run.waiting_reason:
        log.warning("Run %d waits. %s", run.id, run.waiting_reason)
    return run


def _add_cases(session: Session, run: Run, case_ids: list[str]) -> None:
    """Queue the cases, followed by the tracked ones unless this is a one-off run of listed cases."""
    tracked = tracked_for(session, run) if suite_of(run) or run.schedule_id else []
    positions = {key: at for at, key in enumerate(dict.fromkeys([*case_ids, *(row.case_id for row in tracked)]))}
    with_every_plan = {row.case_id for row in tracked if row.all_plans}
    candidates = Candidates.of(session, run)
    for all_plans in (False, True):
        if chosen := {k: at for k, at in positions.items() if all_plans == (run.all_plans or k in with_every_plan)}:
            add_jobs(session, run, chosen, candidates, all_plans)


def _settled(session: Session, order: RunOrder, explore: Json) -> Json:
    seed = secrets.randbelow(MAX_SEED + 1) if explore["seed"] is None else explore["seed"]
    return explore | {"ops": _ops_to_explore(session, order, explore), "seed": seed}


def _ops_to_explore(session: Session, order: RunOrder, explore: Json) -> list[str]:
    """Return the requested ops, or else all that the backend has. Raise InputError if the exploration is invalid."""
    for name in ("suite", "suite_revision", "cases", "ops", "dtypes"):
        if getattr(order, name) is not None:
            raise InputError(name, "cannot be combined with explore, which generates its own cases; use explore.ops")
    catalog = fleet.known_ops(session, order.backend)
    for index, op in enumerate(explore["ops"] or ()):
        check_known(f"explore.ops[{index}]", "op", op, catalog)
    offers = Candidates.find(session, order.backend, order.environment, order.host).in_service
    offered = [op for op in catalog if any(op in offer.ops for offer in offers)]
    ops = list(dict.fromkeys(explore["ops"] or offered or OPS))
    check_tries(len(ops), explore["tries"])
    return ops


def _started_with(session: Session, key: str, order: RunOrder) -> Run | None:
    hold_lock(session, f"idempotency.{key}")  # a retry can overtake the request that it repeats
    run = session.scalar(select(Run).where(Run.idempotency_key == key))
    if run and run.order_digest not in (order.digest, ""):
        raise InputError("Idempotency-Key", f"was already used for a different request, in run {run.id}")
    return run


def _read_cases(session: Session, order: RunOrder, catalog: Catalog) -> Suite:
    if (order.suite is None) == (order.cases is None):
        raise InputError("suite", "give either suite or cases" + (", not both" if order.suite else ""))
    if order.suite is not None:
        return read_suite(session, order.suite, catalog, order.suite_revision, order.ops)
    if order.suite_revision is not None:
        raise InputError("suite_revision", "applies only to a stored suite")
    cases = list(each_case(order.cases, catalog, limit=MAX_CASES_PER_RUN))
    check_case_count(cases)  # again, now that grids are expanded
    # A list of cases has no table of models.
    named: Json = {name: {} for case in cases for name in case.calls_by_model if name}
    return Suite(cases, None, models_in({"model": named}, cases))
