"""Kernels written against the array functions that NumPy and CuPy share. They share no code with the references."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from opsuite.backends.backend import LibraryBackend
from opsuite.cases.problem import Problem
from opsuite.errors import Missing
from opsuite.numerics import dtypes
from opsuite.spec.op import gather
from opsuite.spec.plan import Launch, Operands, Plan

# Each takes the array library, the first output's shape, the inputs, and the parameters by keyword. It returns
# the outputs, and then the new values of any mutated inputs.
KERNELS: dict[str, Callable[..., Any]] = {
    op: kernel for family in gather(__name__, "KERNELS").values() for op, kernel in family.items()
}


def add_array_code(backend: LibraryBackend, except_for: Collection[str] = ()) -> None:
    backend.planner(*(op for op in KERNELS if op not in except_for))(partial(plan_array_code, backend.arrays))


def plan_array_code(library: str, problem: Problem) -> Iterator[Plan]:
    ragged = any(param.kind == "lengths" for param in problem.op.params.values())
    yield Plan(
        f"{library} array code for {problem.op.name}",
        partial(bind, import_module(library), problem),
        uncapturable="the array code reads the lengths back to the host" if ragged else None,
    )


def bind(xp: Any, problem: Problem, operands: Operands) -> Launch:
    kernel, accumulator = KERNELS[problem.op.name], problem.dtype.accumulator
    mutated = (array for array, placement in zip(operands.inputs, problem.inputs, strict=True) if placement.mutated)
    written = (*operands.outputs, *mutated)

    def launch() -> None:
        given = zip(operands.inputs, problem.signature.inputs, strict=True)
        widened = [array if tensor.looked_up else dtypes.widened(xp, array, accumulator) for array, tensor in given]
        inputs, keywords = problem.arguments(widened)
        try:
            results = kernel(xp, written[0].shape, *inputs, **keywords)
        except MemoryError as error:  # a convolution lays out every window, which can take many times its input
            raise Missing(f"the array code ran out of memory: {error}") from error
        dtypes.store(xp, written, results)

    return launch
