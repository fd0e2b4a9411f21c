"""Two ways to bound a kernel's error from a PyTorch reference: carrying a bound, and replaying with noise.

    python -m benchmarks.serving_bounds

Both use the same error for each step. Ops that rank are left out, because replays alone cannot express a tie.
"""

import statistics
import time
from dataclasses import replace

import numpy as np
import torch

from opsuite.judging.reference import target_of
from opsuite.numerics.bounded import Arithmetic
from opsuite.numerics.dtypes import DTYPES, TENSOR_DTYPES
from opsuite.pytorch.tracing import Reference
from opsuite.pytorch.tracing.pieces import DEVIATIONS, REPLAYS
from tests.opsuite.pytorch.tracing.serving import attention, layers, products
from tests.opsuite.pytorch.tracing.verdicts import copies, expected_outputs


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def on_tensors(function, arguments):
    def call(*tensors):
        tensors = iter(tensors)
        results = function(*(next(tensors) if torch.is_tensor(each) else each for each in arguments))
        return results if isinstance(results, tuple) else (results,)

    return call


def replayed(call, tensors, arithmetic):
    reference, noise = Reference(call, lambda: copies(tensors), arithmetic), torch.Generator().manual_seed(0)
    first, replays = reference.traced(), [reference.traced(noise=noise) for _ in range(REPLAYS)]
    expected = []
    for position in range(len(first.shapes)):
        output = first.output(position)
        changes = torch.stack([replay.output(position).value - output.value for replay in replays])
        carried = output.expected(arithmetic, first.trace.choices, all_tried=True)
        error = DEVIATIONS * changes.square().mean(0).sqrt().numpy()
        expected.append(replace(carried, values=replace(carried.values, error=error)))
    return expected


def main() -> None:
    torch.set_num_threads(1)
    ops = [op for family in (layers, attention, products) for op in family.OPS]
    widths, seconds, missed = [], [], {expected_outputs: [], replayed: []}
    for op in ops:
        arguments = op.draw(0)
        tensors = [each for each in arguments if torch.is_tensor(each)]
        dtype = next(DTYPES[name] for tensor in tensors if (name := name_of(tensor.dtype)) in DTYPES)
        answers = {
            name: on_tensors(kernel, arguments)(*(tensor.clone() for tensor in tensors))
            for name, kernel in op.faulty.items()
            if name != "residual not written"  # only what is returned is compared here
        }
        width, taken = [], []
        for method, misses in missed.items():
            started = time.process_time()
            expected = method(on_tensors(op.reference, arguments), tensors, Arithmetic(dtype))
            taken.append(time.process_time() - started)
            for name, outputs in answers.items():
                targets = [
                    target_of(e, TENSOR_DTYPES[name_of(y.dtype)]) for e, y in zip(expected, outputs, strict=True)
                ]
                if all(np.all(t.shares(y.double().numpy()) <= 1) for t, y in zip(targets, outputs, strict=True)):
                    misses.append(f"{op.name}: {name}")
            width.append(np.median(targets[0].bound))
        widths.append(width[1] / width[0])
        seconds.append(taken[1] / taken[0])
    print(f"Over {len(ops)} ops, replays give a bound {statistics.median(widths):.1f} times as wide (the median),")
    print(f"and take {statistics.median(seconds):.1f} times as long.")
    print(
        f"Faults missed by the carried bound: {missed[expected_outputs]}\nFaults missed by replays: {missed[replayed]}"
    )


if __name__ == "__main__":
    main()
