"""What `assert_correct` costs at production shapes, beside one call of its reference, on one core. Linux only.

    python -m benchmarks.production_shapes [NAME]... [--rows 0.1 1]
    python -m benchmarks.production_shapes --kernelbench PATH/TO/KernelBench [--every 5] [--rows 0.125]

The reference is its own kernel, so the time includes five calls of it as a kernel. `--rows` scales the rows, heads,
steps or batch. Memory is the process's peak, less its peak while the reference ran alone.
"""

import argparse
import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional as F

import opwatch
from opsuite.pytorch.ops.kernelbench import load

half = partial(torch.randn, dtype=torch.bfloat16)


def rms_norm(x, weight):
    wide = x.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * weight


def gated_recurrence(q, k, v, gate):
    state, outputs = q.new_zeros(q.shape[1], q.shape[2], v.shape[2]), []
    for step in range(len(q)):
        state = state * gate[step].exp()[..., None] + k[step, :, :, None] * v[step, :, None]
        outputs.append((q[step, :, :, None] * state).sum(1))
    return torch.stack(outputs)


def delta_rule(q, k, v, gate):
    """Its carried bound grows at each step, so it needs all the replays."""
    k, state, outputs = F.normalize(k, dim=-1), q.new_zeros(q.shape[1], q.shape[2], v.shape[2]), []
    for step in range(len(q)):
        state = state * gate[step, :, :1, None].exp()
        state = state + k[step, :, :, None] * (0.5 * (v[step, :, None] - k[step, :, None] @ state))
        outputs.append((q[step, :, None] @ state)[:, 0])
    return torch.stack(outputs)


def slow_decay(steps):
    return *torch.randn(3, steps, 4, 64), -0.01 * torch.rand(steps, 4, 64)


# The reference, its usual rows, and its inputs for any number of rows.
CASES = {
    "rms_norm": (rms_norm, 8192, lambda rows: (half(rows, 8192), half(8192))),
    "attention": (partial(F.scaled_dot_product_attention, is_causal=True), 32, lambda n: half(3, 1, n, 4096, 128)),
    "cross_entropy": (
        lambda logits, targets: F.cross_entropy(logits.float(), targets),
        4096,
        lambda rows: (half(rows, 128256), torch.randint(128256, (rows,))),
    ),
    "matmul": (torch.matmul, 4096, lambda rows: (torch.randn(rows, 4096), torch.randn(4096, 4096))),
    "swiglu": (lambda x, y: (F.silu(x.float()) * y).to(x.dtype), 8192, lambda rows: half(2, rows, 14336)),
    "layer_norm": (lambda x, w, b: F.layer_norm(x, (8192,), w, b), 8192, lambda n: (half(n, 8192), *half(2, 8192))),
    "gated_recurrence": (gated_recurrence, 1024, slow_decay),
    "delta_rule": (delta_rule, 1024, slow_decay),
}


def own_case(name: str, scale: float):
    reference, rows, inputs = CASES[name]
    return reference, inputs(round(rows * scale))


def kernelbench_case(path: Path, scale: float):
    problem = load(path, {"batch_size": max(round(load(path, {}).batch_size * scale), 2)})
    model = problem.Model(*problem.get_init_inputs()).requires_grad_(False)
    has_dropout = any(isinstance(layer, torch.nn.Dropout) for layer in model.modules())
    return model.train(not has_dropout), problem.get_inputs()


def measure(make: Callable) -> tuple[float, float, float, str]:
    """The reference's seconds, the check's, its further GiB, and why it did not pass."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    opwatch.assert_correct(rms_norm, rms_norm, half(1025, 2048), half(2048))  # PyTorch imports much on first use
    reference, inputs = make()

    def seconds(work: Callable) -> float:
        started = time.process_time()
        work(*inputs)
        return time.process_time() - started

    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20

    alone, before = statistics.median(seconds(reference) for _ in range(3)), peak()
    try:
        return alone, seconds(partial(opwatch.assert_correct, reference, reference)), peak() - before, ""
    except Exception as error:
        return alone, 0, 0, f"{type(error).__name__}: {str(error)[:200]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--rows", type=float, nargs="+", default=[1])
    parser.add_argument("--kernelbench", type=Path, help="a clone, whose level 2 is measured instead")
    parser.add_argument("--every", type=int, default=1, help="only every Nth problem")
    options = parser.parse_args()
    cases = {name: partial(own_case, name) for name in options.names or CASES}
    if options.kernelbench:
        problems = sorted(options.kernelbench.glob("KernelBench/level2/*.py"))[:: options.every]
        cases = {path.stem: partial(kernelbench_case, path) for path in problems}
    ratios = []
    for name, make in cases.items():
        for scale in options.rows:
            with multiprocessing.get_context("spawn").Pool(1) as pool:  # a process has only one peak
                alone, checked, memory, failure = pool.apply(measure, [partial(make, scale)])
            ratios += [] if failure else [checked / alone]
            outcome = failure or f"check {checked:.1f} s, {checked / alone:.1f} times, {memory:+.2f} GiB"
            print(f"{name} at {scale:g} of its rows: reference {alone:.2f} s, {outcome}", flush=True)
    if options.kernelbench:
        print(f"median of {len(ratios)}: {statistics.median(ratios):.1f} times")


if __name__ == "__main__":
    main()
