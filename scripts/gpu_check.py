"""Run everything that needs a GPU, most valuable first, and print a table.

Exit 0: all of it ran and passed. 1: something failed, or did not finish. 2: there is no GPU, or bad usage.
"""

import argparse
import gzip
import json
import re
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Collection
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # opwatch need not be installed

from scripts.checks import WHOLE, Benchmark, DeviceProperties, Outcome, Part, Row, Suite, Tests
from scripts.stages import LOG, Stage, run_stages
from scripts.timebox import Job, run_jobs

SECONDS = 450  # the rest of eight minutes is for stopping and writing
PROBE_S = 120  # a backend that misses this is not run at all, and a fresh machine reads its libraries slowly
BACKENDS, OPTIONAL = ("cudnn", "cupy", "torch"), ("torch",)
SMOKE_SHARDS = {"cudnn": 4, "cupy": 3, "torch": 1}
EDGE_SHARDS = {"cudnn": 8, "cupy": 3, "torch": 2}
MOST_PARTS = 20
SUMMARY = "summary.txt"
LARGEST_PLAIN_FILE = 16 * 10**6

_DESCRIBE = """
import json, sys
from opsuite.runner import Runner
with Runner() as runner:
    print(json.dumps(vars(runner.describe(sys.argv[1]))))
"""


def plan(backends: Collection[str], part: Part = WHOLE) -> list[Stage]:
    """Sized for 16 cores: much of a first run is CuPy and cuDNN compiling kernels."""
    known_bugs = [Suite("known-bugs", name, 2, all_plans=name == "cudnn") for name in backends]
    smoke = [Suite("smoke", name, SMOKE_SHARDS[name]) for name in backends]
    properties = [DeviceProperties() for name in backends if name == "cudnn"]
    timed = [Suite("smoke", name, timed=True) for name in backends if name not in OPTIONAL]
    edge = [Suite("edge", name, EDGE_SHARDS[name], all_plans=name == "cudnn", part=part) for name in backends]
    sanitizer = _tests("sanitizer", needs="compute-sanitizer on PATH")
    large = [Suite("large", name, smallest_first=True, part=part) for name in backends]
    return [
        Stage("quick", 85, [*known_bugs, *smoke, _tests("faults", "examples"), *properties]),
        Stage("timing", 60, [_tests("timing"), *timed], alone=True),
        Stage("edge", 135, [*edge, sanitizer, _tests("repro", "suites"), _tests("exploring")]),
        Stage("benchmark", 60, [Benchmark()], alone=True),
        Stage("service", 35, [_tests("service", needs="the service's packages, and httpx")], alone=True),
        Stage("models", 50, [Suite("models", name, 2, part=part) for name in backends]),
        Stage("repeats", 50, timed * 2, alone=True),
        Stage("large", 55, large, alone=True),
    ]


def _tests(*topics: str, needs: str | None = None) -> Tests:
    return Tests(f"tests of {', '.join(topics)}", tuple(f"tests/gpu/test_{topic}.py" for topic in topics), needs)


def parse_part(text: str) -> Part:
    found = re.fullmatch(r"(\d{1,2})/(\d{1,2})", text)
    if not (found and 1 <= int(found[1]) <= int(found[2]) <= MOST_PARTS):
        raise argparse.ArgumentTypeError(f"give it as 2/3 for the second of three, with at most {MOST_PARTS} parts")
    return Part(int(found[1]), int(found[2]))


def probe(deadline: float, stop: threading.Event) -> list[Row]:
    """A row for each backend, which is ok only if that backend runs on a GPU."""
    with tempfile.TemporaryDirectory() as scratch:
        jobs = {name: Job([sys.executable, "-c", _DESCRIBE, name], Path(scratch, name)) for name in BACKENDS}
        run_jobs(list(jobs.values()), len(jobs), deadline, stop)
        return [_probed(name, job) for name, job in jobs.items()]


def _probed(backend: str, job: Job) -> Row:
    if job.exit_code != 0:
        return Row(backend, Outcome.FAILED, job.last_line or "it gave no answer in time")
    info = json.loads(job.last_line)
    if info["missing"] or info["device_kind"] != "gpu":
        outcome = Outcome.LEFT_OUT if backend in OPTIONAL else Outcome.FAILED
        return Row(backend, outcome, info["missing"] or "it finds no GPU, and would run on the CPU")
    versions = (f"{key} {info['env'][key]}" for key in ("driver", "cuda", backend) if key in info["env"])
    return Row(backend, Outcome.OK, ", ".join([info["device"], *versions]))


def table(rows: list[Row]) -> str:
    width = max(len(row.name) for row in rows)
    return "".join(f"{row.name:<{width}}  {row.outcome:<8}  {row.detail[:200]}\n" for row in rows)


def clear(out: Path) -> None:
    """Remove an earlier run's files, and nothing else."""
    for name in (LOG, SUMMARY, "timing.json", DeviceProperties.FILE, *(f"{backend}.jsonl" for backend in BACKENDS)):
        (out / name).unlink(missing_ok=True)
        (out / f"{name}.gz").unlink(missing_ok=True)


def compress_large_results(out: Path) -> None:
    for path in (out / LOG, *(out / f"{backend}.jsonl" for backend in BACKENDS)):
        if path.exists() and path.stat().st_size > LARGEST_PLAIN_FILE:
            Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes(), compresslevel=3))
            path.unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="the folder for results and logs")
    parser.add_argument("--only", action="append", choices=[stage.name for stage in plan(())], help="repeatable")
    parser.add_argument("--seconds", type=float, default=SECONDS, help="for all stages together")
    parser.add_argument("--part", type=parse_part, default=WHOLE, metavar="K/N", help="of edge, models and large")
    options = parser.parse_args()
    start, stop, out = time.monotonic(), threading.Event(), options.out.resolve()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        out.mkdir(parents=True, exist_ok=True)
        clear(out)
    except OSError as error:
        parser.error(f"cannot write to {out}: {error.strerror}")

    rows = probe(start + min(PROBE_S, options.seconds), stop)
    backends = [row.name for row in rows if row.outcome is Outcome.OK]
    planned = plan(backends, options.part) if backends else []
    stages = [stage for stage in planned if stage.name in (options.only or [stage.name])]
    (out / SUMMARY).write_text(table(rows), encoding="utf-8")
    for row in run_stages(stages, out, start + options.seconds, stop):
        rows.append(row)
        (out / SUMMARY).write_text(table(rows), encoding="utf-8")  # in case this process is killed
    compress_large_results(out)

    print(f"\nResults and logs are in {out}" if backends else "No backend finds a GPU, so nothing was run.")
    print(table(rows), end="")
    return 2 if not backends else int(any(row.outcome in (Outcome.FAILED, Outcome.PARTIAL) for row in rows))


if __name__ == "__main__":
    sys.exit(main())
