"""How much of their time 50 real workers spend in the kernel, while they share one run."""

import multiprocessing
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from app.storage.db.database import Database
from app.storage.db.migrate import upgrade
from benchmarks.scale.measuring import report
from benchmarks.scale.processes import environment_with, serving, wait_for
from benchmarks.scale.sleeping_kernel import SLEEP_S
from workers.__main__ import main as worker_main

WORKERS = 50
WATCH_S = 60
CASES = [{"op": "sum", "x": [1 + n // 50, 1 + n % 50]} for n in range(5000)]  # more than they can finish


def measure_scheduling(database_url: str, broker_url: str) -> None:
    with closing(Database(database_url)) as database:
        upgrade(database)
    with TemporaryDirectory() as folder, ExitStack() as stack:
        settings = {"database_url": database_url, "broker_url": broker_url}
        server = stack.enter_context(serving("serve", **settings))
        stack.enter_context(_sleeping_workers(Path(folder), settings))
        wait_for(lambda: server.get("/healthz").json()["workers"] == WORKERS, "the workers")

        asked = time.time()
        server.client.post("/api/v1/runs", json={"backend": "sleeping", "cases": CASES}).raise_for_status()
        wait_for(lambda: len(list(Path(folder).glob("*.calls"))) == WORKERS, "every worker's first call")
        began = time.time()
        time.sleep(WATCH_S + SLEEP_S)
        starts = [float(start) for log in Path(folder).glob("*.calls") for start in log.read_text().split()]
        (run,) = server.get("/api/v1/runs").json()["items"]
        # Waking late on a busy machine is not work, so each call counts only what it asked for.
        busy = sum(began <= start < began + WATCH_S for start in starts) * SLEEP_S / (WORKERS * WATCH_S)
        report(
            f"scheduling: all {WORKERS} workers were at work {began - asked:.0f} s after the request, and"
            f" {busy:.1%} busy in the next {WATCH_S} s; {run['counts']['pass']} cases passed"
        )


@contextmanager
def _sleeping_workers(folder: Path, settings: dict[str, str]) -> Iterator[None]:
    """The process that `opwatch worker` starts for each GPU. Forking them spares each its seconds of imports."""
    plugin = Path(shutil.copy(Path(__file__).with_name("sleeping_kernel.py"), folder))
    for library in ("torch", "cupy"):  # hidden from the runners, for the same reason
        (folder / f"{library}.py").write_text(f"raise ModuleNotFoundError(name={library!r})")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "celery.apps.worker", "kombu.transport.redis", "psycopg"])
    named = [environment_with(settings | {"worker_name": f"sleeper{number}"}) for number in range(WORKERS)]
    processes = [context.Process(target=_work, args=(plugin, env), daemon=True) for env in named]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.join()


def _work(plugin: Path, env: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(env, PYTHONPATH=str(plugin.parent))
    worker_main([plugin])
