"""Running stages of checks, one after another, within a total time."""

import itertools
import os
import shlex
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts.checks import Check, Row
from scripts.timebox import run_jobs

LOG = "log.txt"


@dataclass(frozen=True)
class Stage:
    name: str
    share: float  # of the time, relative to the other stages'
    checks: Sequence[Check]
    alone: bool = False  # one process at a time: it times kernels, or needs all the memory


def run_stages(stages: Sequence[Stage], out: Path, deadline: float, stop: threading.Event) -> Iterator[Row]:
    """Each stage gets its share of the time that is left, so what one saves goes to the later ones."""
    for index, stage in enumerate(stages):
        seconds = (deadline - time.monotonic()) * stage.share / sum(later.share for later in stages[index:])
        print(f"{stage.name}: at most {max(seconds, 0):.0f} s", flush=True)
        if stage.alone:
            end = time.monotonic() + seconds
            for done, check in enumerate(stage.checks):
                yield from _run([check], 1, out, (end - time.monotonic()) / (len(stage.checks) - done), stop)
        else:
            yield from _run(stage.checks, os.cpu_count() or 1, out, seconds, stop)


def _run(checks: Sequence[Check], at_once: int, out: Path, seconds: float, stop: threading.Event) -> list[Row]:
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as scratch:
        jobs = [check.jobs(Path(tempfile.mkdtemp(dir=scratch)), out, seconds) for check in checks]
        # Every check's first job before any second one, in case there are fewer cores than jobs.
        run_jobs([job for turn in itertools.zip_longest(*jobs) for job in turn if job], at_once, deadline, stop)
        rows = [check.finish(own, out) for check, own in zip(checks, jobs, strict=True)]
        with (out / LOG).open("a", encoding="utf-8") as log:
            for row, own in zip(rows, jobs, strict=True):
                log.writelines(f"### {row.name}: {shlex.join(job.command)}\n{job.output}\n" for job in own)
    return rows
