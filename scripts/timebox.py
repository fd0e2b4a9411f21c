"""Running commands side by side until a deadline."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_POLL_S, _DYING_S = 0.05, 1.0


@dataclass
class Job:
    command: list[str]
    log: Path
    exit_code: int | None = None  # None if it was stopped, or never started

    @property
    def output(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace") if self.log.exists() else ""

    @property
    def last_line(self) -> str:
        return self.output.strip().rpartition("\n")[2]


def run_jobs(jobs: Sequence[Job], at_once: int, deadline: float, stop: threading.Event) -> None:
    """Start the jobs in order. At the deadline, by `time.monotonic`, kill those that still run."""
    waiting = list(jobs)
    running: dict[subprocess.Popen[bytes], Job] = {}
    try:
        while (waiting or running) and time.monotonic() < deadline and not stop.is_set():
            while waiting and len(running) < at_once:
                job = waiting.pop(0)
                running[_start(job)] = job
            time.sleep(_POLL_S)
            for process in [process for process in running if process.poll() is not None]:
                running.pop(process).exit_code = process.returncode
    finally:
        _kill(list(running))


def _start(job: Job) -> "subprocess.Popen[bytes]":
    with job.log.open("wb") as log:
        return subprocess.Popen(
            job.command,
            cwd=ROOT,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # so that one signal ends its children too
        )


def _kill(processes: "list[subprocess.Popen[bytes]]") -> None:
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    patience = time.monotonic() + _DYING_S
    for process in processes:
        with suppress(subprocess.TimeoutExpired):  # one that is stuck in a GPU driver outlasts the signal
            process.wait(max(patience - time.monotonic(), 0))
