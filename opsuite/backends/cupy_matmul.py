"""Products of two matrices, handed to cuBLAS in their own dtype. It accumulates 16-bit ones in float32."""

from collections.abc import Iterator
from functools import partial

from opsuite.backends.array_code import plan_array_code
from opsuite.cases.problem import Problem
from opsuite.numerics.dtypes import Array
from opsuite.spec.plan import Launch, Operands, Plan

OPS = ("matmul", "matmul.backward")


def plan(problem: Problem) -> Iterator[Plan]:
    if reaches_cublas(problem):
        yield Plan(f"cupy.matmul on {problem.dtype.storage.name} (cublasGemmEx)", partial(_bind, problem))
    else:
        yield from plan_array_code("cupy", problem)


def reaches_cublas(problem: Problem) -> bool:
    """Whether `cupy.matmul` goes straight to cuBLAS.

    Otherwise CuPy widens float16 itself, or rounds to 16 bits too early: in a bfloat16 batch, or a 1×1 result.
    """
    matrices = all(len(placement.shape) == 2 and placement.span for placement in problem.inputs)
    return matrices and all(tensor.size > 1 for tensor in problem.signature.outputs)


def _bind(problem: Problem, operands: Operands) -> Launch:
    import cupy

    products = list(zip(factors(*operands.inputs, **problem.case.params), operands.outputs, strict=True))

    def launch() -> None:
        for (left, right), out in products:
            cupy.matmul(left, right, out=out)

    return launch


def factors(
    a: Array, b: Array, dy: Array | None = None, *, transpose_a: bool, transpose_b: bool
) -> list[tuple[Array, Array]]:
    """For each output, the two matrices whose product it is."""
    left, right = a.T if transpose_a else a, b.T if transpose_b else b
    if dy is None:
        return [(left, right)]
    return [(right, dy.T) if transpose_a else (dy, right.T), (dy.T, left) if transpose_b else (left.T, dy)]
