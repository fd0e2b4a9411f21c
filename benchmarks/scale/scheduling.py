"""How much of their time 50 real workers spend in the kernel, while they share one run."""

import multiprocessing
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from app.db.database import Database
from app.db.migrate import upgrade
from benchmarks.scale.measuring import report
from benchmarks.scale.processes import environment_with, serving, wait_for
from workers.__main__ import main as worker_main

WORKERS = 50
CASES = [{"op": "sum", "x": [1 + n // 50, 1 + n % 50]} for n in range(2500)]

Span = tuple[float, float]


def measure_scheduling(database_url: str, broker_url: str) -> None:
    with closing(Database(database_url)) as database:
        upgrade(database)
    with TemporaryDirectory() as folder, ExitStack() as stack:
        settings = {"database_url": database_url, "broker_url": broker_url}
        server = stack.enter_context(serving("serve", **settings))
        stack.enter_context(_sleeping_workers(Path(folder), settings))
        wait_for(lambda: server.get("/healthz").json()["workers"] == WORKERS, "the workers")

        asked = time.time()
        reply = server.client.post("/api/v1/runs", json={"backend": "sleeping", "cases": CASES})
        run_id = reply.raise_for_status().json()["id"]
        wait_for(lambda: server.has_ended(run_id), "the run")
        ended = time.time()
        assert server.get(f"/api/v1/runs/{run_id}").json()["counts"]["pass"] == len(CASES)
        calls = [_read_calls(log) for log in Path(folder).glob("*.calls")]

    all_at_work = max(own[0][0] for own in calls), min(own[-1][1] for own in calls)
    case_s = sum(end - start for own in calls for start, end in own) / len(CASES)
    report(
        f"scheduling: {len(calls)} workers, {case_s:.1f} s of kernel a case; {_busy(calls, all_at_work):.1%} busy"
        f" in the {all_at_work[1] - all_at_work[0]:.0f} s from the last one's start to the first one's end,"
        f" {_busy(calls, (asked, ended)):.1%} in the {ended - asked:.0f} s from the request to the end of the run"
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


def _read_calls(log: Path) -> list[Span]:
    return [(float(start), float(end)) for start, end in map(str.split, log.read_text().splitlines())]


def _busy(calls: list[list[Span]], period: Span) -> float:
    first, last = period
    inside = sum(max(min(end, last) - max(start, first), 0) for own in calls for start, end in own)
    return inside / (WORKERS * (last - first))
