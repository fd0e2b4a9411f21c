"""A machine's workers: one for each visible GPU, or a single one where there is none."""

import logging
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from sqlalchemy import select

from app.node.gpus import VISIBLE, find_gpus
from app.node.locks import machine_lock
from app.node.settings import load_node_settings
from app.node.supervisor import WorkerSupervisor
from app.rules.environments import fingerprint
from app.runtime.service import Service
from app.storage.db.tables import WorkerRow
from opsuite.errors import Missing

POLL_SECONDS = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WorkerPool:
    workers: list[WorkerSupervisor]

    def has_announced(self) -> bool:
        # Ask every worker, since each caches its answer.
        return False not in [worker.has_announced() for worker in self.workers]

    def keep_alive(self) -> None:
        for worker in self.workers:
            worker.keep_alive()


@contextmanager
def start_workers(service: Service, plugins: Sequence[Path], pythons: Mapping[str, str]) -> Iterator[WorkerPool]:
    shared = [f"--plugin={path}" for path in plugins] + [f"--env={name}={path}" for name, path in pythons.items()]
    with _own_name(service) as name, ExitStack() as supervisors:
        # Only the first offers CPU backends, or they would all time them at once on the same cores.
        options = {
            worker_name: [f"--gpu={uuid}", *(["--gpu-only"] if index else [])]
            for index, (worker_name, uuid) in enumerate(_gpus_by_worker(service, name).items())
        }
        yield WorkerPool(
            [
                supervisors.enter_context(closing(WorkerSupervisor(service, worker_name, shared + own)))
                for worker_name, own in (options or {name: []}).items()
            ]
        )


def run_workers(service: Service, plugins: Sequence[Path], pythons: Mapping[str, str]) -> None:
    """Run `opwatch worker` until SIGTERM or Ctrl-C."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with start_workers(service, plugins, pythons) as pool:
        ready = False
        while not stop.wait(POLL_SECONDS):
            pool.keep_alive()
            if not ready and (ready := pool.has_announced()):
                names = ", ".join(worker.name for worker in pool.workers)
                print(f"opwatch is working as {names} (Ctrl-C stops it)", flush=True)


@contextmanager
def _own_name(service: Service) -> Iterator[str]:
    """Reserve the configured worker name, adding a number if another `opwatch worker` on this machine has it."""
    wanted, folder = service.settings.worker_name, load_node_settings().lock_dir
    for number in count(1):
        name = wanted if number == 1 else f"{wanted}-{number}"
        key = fingerprint({"database": service.database.identity, "name": name})
        with machine_lock(folder, f"name-{key}") as acquired:
            if acquired:
                yield name
                return


def _gpus_by_worker(service: Service, name: str) -> dict[str, str | None]:
    try:
        return {f"{name}:{gpu.label}": gpu.uuid for gpu in find_gpus()}
    except Missing as error:
        log.info("Found no GPU: %s", error)
    if VISIBLE in os.environ:  # the GPUs that it had before may not be the ones that it is allowed now
        return {}
    # A node that lost its driver keeps its workers, so that they record `skipped` in their GPUs' series.
    earlier = select(WorkerRow.name, WorkerRow.gpu_uuid).where(WorkerRow.name.startswith(f"{name}:", autoescape=True))
    with service.database.read() as session:
        return dict(session.execute(earlier.where(WorkerRow.gpu_uuid.is_not(None)).order_by(WorkerRow.name)).all())
