"""Workers' announcements. They are all that the server knows of plugins, whose code it never loads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, or_, select, union, update
from sqlalchemy.orm import Session, selectinload

from app.rules.names import DEFAULT_ENVIRONMENT, tidy_name
from app.storage.db.statements import database_now
from app.storage.db.tables import Drain, Environment, Job, Offer, RunState, WorkerRow
from opsuite.backends import BUILT_IN
from opsuite.backends.catalog import catalog_for
from opsuite.cases.case import Catalog, suggest
from opsuite.errors import InputError
from opsuite.ops import OPS
from opsuite.runner import BackendInfo
from opsuite.spec.schema import Schema, brief


class WorkerState(StrEnum):
    OFFLINE = "offline"
    DRAINED = "drained"
    WORKING = "working"
    WAITING = "waiting"  # for someone else to leave its GPU
    IDLE = "idle"


@dataclass(frozen=True)
class WorkerReport:
    worker: WorkerRow  # with its offers loaded
    state: WorkerState
    drain: Drain | None
    run_id: int | None  # the run that it is working on


def announce(
    session: Session,
    name: str,
    backends: Sequence[BackendInfo],
    plugin_ops: Catalog,
    alive_s: float,
    *,
    named_environments: Mapping[str, Sequence[BackendInfo]] | None = None,
    gpu_uuid: str | None = None,
) -> None:
    """Record what a worker offers.

    `backends` are the default environment's, and `gpu_uuid` is used if they name none.
    """
    worker = session.get(WorkerRow, name) or WorkerRow(name=name)
    last_devices = {(offer.environment, offer.backend): offer.device for offer in worker.offers}
    worker.offers = [
        Offer(
            environment=environment,
            backend=info.name,
            on_gpu=info.device_kind == "gpu",
            device=last_devices.get((environment, info.name)) if info.missing else tidy_name(info.device),
            missing=info.missing,
            ops=info.ops,
            env=info.env,
        )
        for environment, infos in {DEFAULT_ENVIRONMENT: backends, **(named_environments or {})}.items()
        for info in infos
    ]
    facts = {fact: value for offer in worker.offers for fact, value in offer.env.items()}
    worker.host, worker.gpu_uuid, worker.gpu_taken = facts.get("host", name), facts.get("gpu_uuid", gpu_uuid), None
    worker.plugin_ops = [op.to_json() | {"edge": list(op.edge())} for op in plugin_ops.values()]
    worker.alive_until = database_now(session) + timedelta(seconds=alive_s)
    session.add(worker)


def update_environment(session: Session, name: str, environment: str, backend: str, env: dict[str, str]) -> None:
    """Update the facts of a worker's offer, which an edited plugin changes without a new announcement."""
    session.execute(update(Offer).filter_by(worker_name=name, environment=environment, backend=backend).values(env=env))


def forget(session: Session, name: str) -> None:
    if worker := session.get(WorkerRow, name):
        session.delete(worker)


def heartbeat(session: Session, name: str, alive_s: float, gpu_taken: str | None = None) -> None:
    until = database_now(session) + timedelta(seconds=alive_s)
    session.execute(update(WorkerRow).where(WorkerRow.name == name).values(alive_until=until, gpu_taken=gpu_taken))


def sign_off(session: Session, name: str) -> None:
    heartbeat(session, name, alive_s=0)


def is_alive(session: Session) -> ColumnElement[bool]:
    return WorkerRow.alive_until > database_now(session)


def is_drained(worker: type[WorkerRow] = WorkerRow) -> ColumnElement[bool]:
    return select(Drain.id).where(_drains(worker)).correlate_except(Drain).exists()


def _drains(worker: type[WorkerRow]) -> ColumnElement[bool]:
    return or_(Drain.node == worker.host, Drain.node == worker.gpu_uuid)


def live_workers(session: Session) -> Sequence[WorkerRow]:
    query = select(WorkerRow).where(is_alive(session)).options(selectinload(WorkerRow.offers))
    return session.scalars(query.order_by(WorkerRow.name)).all()


def list_workers(session: Session) -> list[WorkerReport]:
    """List every worker that has announced itself, alive or not, sorted by name."""
    drains = dict(session.execute(select(WorkerRow.name, Drain).join(Drain, _drains(WorkerRow))).all())
    runs = dict(session.execute(select(Job.worker_name, Job.run_id).where(Job.state == RunState.RUNNING)).all())
    query = select(WorkerRow, is_alive(session)).options(selectinload(WorkerRow.offers)).order_by(WorkerRow.name)
    reports = []
    for worker, alive in session.execute(query):
        drain, run_id = drains.get(worker.name), runs.get(worker.name)
        reports.append(WorkerReport(worker, _state_of(worker, alive, drain, run_id), drain, run_id))
    return reports


def _state_of(worker: WorkerRow, alive: bool, drain: Drain | None, run_id: int | None) -> WorkerState:
    if not alive:
        return WorkerState.OFFLINE
    if drain:
        return WorkerState.DRAINED
    if run_id:
        return WorkerState.WORKING
    return WorkerState.WAITING if worker.gpu_taken else WorkerState.IDLE


def known_nodes(session: Session) -> list[str]:
    columns = (WorkerRow.host, WorkerRow.gpu_uuid, Environment.host, Environment.gpu_uuid)
    return sorted(filter(None, session.scalars(union(*(select(column) for column in columns)))))


def check_node(session: Session, node: str) -> None:
    """Refuse an unknown GPU or host, because a rule for a misspelt one would silently do nothing."""
    if node not in (nodes := known_nodes(session)):
        raise InputError("node", f"{brief(node)} is not a known GPU UUID or host name{suggest(node, nodes)}")


def known_backends(session: Session) -> list[str]:
    return sorted({*BUILT_IN, *session.scalars(select(Offer.backend).distinct())})


def known_ops(session: Session, backend: str | None = None) -> dict[str, Schema]:
    """Return the built-in ops and plugins' ops. If workers disagree on an op, the one last heard from wins."""
    has_backend = WorkerRow.offers.any(Offer.backend == (backend or ""))
    announcements = session.execute(select(WorkerRow.plugin_ops, has_backend).order_by(WorkerRow.alive_until))
    # An op with a built-in's name matters only on the workers that loaded its plugin.
    announced = (op for ops, relevant in announcements for op in ops if relevant or op["name"] not in OPS)
    return catalog_for(backend, {op["name"]: Schema.from_json(op) for op in announced})


def backends_by_op(session: Session) -> dict[str, set[str]]:
    """Return, for each op, the backends on which a live worker can run it."""
    query = select(Offer).join(WorkerRow).where(Offer.missing.is_(None), is_alive(session))
    backends = defaultdict(set)
    for offer in session.scalars(query):
        for op in offer.ops:
            backends[op].add(offer.backend)
    return backends
