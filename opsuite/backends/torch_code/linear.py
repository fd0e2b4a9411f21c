"""Matrix products and sums."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.dtypes import Array


def matmul(torch: Any, a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    return torch.matmul(a.mT if transpose_a else a, b.mT if transpose_b else b)


CALLS = {
    "matmul": Call(matmul),
    "sum": Call(lambda torch, x, axis: torch.sum(x, axis)),
}
