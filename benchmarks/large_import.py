"""A file of 190,000 lines into `opwatch serve` on SQLite: the server's memory, and how long other writers wait.

python -m benchmarks.large_import [SERIES]
"""

import json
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

LINES = 190_000


def line(number: int, series: int) -> str:
    night, case = divmod(number, series)
    result = {
        "case": {"op": "softmax", "x": [1 + case % 100, 8 + case // 100]},
        "backend": "cudnn",
        "device": "NVIDIA H100 80GB HBM3",
        "status": "fail" if case % 1000 == 0 else "pass",
        "ran": "cudnnSoftmaxForward",
        "median_s": 1e-5 * (1 + number * 7919 % 101 / 1e4),
        "env": {"cudnn": "9.20.0", "cuda": "13.0", "driver": "580.65.06", "host": "gpu-17"},
        "measured_at": (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=night)).isoformat(),
    }
    return json.dumps(result) + "\n"


def peak_mib(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def cpu_s(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / 100


def main(series: int) -> None:
    content = "".join(line(number, series) for number in range(LINES)).encode()
    with TemporaryDirectory() as folder:
        command = [str(Path(sys.executable).with_name("opwatch")), "serve", "--port", "0", "--data", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                measure(re.findall(r"http://\S+", server.stdout.readline())[0], server.pid, Path(folder), content)
            finally:
                server.terminate()


def measure(url: str, pid: int, folder: Path, content: bytes) -> None:
    httpx.get(f"{url}/healthz", timeout=60)
    idle_mib, began, cpu_before = peak_mib(pid), time.monotonic(), cpu_s(pid)
    waits, checks = [], []
    with ThreadPoolExecutor() as pool, closing(sqlite3.connect(folder / "opwatch.db", timeout=3600)) as writer:
        importing = pool.submit(httpx.post, f"{url}/api/v1/imports", content=content, timeout=3600)
        while not importing.done():
            asked, cpu_asked = time.monotonic(), cpu_s(pid)
            writer.executescript("BEGIN IMMEDIATE; COMMIT")
            waits.append((time.monotonic() - asked, cpu_s(pid) - cpu_asked))
            checks.append(httpx.get(f"{url}/healthz", timeout=60).raise_for_status().elapsed.total_seconds())
            time.sleep(0.25)
    run = importing.result().raise_for_status().json()
    print(f"{len(content) / 2**20:.0f} MiB, {run['cases_done']:,} results, {run['state']}")
    print(f"import: {time.monotonic() - began:.1f} s, {cpu_s(pid) - cpu_before:.1f} s of the server's CPU")
    print("a writer's longest waits:", ", ".join(f"{s:.1f} s ({cpu:.1f} CPU)" for s, cpu in sorted(waits)[:-4:-1]))
    print(f"slowest health check: {max(checks):.2f} s")
    print(f"the server's peak memory: {peak_mib(pid):.0f} MiB, from {idle_mib:.0f} MiB when idle")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else LINES)
