"""`opwatch up` on an SQLite file of a million results: readers and imports go on while its worker writes."""

import json
import random
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from tempfile import TemporaryDirectory

import httpx

from app.settings import load_settings
from app.storage.db.database import Database
from benchmarks.scale.history import SERIES, generate, nightlies
from benchmarks.scale.measuring import p95, report
from benchmarks.scale.pages import PAGES
from benchmarks.scale.processes import Server, serving, wait_for

RESULTS = 1_000_000
READERS = 3
CASES = [{"op": "softmax", "x": [2, width]} for width in range(2, 202)]
LINE = {"case": CASES[0], "backend": "imported", "device": "Generated GPU C", "status": "pass"}


def measure_sqlite() -> None:
    with TemporaryDirectory() as folder:
        with closing(Database(f"sqlite:///{load_settings(data=folder).embedded_database}")) as database:
            generate(database, RESULTS)
        with serving("up", "--no-first-run", data=folder) as server:
            run, reads, writes = _use_during_a_run(server)
            locked = server.log.read_text().count("database is locked")
        statuses = dict(Counter(reply.status_code for reply in reads + writes))
        report(
            f"SQLite: the worker stored {sum(run.values())} of {len(CASES)} results during {len(reads)} reads"
            f" (p95 {p95([reply.elapsed.total_seconds() for reply in reads]) * 1e3:.0f} ms) and {len(writes)} imports;"
            f" statuses {statuses}; 'database is locked' {locked} times"
        )


def _use_during_a_run(server: Server) -> tuple[dict[str, int], list[httpx.Response], list[httpx.Response]]:
    """The run's counts, and the replies to the reads and to the imports."""
    client, ended = server.client, threading.Event()

    def read() -> httpx.Response:
        return client.get(random.choice(list(PAGES.values()))(RESULTS // SERIES * len(nightlies())))

    def write() -> httpx.Response:
        return client.post("/api/v1/imports", content=json.dumps(LINE | {"measured_at": datetime.now(UTC).isoformat()}))

    def repeat(request: Callable[[], httpx.Response]) -> list[httpx.Response]:
        replies = []
        while not ended.wait(0.1):
            replies.append(request())
        return replies

    run_id = client.post("/api/v1/runs", json={"backend": "numpy", "cases": CASES}).raise_for_status().json()["id"]
    with ThreadPoolExecutor(READERS + 1) as pool:
        writer, readers = pool.submit(repeat, write), [pool.submit(repeat, read) for _ in range(READERS)]
        try:
            wait_for(lambda: server.has_ended(run_id), "the run")
        finally:
            ended.set()
    reads = [reply for reader in readers for reply in reader.result()]
    return server.get(f"/api/v1/runs/{run_id}").json()["counts"], reads, writer.result()
