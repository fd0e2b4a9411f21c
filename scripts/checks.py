"""The kinds of check that `gpu_check.py` runs: the commands for each, and what their results add up to."""

import json
import random
import sys
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Protocol

from opsuite.results import Status
from opsuite.suites import load_suite
from scripts.timebox import Job

CALL_TIMEOUT_S = 60


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "FAILED"
    PARTIAL = "partial"  # nothing went wrong, but not all of it ran
    LEFT_OUT = "left out"  # optional, and not on this machine


class Row(NamedTuple):
    name: str
    outcome: Outcome
    detail: str


class Check(Protocol):
    def jobs(self, scratch: Path, out: Path, seconds: float) -> list[Job]: ...
    def finish(self, jobs: list[Job], out: Path) -> Row: ...


@dataclass(frozen=True)
class Suite:
    """One suite on one backend. Its results are added to BACKEND.jsonl."""

    suite: str
    backend: str
    shards: int = 1
    all_plans: bool = False
    timed: bool = False

    def jobs(self, scratch: Path, out: Path, seconds: float) -> list[Job]:
        cases = [case.canonical for case in load_suite(self.suite)]
        random.Random(0).shuffle(cases)  # so that a run cut short is a sample of every op
        jobs = []
        for shard in range(min(self.shards, len(cases))):
            log = scratch / f"{shard}.log"
            log.with_suffix(".json").write_text(json.dumps(cases[shard :: self.shards]))
            command = [sys.executable, "-m", "opsuite", "check", "--backend", self.backend]
            command += ["--cases", str(log.with_suffix(".json")), "--out", str(log.with_suffix(".jsonl"))]
            command += ["--timeout", str(CALL_TIMEOUT_S), "--timing" if self.timed else "--no-timing"]
            jobs.append(Job(command + ["--all-plans"] * self.all_plans, log))
        return jobs

    def finish(self, jobs: list[Job], out: Path) -> Row:
        lines = [line for job in jobs for line in _whole_lines(job.log.with_suffix(".jsonl"))]
        with (out / f"{self.backend}.jsonl").open("a", encoding="utf-8") as kept:
            kept.writelines(lines)
        results = [json.loads(line) for line in lines]
        counts = Counter(Status(result["status"]) for result in results)
        done, total = sum(result["variant"] is None for result in results), len(load_suite(self.suite))
        detail = ", ".join([f"{done:,} of {total:,} cases", *(f"{n:,} {status}" for status, n in counts.most_common())])
        cut_short = any(job.exit_code is None for job in jobs)
        if any(status.went_wrong for status in counts):
            outcome = Outcome.FAILED
        elif not cut_short and (done < total or not counts[Status.PASS]):
            outcome, detail = Outcome.FAILED, f"{detail}; {jobs[0].last_line}"
        else:
            outcome = Outcome.PARTIAL if cut_short or counts[Status.SKIPPED] else Outcome.OK
        name = f"{self.suite} on {self.backend}" + ", all plans" * self.all_plans + ", timed" * self.timed
        return Row(name, outcome, detail)


@dataclass(frozen=True)
class Tests:
    name: str
    arguments: tuple[str, ...]

    def jobs(self, scratch: Path, out: Path, seconds: float) -> list[Job]:
        command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", *self.arguments]
        return [Job(command, scratch / "pytest.log")]

    def finish(self, jobs: list[Job], out: Path) -> Row:
        (job,) = jobs
        if job.exit_code is None:
            passed, failed = job.output.count(" PASSED"), job.output.count(" FAILED") + job.output.count(" ERROR")
            detail = f"out of time after {passed} passed, {failed} failed"
            return Row(self.name, Outcome.FAILED if failed else Outcome.PARTIAL, detail)
        passed_some = job.exit_code == 0 and " passed" in job.last_line  # pytest also exits 0 if all skipped
        return Row(self.name, Outcome.OK if passed_some else Outcome.FAILED, job.last_line.strip("= "))


class Benchmark:
    """The timing comparison. NVBench gets 1 s a kernel instead of its 15, which flatters its wall time."""

    def jobs(self, scratch: Path, out: Path, seconds: float) -> list[Job]:
        command = [sys.executable, "-m", "benchmarks.gpu_timing", "--out", str(out / "timing.json")]
        # It stops a little early, to print its table.
        return [Job([*command, "--nvbench-timeout", "1", "--seconds", str(seconds - 3)], scratch / "benchmark.log")]

    def finish(self, jobs: list[Job], out: Path) -> Row:
        (job,) = jobs
        if job.exit_code is None:
            return Row("timing benchmark", Outcome.PARTIAL, "out of time")
        complete = Outcome.OK if job.last_line.endswith(" 0 not measured") else Outcome.PARTIAL
        return Row("timing benchmark", Outcome.FAILED if job.exit_code else complete, job.last_line)


def _whole_lines(path: Path) -> list[str]:
    """A job that was killed may have left half a line."""
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True) if path.exists() else []
    return [line for line in lines if line.endswith("\n")]
