"""`assert_correct` beside `torch.testing.assert_close`, on sound and faulty kernels for serving ops, on the CPU.

python -m benchmarks.serving_kernels [SEEDS]
"""

import statistics
import sys
import time
from collections import Counter

import torch

from tests.torch_reference.serving import OPS
from tests.torch_reference.serving.parts import ServingOp


def close(op: ServingOp, kernel, seed: int) -> bool:
    """With its default tolerances, on the outputs and on the inputs after the call."""
    mine, theirs = op.draw(seed), op.draw(seed)
    try:
        torch.testing.assert_close((kernel(*mine), mine), (op.reference(*theirs), theirs))
    except AssertionError:
        return False
    return True


def main(seeds: int) -> int:
    torch.set_num_threads(1)
    kernels, right, right_by_tolerance, seconds = Counter(), Counter(), Counter(), []
    for op in OPS:
        for kind, family in (("sound", op.sound), ("faulty", op.faulty)):
            for name, kernel in family.items():
                ours = sum(op.accepts(kernel, seed) == (kind == "sound") for seed in range(seeds))
                theirs = sum(close(op, kernel, seed) == (kind == "sound") for seed in range(seeds))
                kernels[kind] += 1
                right[kind] += ours == seeds
                right_by_tolerance[kind] += theirs == seeds
                if min(ours, theirs) < seeds:
                    print(f"{op.name}, {kind}, {name}: right on {ours} seeds; assert_close on {theirs}", flush=True)
        started = time.process_time()
        if not op.accepts(op.reference, 0):
            print(f"{op.name}: the reference fails its own bound")
            return 1
        seconds.append((time.process_time() - started, op.name))
    print(f"\n{len(OPS)} ops. Kernels judged right on all {seeds} seeds:")
    for kind, count in kernels.items():
        print(f"  {count} {kind}: assert_correct {right[kind]}, assert_close {right_by_tolerance[kind]}")
    median = statistics.median(taken for taken, _ in seconds)
    slowest = ", ".join(f"{name} {taken * 1e3:.0f}" for taken, name in sorted(seconds, reverse=True)[:5])
    print(f"CPU time of one assert_correct, in ms: median {median * 1e3:.0f}; slowest {slowest}")
    return int(right != kernels)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10))
