"""`opwatch verify`'s verdicts on KernelBench, for a right and a slightly wrong solution to each problem.

    python -m benchmarks.kernelbench PATH/TO/KernelBench

The right one computes the problem's own model in float64. The wrong one is 1% too large. Exits with 1 if either gets
the wrong verdict.
"""

import argparse
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from opsuite.backends.backend import new_ops
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.commands.verify import OTHER_SCALES
from opsuite.devices import open_device
from opsuite.evaluation.evaluate import NOT_JUDGED, Evaluation, Options
from opsuite.pytorch.ops.kernelbench import load, solution_backend
from opsuite.results import Status

BATCH, LIMITS, MOST_ELEMENTS = 2, (256, 128, 64, 32), 2**17

SOLUTION = """

class ModelNew(Model):
    def forward(self, *inputs):
        wide = {{name: t.double() for name, t in self.state_dict().items() if t.is_floating_point()}}
        inputs = [x.double() if torch.is_tensor(x) and x.is_floating_point() else x for x in inputs]
        self.__class__ = Model
        try:
            y = torch.func.functional_call(self, wide, tuple(inputs))
        finally:
            self.__class__ = ModelNew
        return (y * {factor}).float() if y.is_floating_point() else y + {shift}
"""
SOLUTIONS = {"right": SOLUTION.format(factor=1, shift=0), "wrong": SOLUTION.format(factor=1.01, shift=1)}


def small_sizes(problem: Path) -> dict[str, Any]:
    """A small batch, and the other top-level sizes held to the largest limit under which the inputs are small."""
    given = vars(load(problem, {}))
    chosen: dict[str, Any] = {}
    for limit in LIMITS:
        sizes: dict[str, Any] = {"batch_size": min(given["batch_size"], BATCH)} if "batch_size" in given else {}
        for name, size in given.items():
            if type(size) is int and size > limit and name not in sizes:
                sizes[name] = limit
            elif isinstance(size, tuple) and any(type(each) is int and each > limit for each in size):
                sizes[name] = [min(each, limit) for each in size]
        with torch.device("meta"), suppress(RuntimeError):  # sizes that depend on each other may no longer fit
            small = load(problem, sizes)
            inputs, chosen = small.get_inputs(), chosen or sizes
            small.Model(*small.get_init_inputs())(*inputs)
            chosen = sizes
            if sum(x.numel() for x in inputs if torch.is_tensor(x)) <= MOST_ELEMENTS:
                break
    return chosen


def verdict(problem: Path, solution: str) -> tuple[str, str]:
    """As `verify` reaches it, but in this process."""
    with tempfile.TemporaryDirectory() as folder:
        path, sizes = Path(folder, "solution.py"), small_sizes(problem)
        path.write_text(problem.read_text() + solution)
        backend = solution_backend("problem", str(problem), str(path), sizes)
    (op,) = new_ops(backend)
    for scale in (1.0, *OTHER_SCALES):
        case = parse_case({"op": op.name, **sizes, "input_scale": scale}, {op.name: op})
        options = Options(timing=False, decisive=True)
        (result,) = Evaluation(Problem(case, op), backend, open_device("torch"), options).results()
        if result.status is not Status.SKIPPED:
            break
    reason = result.reason or ""
    return "no verdict" if result.status is Status.SKIPPED or reason.startswith(NOT_JUDGED) else result.status, reason


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--only", default="*", help="a pattern for the problems' files")
    parser.add_argument("--part", type=int, nargs=2, default=(1, 1), metavar=("K", "N"), help="every Nth problem")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")

    totals: Counter[tuple[str, str]] = Counter()
    problems = sorted(options.clone.glob(f"KernelBench/level[12]/{options.only}.py"))
    for problem in problems[options.part[0] - 1 :: options.part[1]]:
        for kind, solution in SOLUTIONS.items():
            outcome, reason = verdict(problem, solution)
            totals[kind, outcome] += 1
            unexpected = f": {reason[:300]}" * (outcome != {"right": "pass", "wrong": "fail"}[kind])
            print(f"{problem.parent.name}/{problem.stem}, {kind}: {outcome}{unexpected}", flush=True)
    for (kind, outcome), count in sorted(totals.items()):
        print(f"{kind} solutions, {outcome}: {count}")
    return int(bool(totals.keys() & {("right", "fail"), ("right", "error"), ("wrong", "pass")}))


if __name__ == "__main__":
    sys.exit(main())
