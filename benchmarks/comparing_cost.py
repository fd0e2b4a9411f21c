"""CPU time of comparisons and of a gate's verdict on 3,500 generated cases, on SQLite and through the application.

python -m benchmarks.comparing_cost
"""

import json
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient

from app.http.server.application import create_app
from app.runtime.service import open_service, tune_gc
from app.settings import Settings
from app.storage.db.migrate import upgrade
from benchmarks.scale.history import DETAILS
from benchmarks.scale.measuring import interleave, report
from opsuite.results import Json

CASES, NIGHTS, ROUNDS = 3500, 7, 7


def lines_of(night: int) -> list[Json]:
    """On the last night one case in twenty is slower, and one in ten has another output."""
    noise, is_last = random.Random(night), night == NIGHTS
    common = {"backend": "cudnn", "device": "Generated GPU", "status": "pass", "env": {"cudnn": "9.1", "host": "a"}}
    return [
        DETAILS
        | common
        | {
            "case": {"op": "softmax", "x": [64, 8 + n]},
            "measured_at": f"2026-01-{night:02}T02:00:00Z",
            "median_s": 4.1e-6 * noise.uniform(0.99, 1.01) * (1.3 if is_last and n % 20 == 0 else 1),
            "fingerprint": {"inputs": f"{n}", "output": f"{n + (is_last and n % 10 == 0)}", "deterministic": True},
        }
        for n in range(CASES)
    ]


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    with TemporaryDirectory() as folder, open_service(Settings(data=Path(folder))) as service:
        upgrade(service.database)
        client = TestClient(create_app(service), base_url="http://localhost/api/v1")
        tune_gc()

        def ask(path: str, body: str | None = None) -> None:
            headers = {"Content-Type": "application/json"}
            client.request("POST" if body else "GET", path, content=body, headers=headers).raise_for_status()

        for night in range(1, NIGHTS + 1):
            track = "branch" if night == NIGHTS else "main"
            ask(f"/imports?suite=generated&track={track}", "\n".join(map(json.dumps, lines_of(night))))
        question = {"backend": "cudnn", "against": "main", "suite": "generated", "results": lines_of(NIGHTS)}
        works = {
            "two runs": partial(ask, f"/compare?base=run:{NIGHTS - 1}&head=run:{NIGHTS}"),
            "two tracks": partial(ask, "/compare?base=track:main&head=track:branch"),
            "a verdict": partial(ask, "/gate", json.dumps(question)),
        }
        times = interleave({name: partial(cpu_seconds, work) for name, work in works.items()}, ROUNDS)
    report("; ".join(f"{name} {median(seconds) * 1e3:.0f} ms" for name, seconds in times.items()))


if __name__ == "__main__":
    main()
