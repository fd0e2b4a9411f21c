"""`opwatch up`: start the server and the workers on this machine, keep them going, and stop them on a signal."""

import fcntl
import logging
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.http.server.serving import address_of, listen, make_server, who_may_enter
from app.node.worker_pool import start_workers
from app.rules.names import DEFAULT_ENVIRONMENT, DEMO_TRACK
from app.runs.submit import RunOrder, submit_run
from app.runtime.service import Service, make_data_folder, migrate_database, open_service, require_current_schema
from app.settings import Settings
from app.storage import fleet
from app.storage.db.database import make_private
from app.storage.db.tables import Offer, Run
from opsuite.cases.suites import load_suite
from opsuite.errors import InputError
from opsuite.ops import OPS

POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


def run_embedded(
    settings: Settings, port: int, plugins: Sequence[Path], pythons: dict[str, str], first_run: bool
) -> None:
    with listen("127.0.0.1", port) as listener, _own_data_folder(settings), open_service(settings) as service:
        migrate_database(service.database)
        require_current_schema(service.database)
        _serve(service, listener, plugins, pythons, first_run)


def _serve(
    service: Service, listener: socket.socket, plugins: Sequence[Path], pythons: dict[str, str], first_run: bool
) -> None:
    ready = threading.Event()
    server = make_server(service, listener, ready.is_set)
    serving = threading.Thread(target=server.run, args=([listener],), name="server")

    with start_workers(service, plugins, pythons) as workers:
        serving.start()
        try:
            while serving.is_alive() and not server.should_exit:
                workers.keep_alive()
                if not ready.is_set() and workers.has_announced():
                    if first_run:
                        queue_first_runs(service)
                    ready.set()
                    print(f"opwatch is up at {address_of(listener)} (Ctrl-C stops it)")
                    print(who_may_enter(service.settings, listener), flush=True)
                serving.join(POLL_SECONDS)
        finally:
            server.should_exit = True
            serving.join()


@contextmanager
def _own_data_folder(settings: Settings) -> Iterator[None]:
    make_data_folder(settings)
    make_private(settings.up_lock)
    try:
        lock = settings.up_lock.open("w")
    except OSError as error:
        raise InputError("--data", f"cannot write in {settings.data}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("--data", f"another `opwatch up` is using {settings.data}") from None
        # The embedded broker never deletes a delivered message, and holds nothing that the database lacks.
        for path in settings.data.glob(f"{settings.embedded_broker.name}*"):
            path.unlink()
        yield


SUITES = ("smoke", "known-bugs")


def queue_first_runs(service: Service) -> None:
    with service.database.read() as session:
        if session.scalar(select(Run.id).where(Run.track != DEMO_TRACK).limit(1)):
            return
        offers = (offer for worker in fleet.live_workers(session) for offer in worker.offers if _is_usable(offer))
        kernels = {offer.backend: set(offer.ops) for offer in offers}
        orders = [order for name in sorted(kernels) for order in _first_orders(session, name, kernels[name])]
    for order in sorted(orders, key=lambda order: order.suite != SUITES[0]):
        try:
            submit_run(service, order)
        except InputError as refusal:
            log.warning("%s gets no first run of %s: %s", order.backend, order.suite, refusal)


def _first_orders(session: Session, backend: str, ops: set[str]) -> Iterator[RunOrder]:
    """Yield requests for the suites that cover the backend's ops, since a run that executes nothing opens an alert.

    A plugin's own ops appear only in `edge`.
    """
    catalog = fleet.known_ops(session, backend)
    built_in = {name for name in ops if name in OPS and catalog[name] is OPS[name]}
    for suite in SUITES:
        if any(case.op in built_in for case in load_suite(suite)):
            yield RunOrder(suite=suite, backend=backend)
    if own := sorted(ops - built_in):
        yield RunOrder(suite="edge", backend=backend, ops=own)


def _is_usable(offer: Offer) -> bool:
    return offer.environment == DEFAULT_ENVIRONMENT and not offer.missing
