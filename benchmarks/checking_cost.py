"""What checking costs beyond its inputs, kernels and references, and whether memory grows with the cases. Linux only.

python -m benchmarks.checking_cost
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.small_cases import bare_kernel, bare_reference, check_command, problem_of, small_cases, wall_time
from opsuite.judging.inputs import make_inputs
from opsuite.judging.judge import CALLS, DRAWS

FLAGS = ("--backend", "numpy", "--no-timing")


def bare_loop() -> None:
    for case in small_cases(2000):
        problem = problem_of(case)
        for draw in range(DRAWS):
            inputs = make_inputs(problem, seed=0, draw=draw)
            launch, _ = bare_kernel(problem, inputs)
            for _ in range(len(CALLS) // DRAWS):
                launch()
            bare_reference(problem, inputs)


def peak_mebibytes(command: list[str]) -> list[float]:
    """Of the command, then of its runner."""
    peaks: dict[str, float] = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):  # a process may end between two reads
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                for pid in (str(process.pid), *children):
                    if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                        peaks[pid] = int(peak[1]) / 1024
            time.sleep(0.05)
    return list(peaks.values())


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        commands = check_command(Path(name), small_cases(2000), *FLAGS), [sys.executable, "-m", __spec__.name, "bare"]
        rounds = [[wall_time(command) for command in commands] for _ in range(5)]
        ours, bare = (statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"2,000 cases: check {ours:.2f} s, bare loop {bare:.2f} s, {ours / bare:.1f}× its time")
        for count in (2000, 20000):
            command, runner = peak_mebibytes(check_command(Path(name), small_cases(count), *FLAGS))
            print(f"{count:,} cases: peak memory {command:.0f} MiB in the command, {runner:.0f} MiB in its runner")


if __name__ == "__main__":
    bare_loop() if sys.argv[1:] == ["bare"] else main()
