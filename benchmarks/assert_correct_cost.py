"""What one `assert_correct` costs on small tensors after the first call, beside `torch.testing.assert_close`.

python -m benchmarks.assert_correct_cost
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
from torch.nn.functional import scaled_dot_product_attention

import opwatch
from examples import torch_reference

ROUNDS = 15


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    return (q.float() @ k.float().mT * q.shape[-1] ** -0.5).softmax(-1).to(q.dtype) @ v


def closeness(kernel: Callable, reference: Callable, *tensors: torch.Tensor) -> None:
    actual, expected = (function(*(tensor.clone() for tensor in tensors)) for function in (kernel, reference))
    torch.testing.assert_close(actual, expected, rtol=0.05, atol=0.05)


def milliseconds(check: Callable[[], None]) -> str:
    check()
    wall, cpu = [], []
    for _ in range(ROUNDS):
        started = time.perf_counter(), time.process_time()
        check()
        wall.append(time.perf_counter() - started[0])
        cpu.append(time.process_time() - started[1])
    return f"{1e3 * statistics.median(wall):.1f} ms ({1e3 * statistics.median(cpu):.1f} ms of CPU time)"


def main() -> None:
    torch.set_num_threads(1)
    norm = torch_reference.kernel, torch_reference.reference, *torch_reference.inputs(torch.bfloat16, 7, 4096)
    attend = scaled_dot_product_attention, attention, *torch.randn(3, 2, 4, 32, 64, dtype=torch.bfloat16)
    for name, call, mutates in (("add + RMS norm, 7×4096", norm, ["residual"]), ("attention, 2×4×32×64", attend, [])):
        ours = milliseconds(partial(opwatch.assert_correct, *call, mutates=mutates))
        print(f"{name}: assert_correct {ours}, assert_close {milliseconds(partial(closeness, *call))}")


if __name__ == "__main__":
    main()
