"""Our GPU timing beside NVBench's, Triton's do_bench and cupyx.profiler.benchmark, on the same 20 kernels.

    python -m benchmarks.gpu_timing

Exit 0: no measured target was missed. 1: one was. 2: our own timing did not run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.gpu_kernels import KERNELS
from benchmarks.gpu_timers import NVBENCH, OURS, TOOLS, Round
from opsuite.units import format_seconds

CLOSE_SHARE, CLOSE_S, LEAST_SPEEDUP, MOST_SPREAD = 0.02, 0.3e-6, 5, 0.01


@dataclass
class Column:
    rounds: list[Round] = field(default_factory=list)
    cause: str | None = None  # why it has fewer rounds than were asked for

    def medians(self, kernel: str) -> list[float]:
        return [timed[kernel]["median_s"] for timed in self.rounds if kernel in timed]

    def spread(self, kernel: str) -> float | None:
        """From the fastest round to the slowest, as a share of the median."""
        medians = self.medians(kernel)
        return (max(medians) - min(medians)) / median(medians) if len(medians) > 1 else None

    def wall_s(self) -> float | None:
        walls = [sum(kernel["wall_s"] for kernel in timed.values()) for timed in self.rounds]
        return median(walls) if walls else None

    def cell(self, kernel: str) -> str:
        medians, spread = self.medians(kernel), self.spread(kernel)
        return (format_seconds(median(medians)) if medians else "") + ("" if spread is None else f" ({spread:.1%})")


@dataclass(frozen=True)
class Target:
    name: str
    met: bool | None = None  # None where it was not measured
    seen: str = ""

    def __str__(self) -> str:
        verdict = "not measured" if self.met is None else f"{'met' if self.met else 'MISSED'}, {self.seen}"
        return f"{self.name}: {verdict}"


def targets(ours: Column, nvbench: Column) -> list[Target]:
    names = (
        f"medians within {CLOSE_SHARE:.0%} or {format_seconds(CLOSE_S)} of NVBench's",
        f"{LEAST_SPEEDUP}× less wall time than NVBench",
        f"run-to-run spread within {MOST_SPREAD:.0%}",
    )
    agreement, speed, steadiness = map(Target, names)
    if pairs := [(median(a), median(b)) for k in KERNELS if (a := ours.medians(k)) and (b := nvbench.medians(k))]:
        close = sum(abs(a - b) <= max(CLOSE_SHARE * b, CLOSE_S) for a, b in pairs)
        agreement = Target(agreement.name, close == len(KERNELS), f"{close} of {len(KERNELS)} kernels")
    if (our_wall := ours.wall_s()) and (their_wall := nvbench.wall_s()):
        speed = Target(speed.name, their_wall >= LEAST_SPEEDUP * our_wall, f"{their_wall / our_wall:.1f}×")
    if spreads := [spread for kernel in KERNELS if (spread := ours.spread(kernel)) is not None]:
        steadiness = Target(steadiness.name, max(spreads) <= MOST_SPREAD, f"{max(spreads):.1%} at worst")
    return [agreement, speed, steadiness]


def table(columns: dict[str, Column]) -> list[str]:
    rows = [["median (run-to-run spread)", *columns]]
    rows += [[kernel, *(column.cell(kernel) for column in columns.values())] for kernel in KERNELS]
    rows += [["wall time a round", *(format_seconds(s) if (s := c.wall_s()) else "" for c in columns.values())]]
    rows += [["rounds", *(str(len(column.rounds)) for column in columns.values())]]
    causes = [f"{tool}: {column.cause}" for tool, column in columns.items() if column.cause]
    return [name.ljust(28) + "".join(cell.rjust(20) for cell in cells) for name, *cells in rows] + causes


def add_round(column: Column, tool: str, nvbench_timeout_s: float, seconds: float) -> None:
    """In a fresh process, so that a round is a run of its own and a broken tool costs only its column."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "round.json")
        command = [sys.executable, "-m", "benchmarks.gpu_timers", tool, str(nvbench_timeout_s), str(out)]
        try:
            ended = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            column.cause = "out of time"
            return
        if out.exists():
            column.rounds.append(json.loads(out.read_text()))
        else:
            last_words = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            column.cause = last_words or f"it exited with code {ended.returncode}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1800, help="stop after this long, with what is measured")
    parser.add_argument("--nvbench-timeout", type=float, default=15, help="seconds a kernel; 15 is NVBench's default")
    parser.add_argument("--out", type=Path, help="write every round's figures here, as JSON")
    options = parser.parse_args()

    deadline, columns = time.monotonic() + options.seconds, {tool: Column() for tool in TOOLS}
    # What the targets need comes first, in case time runs out.
    for tool in [OURS] * options.rounds + [tool for tool in TOOLS if tool != OURS] * options.rounds:
        if not columns[tool].cause:
            add_round(columns[tool], tool, options.nvbench_timeout, deadline - time.monotonic())
        if options.out:
            tools = {name: asdict(column) for name, column in columns.items()}
            options.out.write_text(json.dumps({"nvbench_timeout_s": options.nvbench_timeout, "tools": tools}, indent=1))

    found = targets(columns[OURS], columns[NVBENCH])
    print(*table(columns), f"NVBench had at most {options.nvbench_timeout:g} s a kernel.", *found, sep="\n")
    verdicts = [target.met for target in found]
    print(f"{verdicts.count(True)} target(s) met, {verdicts.count(False)} missed, {verdicts.count(None)} not measured")
    return 2 if not columns[OURS].rounds else int(False in verdicts)


if __name__ == "__main__":
    sys.exit(main())
