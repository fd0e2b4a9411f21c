"""The kinds of check that `gpu_check.py` runs: the commands for each, and what their results add up to."""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Protocol

from opsuite.cases.case import Case
from opsuite.cases.problem import Problem
from opsuite.cases.suites import load_suite
from opsuite.ops import OPS
from opsuite.results import Json, Status
from scripts.timebox import Job

CALL_TIMEOUT_S = 60
# What results must be, to be kept in the repository as the record of a GPU.
LEAST_OPS, MOST_BYTES = 25, 2 * 10**6


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "FAILED"
    PARTIAL = "partial"  # nothing went wrong, but time or memory ran out
    LEFT_OUT = "left out"  # optional, and not on this machine


class Row(NamedTuple):
    name: str
    outcome: Outcome
    detail: str


class Part(NamedTuple):
    number: int  # from 1
    of: int


WHOLE = Part(1, 1)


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
    cuda_graph: bool = False
    smallest_first: bool = False  # where one case can take all the time
    part: Part = WHOLE

    def cases(self) -> list[Case]:
        cases = list(load_suite(self.suite))
        random.Random(0).shuffle(cases)  # so that a run cut short is a sample of every op
        if self.smallest_first:
            cases.sort(key=_bytes_moved)
        return cases[self.part.number - 1 :: self.part.of]

    def jobs(self, scratch: Path, out: Path, seconds: float) -> list[Job]:
        cases = [case.canonical for case in self.cases()]
        jobs = []
        for shard in range(min(self.shards, len(cases))):
            log = scratch / f"{shard}.log"
            log.with_suffix(".json").write_text(json.dumps(cases[shard :: self.shards]))
            # The shards keep the cores busy, so helpers that work ahead would only take their memory.
            command = ["env", "OPWATCH_HOST_HELPERS=0"] * (self.shards > 1)
            command += [sys.executable, "-m", "opsuite", "check", "--backend", self.backend]
            command += ["--cases", str(log.with_suffix(".json")), "--out", str(log.with_suffix(".jsonl"))]
            command += ["--timeout", str(CALL_TIMEOUT_S), "--timing" if self.timed else "--no-timing"]
            jobs.append(Job(command + ["--all-plans"] * self.all_plans + ["--cuda-graph"] * self.cuda_graph, log))
        return jobs

    def finish(self, jobs: list[Job], out: Path) -> Row:
        lines = [line for job in jobs for line in _whole_lines(job.log.with_suffix(".jsonl"))]
        with (out / f"{self.backend}.jsonl").open("a", encoding="utf-8") as kept:
            kept.writelines(lines)
        results = [json.loads(line) for line in lines]
        counts = Counter("known" if result.get("known_issue") else result["status"] for result in results)
        done, total = sum(result["variant"] is None for result in results), len(self.cases())
        detail = ", ".join([f"{done:,} of {total:,} cases", *(f"{n:,} {status}" for status, n in counts.most_common())])
        detail += f"; {len(_passing_ops(results))} ops pass"
        cut_short = any(job.exit_code is None for job in jobs)
        if any(Status(result["status"]).went_wrong and not result.get("known_issue") for result in results):
            outcome = Outcome.FAILED
        elif not cut_short and (done < total or not counts[Status.PASS]):
            outcome, detail = Outcome.FAILED, f"{detail}; {jobs[0].last_line}"
        else:
            outcome = Outcome.PARTIAL if cut_short or counts[Status.SKIPPED] else Outcome.OK
        name = f"{self.suite} on {self.backend}" + ", all plans" * self.all_plans + ", timed" * self.timed
        name += ", by CUDA graph" * self.cuda_graph
        name += f", part {self.part.number}/{self.part.of}" * (self.part != WHOLE)
        return Row(name, outcome, detail)


