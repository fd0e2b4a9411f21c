"""A plugin with an autotuned Triton kernel, on PyTorch tensors.

    opwatch check --plugin examples/triton_kernels.py --backend my-triton --suite smoke

Triton tunes during the first call for each key. That call is judged but not timed, so timings hold only the winner.
Tuning runs every candidate on the same `out`, where a loser may fill in what the winner leaves unwritten. The later
calls run the winner alone on a freshly poisoned `out`, and show that. A kernel that adds into `out` must zero it
itself on every call: `reset_to_zero` acts only while tuning. To judge every candidate, register each as a `variant`.
"""

import torch
import triton
import triton.language as tl

from opwatch import Backend, Unsupported

mine = Backend("my-triton", arrays="torch", device="cuda")

LONGEST_ROW = 2**14  # a row has to fit in one block's registers


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (2, 4, 8)], key=["columns"])  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def softmax_rows(x: tl.tensor, y: tl.tensor, columns: tl.tensor, BLOCK: tl.constexpr) -> None:
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * columns + column
    row = tl.load(x + at, mask=column < columns, other=-float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(y + at, powers / tl.sum(powers, axis=0), mask=column < columns)


@mine.kernel("softmax")
def softmax(x: torch.Tensor, *, out: torch.Tensor, axis: int) -> None:
    columns = x.shape[-1]
    if axis not in (-1, x.ndim - 1) or not x.is_contiguous() or columns > LONGEST_ROW:
        raise Unsupported(f"only contiguous rows of up to {LONGEST_ROW:,} elements")
    if x.dtype == torch.float64:
        raise Unsupported("it computes in float32")
    if x.numel():
        softmax_rows[(x.numel() // columns,)](x, out, columns, BLOCK=triton.next_power_of_2(columns))
