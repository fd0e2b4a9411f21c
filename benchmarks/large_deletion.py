"""Deleting a run of 20,000 results from `opwatch serve` on SQLite: the server's CPU, and how long other writers wait.

    python -m benchmarks.large_deletion [NIGHTS]

Each night is a run of 20,000 series with 2% noise. The last night, a middle one and the first are deleted in turn,
after a night on which every case failed.
"""

import json
import random
import re
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.large_import import cpu_s

SERIES = 20_000


def night(number: int, status: str = "pass") -> str:
    noise = random.Random(number)
    shared = {"backend": "cudnn", "device": "NVIDIA H100 80GB HBM3", "status": status, "env": {"cudnn": "9.20.0"}}
    shared["measured_at"] = (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number)).isoformat()
    cases = ({"op": "softmax", "x": [1 + key % 100, 8 + key // 100]} for key in range(SERIES))
    return "".join(json.dumps(shared | {"case": case, "median_s": noise.gauss(1e-5, 2e-7)}) + "\n" for case in cases)


def measure(url: str, pid: int, folder: Path, nights: int) -> None:
    for number in range(nights + 1):
        content, before = night(number, "pass" if number < nights else "fail"), cpu_s(pid)
        httpx.post(f"{url}/api/v1/imports?suite=nightly", content=content, timeout=3600).raise_for_status()
        print(f"import {number + 1}: {cpu_s(pid) - before:.1f} s of CPU", flush=True)
    for name, run_id in {"failed": nights + 1, "last": nights, "middle": nights // 2, "first": 1}.items():
        before, waits = cpu_s(pid), []
        with ThreadPoolExecutor() as pool, closing(sqlite3.connect(folder / "opwatch.db", timeout=3600)) as writer:
            deleting = pool.submit(httpx.delete, f"{url}/api/v1/runs/{run_id}", timeout=3600)
            while not deleting.done():
                asked, cpu_asked = time.monotonic(), cpu_s(pid)
                writer.executescript("BEGIN IMMEDIATE; COMMIT")
                waits.append((time.monotonic() - asked, cpu_s(pid) - cpu_asked))
                time.sleep(0.05)
        deleting.result().raise_for_status()
        waited, meanwhile = map(max, zip(*waits, strict=True))
        print(f"deleting the {name} night: {cpu_s(pid) - before:.1f} s of CPU", end="; ")
        print(f"a writer waited {waited:.1f} s, or {meanwhile:.1f} s of the server's CPU")


def main(nights: int) -> None:
    with TemporaryDirectory() as folder:
        command = [str(Path(sys.executable).with_name("opwatch")), "serve", "--port", "0", "--data", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                measure(re.findall(r"http://\S+", server.stdout.readline())[0], server.pid, Path(folder), nights)
            finally:
                server.terminate()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
