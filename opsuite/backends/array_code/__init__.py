"""Kernels written against the array functions that NumPy and CuPy share. They share no code with the references."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from opsuite.backend import LibraryBackend
from opsuite.backends.array_code import dense, pointwise, windows
from opsuite.errors import Missing
from opsuite.plan import Launch, Operands, Plan
from opsuite.problem import Problem

# Each takes the array library, the first output's shape, the inputs, and the parameters by keyword.
KERNELS: dict[str, Callable[..., Any]] = windows.KERNELS | pointwise.KERNELS | dense.KERNELS


def add_array_code(backend: LibraryBackend, except_for: Collection[str] = ()) -> None:
    backend.planner(*(op for op in KERNELS if op not in except_for))(partial(plan_array_code, backend.arrays))


def plan_array_code(library: str, problem: Problem) -> Iterator[Plan]:
    yield Plan(f"{library} array code for {problem.op.name}", partial(bind, import_module(library), problem))


def bind(xp: Any, problem: Problem, operands: Operands) -> Launch:
    kernel, accumulator = KERNELS[problem.op.name], problem.dtype.accumulator

    def launch() -> None:
        # 16-bit inputs are widened, as a GPU kernel widens them in registers.
        inputs = [a if a.dtype.kind == "i" else a.astype(accumulator, copy=False) for a in operands.inputs]
        positional, keywords = problem.arguments(inputs)
        try:
            results = kernel(xp, problem.outputs[0].shape, *positional, **keywords)
        except MemoryError as error:  # a convolution lays out every window, which can take many times its input
            raise Missing(f"the array code ran out of memory: {error}") from error
        for output, result in zip(operands.outputs, results if isinstance(results, tuple) else [results], strict=True):
            output[...] = result

    return launch
