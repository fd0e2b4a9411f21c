"""The judge beside `torch.testing.assert_close` at its defaults, on faulty kernels and on sound ones.

python -m benchmarks.soundness [SEEDS]
"""

import sys
from collections import Counter

import numpy as np
import torch

from opsuite.backend import Backend, op_names, plans
from opsuite.backends import load_built_in
from opsuite.devices import open_device
from opsuite.errors import Unsupported
from opsuite.judging.bench import Bench
from opsuite.judging.guards import Fill
from opsuite.judging.reference import ComputedDraw
from opsuite.problem import Problem
from tests.suite.kernels.every_family import MUTANTS, SOUND
from tests.suite.pytorch_faults import corrupts_the_heap, known_fault
from tests.suite.support import NUMPY, backend_of, judge, problem_of, reference_values, suite


def assert_close_accepts(backend: Backend, problem: Problem) -> bool | None:
    """One call, held against the float64 reference rounded to the case's dtype. None if the kernel declines."""
    draw = ComputedDraw(problem, seed=0, number=0, to_gpu=None)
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
    ours, missed = 0, []
    for mutant in MUTANTS:
        problems = mutant.problems()
        ours += mutant.is_caught(problems)
        # A rejection counts only on a case where the sound kernel is accepted.
        if not any(
            assert_close_accepts(backend_of(mutant.op, mutant.make()), p) is False and assert_close_accepts(NUMPY, p)
            for p in problems
        ):
            missed.append(mutant.name)
    print(f"{len(MUTANTS)} faulty kernels: the judge catches {ours}, assert_close {len(MUTANTS) - len(missed)}")
    print("assert_close misses:", ", ".join(missed))


def sound_kernels() -> None:
    verdicts = [
        (backend.name, case.op, assert_close_accepts(backend, problem_of(case)))
        for backend in (NUMPY, *SOUND)
        for case in suite("edge")
        if case.op in op_names(backend)
    ]
    ran = [verdict for verdict in verdicts if verdict[2] is not None]
    rejected = [(name, op) for name, op, accepted in ran if not accepted]
    kernels = len({(name, op) for name, op, _ in ran})
    print(
        f"{kernels} sound kernels on {len(ran):,} cases: assert_close rejects {len(set(rejected))} on {len(rejected):,}"
    )


def false_failures(seeds: int) -> None:
    for backend in (NUMPY, *SOUND, load_built_in("torch")):
        is_torch, worst = backend.name == "torch", 0.0
        outcomes: Counter[str] = Counter()
        for case in suite("edge"):
            if case.op not in op_names(backend) or (is_torch and corrupts_the_heap(case)):
                continue
            for seed in range(seeds):
                result = judge(backend, case, seed=seed)
                excuse = known_fault(case) if is_torch else None
                if result.status.went_wrong and not excuse:
                    print(f"  FALSE FAILURE: {case.label}, seed {seed}: {result.reason}")
                outcomes[excuse if excuse and result.status.went_wrong else result.status] += 1
                worst = max(worst, 0.0 if excuse else result.error_share or 0.0)
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        print(f"{backend.name}: {counts}; worst error {worst:.2f} of its bound", flush=True)


if __name__ == "__main__":
    np.seterr(all="ignore")
    faulty_kernels()
    sound_kernels()
    false_failures(int(sys.argv[1]) if sys.argv[1:] else 20)
