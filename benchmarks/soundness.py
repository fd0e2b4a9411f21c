"""The judge beside `torch.testing.assert_close` at its defaults, on faulty kernels and on sound ones.

python -m benchmarks.soundness [--only PART] [--cases 10] [--seed 0]
"""

import argparse
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from opsuite.backends import load_built_in
from opsuite.backends.backend import Backend, op_names, plans
from opsuite.cases.problem import Problem
from opsuite.devices import open_device
from opsuite.errors import Unsupported
from opsuite.judging.bench import Bench
from opsuite.judging.guards import Fill
from opsuite.judging.reference import ComputedInputSet
from tests.opsuite.kernels.every_family import MUTANTS, SOUND
from tests.opsuite.pytorch_faults import corrupts_the_heap, known_fault
from tests.opsuite.support import NUMPY, backend_of, judge, problem_of, reference_values, sample, suite


def assert_close_accepts(backend: Backend, problem: Problem) -> bool | None:
    """One call, held against the float64 reference rounded to the case's dtype. None if the kernel declines."""
    draw = ComputedInputSet(problem, seed=0, number=0, to_gpu=None)
    try:
        bench = Bench(open_device("numpy"), next(plans(backend, problem)))
        # Zeros round the inputs, where a test without guards would most often find them.
        outputs = bench.call(bench.load(draw, Fill.ZERO)).outputs
        for output, expected, placed in zip(
            outputs, reference_values(problem, draw.inputs), problem.outputs, strict=True
        ):
            dtype = getattr(torch, placed.storage.name)
            # NaN is let through where the reference has it; at its true default, that alone would fail.
            actual, wanted = (torch.tensor(np.array(a, np.float64)).to(dtype) for a in (output, expected))
            torch.testing.assert_close(actual, wanted, equal_nan=True)
    except Unsupported:
        return None
    except Exception:
        return False
    return True


def faulty_kernels() -> None:
    escaped, missed = [], []
    for mutant in MUTANTS:
        problems = mutant.problems()
        if not mutant.first_catch(problems):
            escaped.append(mutant.name)
        # A rejection counts only on a case where the sound kernel is accepted.
        if not any(
            assert_close_accepts(backend_of(mutant.op, mutant.make()), p) is False and assert_close_accepts(NUMPY, p)
            for p in problems
        ):
            missed.append(mutant.name)
    for judge_name, names in (("The judge", escaped), ("assert_close", missed)):
        caught = f"catches {len(MUTANTS) - len(names)} of {len(MUTANTS)} faulty kernels"
        print(f"{judge_name} {caught}, and misses: {', '.join(names) or 'none'}")


def sound_kernels(backends: Sequence[Backend], count: int, seed: int) -> None:
    """A kernel is one op of one backend. Both judges get the same cases."""
    ran, ours, theirs = Counter(), Counter(), Counter()
    for backend in backends:
        for op in op_names(backend):
            for case in sample([case for case in suite("edge") if case.op == op], count, seed):
                result = judge(backend, case, seed=seed)
                if not result.status.executed:
                    continue
                ran[backend.name, op] += 1
                if result.status.went_wrong:
                    ours[backend.name, op] += 1
                    print(f"  FALSE FAILURE of {backend.name}: {case.label}: {result.reason}", flush=True)
                if assert_close_accepts(backend, problem_of(case)) is False:
                    theirs[backend.name, op] += 1
    print(f"{len(ran)} sound kernels on {ran.total():,} cases of edge:")
    for name, rejected in (("the judge", ours), ("assert_close", theirs)):
        print(f"  {name} rejects {len(rejected)}, on {rejected.total():,} cases")


def pytorch(count: int, seed: int) -> None:
    backend, outcomes = load_built_in("torch"), Counter()
    for op in op_names(backend):
        for case in sample([case for case in suite("edge") if case.op == op], count, seed):
            if corrupts_the_heap(case):
                outcomes["not run, since it would corrupt the heap"] += 1
                continue
            result = judge(backend, case, seed=seed)
            fault = known_fault(case) if result.status.went_wrong else None
            if result.status.went_wrong and not fault:
                print(f"  UNEXPLAINED: {case.label}: {result.reason}", flush=True)
            outcomes[fault or result.status] += 1
    print("PyTorch:", ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=("faulty", "sound", "pytorch"))
    parser.add_argument("--cases", type=int, default=10, help="of edge, for each sound kernel; 1000 takes all")
    parser.add_argument("--seed", type=int, default=0, help="picks the cases and their inputs")
    options = parser.parse_args()
    np.seterr(all="ignore")
    if options.only in (None, "faulty"):
        faulty_kernels()
    if options.only in (None, "sound"):
        sound_kernels((NUMPY, *SOUND), options.cases, options.seed)
    if options.only in (None, "pytorch"):
        pytorch(options.cases, options.seed)


if __name__ == "__main__":
    main()
