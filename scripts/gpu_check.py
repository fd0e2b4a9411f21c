"""Try opwatch on a GPU, and print a table. By default this takes under 5 minutes, and with --only under 9.

Exit 0: nothing failed, though time may have run out. 1: a check failed, or it was interrupted. 2: no GPU, or bad usage.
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

from scripts.checks import WHOLE, Benchmark, Check, DeviceProperties, Outcome, Part, Row, Suite, Tests, fit_to_commit
from scripts.stages import LOG, Stage, run_stages
from scripts.timebox import Job, run_jobs

DEFAULT_STAGES = ("quick", "service", "timing")
DEFAULT_SECONDS, NAMED_SECONDS = 285, 520  # the rest of 5 and of 9 minutes is for starting, stopping and writing
PROBE_S = 120  # a backend that misses this is not run at all, and a fresh machine reads its libraries slowly
BACKENDS, OPTIONAL = ("cudnn", "cupy", "torch"), ("torch",)
SMOKE_SHARDS = {"cudnn": 3, "cupy": 4, "torch": 1}
EDGE_SHARDS = {"cudnn": 6, "cupy": 5, "torch": 2}
TIMED_BY_DEFAULT = Part(1, 3)  # of smoke, whose kernels take cuDNN a minute to compile in one process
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
    cudnn = [name for name in backends if name == "cudnn"]
    required = [name for name in backends if name not in OPTIONAL]
    quick: list[Check] = [Suite("smoke", name, SMOKE_SHARDS[name]) for name in backends]
    quick += [Suite("known-bugs", name) for name in backends]
    quick += [_tests("faults", "examples"), _tests("reference"), _tests("graphs"), _tests("repro")]
    quick += [_tests("torch_cuda", needs="PyTorch with CUDA")]
    edge: list[Check] = [Suite("edge", name, EDGE_SHARDS[name], part=part) for name in backends]
    edge += [_tests("sanitizer", needs="compute-sanitizer on PATH"), _tests("suites"), _tests("exploring")]
    timed = [Suite("smoke", name, timed=True, part=TIMED_BY_DEFAULT) for name in required]
    plans = [Suite("known-bugs", name, 2, all_plans=True) for name in cudnn]
    plans += [Suite("edge", name, 13, all_plans=True, part=part) for name in cudnn]
    return [
        Stage("quick", 80, [*quick, *(DeviceProperties() for _ in cudnn)]),
        Stage("service", 90, [_tests("service", needs="the service's packages: see make gpu-wheels")], alone=True),
        Stage("timing", 80, [*timed, _tests("timing", "measures")], alone=True),
        Stage("benchmark", 100, [Benchmark()], alone=True),
        Stage("edge", 100, edge),
        Stage("plans", 100, plans),
        Stage("graphs", 100, [Suite("smoke", name, timed=True, cuda_graph=True) for name in backends], alone=True),
        Stage("repeats", 100, [Suite("smoke", name, timed=True) for name in backends] * 2, alone=True),
        Stage("models", 100, [Suite("models", name, timed=True, part=part) for name in backends], alone=True),
        Stage("serving", 100, [Suite("serving", name, timed=True, part=part) for name in backends], alone=True),
        Stage("large", 100, [Suite("large", name, smallest_first=True, part=part) for name in backends], alone=True),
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
    parser.add_argument("--seconds", type=float, help="for all stages together")
    parser.add_argument(
        "--part", type=parse_part, default=WHOLE, metavar="K/N", help="of edge, plans, models, serving and large"
    )
    options = parser.parse_args()
    seconds = options.seconds or (NAMED_SECONDS if options.only else DEFAULT_SECONDS)
    start, stop, out = time.monotonic(), threading.Event(), options.out.resolve()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        out.mkdir(parents=True, exist_ok=True)
        clear(out)
    except OSError as error:
        parser.error(f"cannot write to {out}: {error.strerror}")

    rows = probe(start + min(PROBE_S, seconds), stop)
    backends = [row.name for row in rows if row.outcome is Outcome.OK]
    planned = plan(backends, options.part) if backends else []
    stages = [stage for stage in planned if stage.name in (options.only or DEFAULT_STAGES)]
    (out / SUMMARY).write_text(table(rows), encoding="utf-8")
    for row in run_stages(stages, out, start + seconds, stop):
        rows.append(row)
        (out / SUMMARY).write_text(table(rows), encoding="utf-8")  # in case this process is killed
    if backends and not options.only:
        cut_short = any(row.outcome is Outcome.PARTIAL for row in rows)
        rows.append(fit_to_commit((out / f"{backend}.jsonl" for backend in backends), cut_short))
        (out / SUMMARY).write_text(table(rows), encoding="utf-8")
    compress_large_results(out)

    print(f"\nResults and logs are in {out}" if backends else "No backend finds a GPU, so nothing was run.")
    print(table(rows), end="")
    if partial := sum(row.outcome is Outcome.PARTIAL for row in rows):
        print(f"{partial} check(s) did not get through all their work, which is therefore neither passed nor failed.")
    return 2 if not backends else int(stop.is_set() or any(row.outcome is Outcome.FAILED for row in rows))


if __name__ == "__main__":
    sys.exit(main())
