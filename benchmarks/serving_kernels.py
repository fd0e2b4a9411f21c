"""`assert_correct` beside `torch.testing.assert_close`, on sound and faulty kernels for serving ops, on the CPU.

python -m benchmarks.serving_kernels [SEEDS]
"""

import statistics
import sys
import time
from collections import Counter

import torch

from tests.opsuite.pytorch.tracing.serving import OPS
from tests.opsuite.pytorch.tracing.serving.parts import ServingOp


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
    kernels = [(op, "sound", name, kernel) for op in OPS for name, kernel in op.sound.items()]
    kernels += [(op, "faulty", name, kernel) for op in OPS for name, kernel in op.faulty.items()]
    wrong = {"assert_correct": Counter(), "assert_close": Counter()}
    for seed in range(seeds):
        for op, kind, name, kernel in kernels:
            for judge, passed in zip(wrong, (op.accepts(kernel, seed), close(op, kernel, seed)), strict=True):
                if passed != (kind == "sound"):
                    wrong[judge][kind, op.name, name] += 1
        print(f"After seed {seed}, kernels misjudged:", {judge: len(each) for judge, each in wrong.items()}, flush=True)
    print(f"{len(OPS)} ops and {dict(Counter(kind for _, kind, _, _ in kernels))} kernels")
    for judge, misjudged in wrong.items():
        print(f"{judge} misjudged {dict(Counter(kind for kind, _, _ in misjudged))}")
        for (kind, op, name), count in sorted(misjudged.items()):
            print(f"  {kind}, {op}, {name}: on {count} of {seeds} seeds")
    times = {op.name: milliseconds(op) for op in OPS}
    print(f"CPU time of one assert_correct: median {statistics.median(times.values())} ms; {times}")
    return int(bool(wrong["assert_correct"]))


def milliseconds(op: ServingOp) -> int:
    """With the reference as the kernel, which must pass."""
    started = time.process_time()
    assert op.accepts(op.reference, 0), op.name
    return round(1000 * (time.process_time() - started))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10))