@dataclass(frozen=True)
class Tests:
    name: str
    arguments: tuple[str, ...]
    needs: str | None = None  # what the tests may all skip for want of

    def jobs(self, scratch: Path, out: Path, seconds: float) -> list[Job]:
        command = [sys.executable, "-m", "pytest", "-v", "-ra", "-p", "no:cacheprovider", *self.arguments]
        return [Job(command, scratch / "pytest.log")]

    def finish(self, jobs: list[Job], out: Path) -> Row:
        (job,) = jobs
        if job.exit_code is None:
            passed, failed = job.output.count(" PASSED"), job.output.count(" FAILED") + job.output.count(" ERROR")
            detail = f"out of time after {passed} passed, {failed} failed"
            return Row(self.name, Outcome.FAILED if failed else Outcome.PARTIAL, detail)
        passed_some = job.exit_code == 0 and " passed" in job.last_line  # pytest also exits 0 if all skipped
        if self.needs and job.exit_code == 0 and not passed_some:
            return Row(self.name, Outcome.LEFT_OUT, f"needs {self.needs}")
        return Row(self.name, Outcome.OK if passed_some else Outcome.FAILED, job.last_line.strip("= "))


class Benchmark:
    """The timing comparison, for as many rounds as there is time for."""

    def jobs(self, scratch: Path, out: Path, seconds: float) -> list[Job]:
        command = [sys.executable, "-m", "benchmarks.gpu_timing", "--out", str(out / "timing.json")]
        # It stops a little early, to print its table.
        return [Job([*command, "--seconds", str(seconds - 3)], scratch / "benchmark.log")]

    def finish(self, jobs: list[Job], out: Path) -> Row:
        (job,) = jobs
        if job.exit_code is None:
            return Row("timing benchmark", Outcome.PARTIAL, "out of time")
        complete = Outcome.OK if job.last_line.endswith(" 0 not measured") else Outcome.PARTIAL
        return Row("timing benchmark", Outcome.FAILED if job.exit_code else complete, job.last_line)


class DeviceProperties:
    """The GPU as cuDNN describes it, in the form of tests/cudnn_proofs/h100.json."""

    FILE = "device.json"
    _CAPTURE = """
import pathlib, sys
from opsuite.backends.cudnn_calls.library import frontend
pathlib.Path(sys.argv[1]).write_text(frontend().create_device_properties(0).serialize().rstrip("\\0"))
"""

    def jobs(self, scratch: Path, out: Path, seconds: float) -> list[Job]:
        return [Job([sys.executable, "-c", self._CAPTURE, str(out / self.FILE)], scratch / "capture.log")]

    def finish(self, jobs: list[Job], out: Path) -> Row:
        (job,) = jobs
        if job.exit_code is None:
            return Row("device properties", Outcome.PARTIAL, "out of time")
        outcome, detail = (Outcome.FAILED, job.last_line) if job.exit_code else (Outcome.OK, self.FILE)
        return Row("device properties", outcome, detail)


def fit_to_commit(paths: Iterable[Path], cut_short: bool) -> Row:
    """Whether these results files, one for each backend, can go into tests/data/gpu as they are."""
    lines = {path.stem: _whole_lines(path) for path in paths}
    ops = {backend: len(_passing_ops(map(json.loads, own))) for backend, own in lines.items()}
    size = sum(len(line.encode()) for own in lines.values() for line in own)
    detail = ", ".join(f"{count} ops pass on {backend}" for backend, count in ops.items()) + f"; {size / 1e6:.2f} MB"
    if min(ops.values()) >= LEAST_OPS and size < MOST_BYTES:
        return Row("results to commit", Outcome.OK, detail)
    outcome = Outcome.PARTIAL if cut_short and size < MOST_BYTES else Outcome.FAILED
    return Row("results to commit", outcome, f"{detail}; wanted {LEAST_OPS} on each, in under {MOST_BYTES / 1e6:g} MB")


def _passing_ops(results: Iterable[Json]) -> set[str]:
    return {result["case"]["op"] for result in results if result["status"] == Status.PASS}


def _bytes_moved(case: Case) -> int:
    problem = Problem(case, OPS[case.op])
    return problem.signature.bytes_moved(problem.dtype)


def _whole_lines(path: Path) -> list[str]:
    """A job that was killed may have left half a line."""
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True) if path.exists() else []
    return [line for line in lines if line.endswith("\n")]
