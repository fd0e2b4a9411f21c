"""Workers' announcements. They are all that the server knows of plugins, whose code it never loads."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session, selectinload

from app.db.portable import database_now
from app.db.tables import Offer, WorkerRow
from opsuite.backends import BUILT_IN
from opsuite.cases import Catalog
from opsuite.ops import OPS
from opsuite.runner import BackendInfo
from opsuite.schema import Schema


def announce(session: Session, name: str, backends: Sequence[BackendInfo], ops: Catalog, alive_s: float) -> None:
    worker = session.get(WorkerRow, name) or WorkerRow(name=name)
    last_devices = {offer.backend: offer.device for offer in worker.offers}
    worker.offers = [
        Offer(
            backend=info.name,
            device=last_devices.get(info.name) if info.missing else info.device,
            missing=info.missing,
            ops=info.ops,
            env=info.env,
        )
        for info in backends
    ]
    worker.plugin_ops = [schema.to_json() for op, schema in ops.items() if op not in OPS]
    worker.alive_until = database_now(session) + timedelta(seconds=alive_s)
    session.add(worker)


def update_environment(session: Session, name: str, backend: str, env: dict[str, str]) -> None:
    """An edited plugin changes a worker's environment without a new announcement."""
    session.execute(update(Offer).where(Offer.worker_name == name, Offer.backend == backend).values(env=env))


def forget(session: Session, name: str) -> None:
    if worker := session.get(WorkerRow, name):
        session.delete(worker)


def heartbeat(session: Session, name: str, alive_s: float) -> None:
    until = database_now(session) + timedelta(seconds=alive_s)
    session.execute(update(WorkerRow).where(WorkerRow.name == name).values(alive_until=until))


def sign_off(session: Session, name: str) -> None:
    heartbeat(session, name, alive_s=0)


def is_alive(session: Session) -> ColumnElement[bool]:
    return WorkerRow.alive_until > database_now(session)


def live_workers(session: Session) -> Sequence[WorkerRow]:
    query = select(WorkerRow).where(is_alive(session)).options(selectinload(WorkerRow.offers))
    return session.scalars(query.order_by(WorkerRow.name)).all()


def live_offers(session: Session, backend: str) -> Sequence[Offer]:
    query = select(Offer).join(WorkerRow).where(Offer.backend == backend, is_alive(session))
    return session.scalars(query.order_by(Offer.worker_name)).all()


def live_devices(session: Session, backend: str) -> list[str]:
    return sorted({offer.device for offer in live_offers(session, backend) if offer.device})


def known_backends(session: Session) -> list[str]:
    return sorted({*BUILT_IN, *session.scalars(select(Offer.backend).distinct())})


def known_ops(session: Session) -> dict[str, Schema]:
    """The built-in ops and plugins' ones. Where workers disagree on an op, the one last heard from wins."""
    announcements = session.scalars(select(WorkerRow.plugin_ops).order_by(WorkerRow.alive_until))
    return {op["name"]: Schema.from_json(op) for ops in announcements for op in ops} | dict(OPS)


def backends_by_op(session: Session) -> dict[str, set[str]]:
    """The backends on which a live worker can run each op."""
    query = select(Offer).join(WorkerRow).where(Offer.missing.is_(None), is_alive(session))
    backends = defaultdict(set)
    for offer in session.scalars(query):
        for op in offer.ops:
            backends[op].add(offer.backend)
    return backends
