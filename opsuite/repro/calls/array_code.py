"""The array code of `numpy` and `cupy`, which travels in the bundle, and CuPy's call of cuBLAS."""

from opsuite.backends.array_code import KERNELS
from opsuite.backends.cupy_matmul import factors
from opsuite.dtypes import is_float
from opsuite.problem import Problem
from opsuite.repro.calls.spelling import Spelling, launch_of, operands
from opsuite.repro.excerpt import excerpt
from opsuite.repro.source import Code


def spell_array_code(problem: Problem, library: str) -> Spelling:
    (name, source), (inputs, outputs) = excerpt(KERNELS[problem.op.name]), operands(problem)
    xp, wide = Code(library), problem.dtype.accumulator.name
    widened = [
        Code("widened")(xp, array, wide) if is_float(placement.storage) and placement.storage.name != wide else array
        for array, placement in zip(inputs, problem.inputs, strict=True)
    ]
    outputs += [array for array, placement in zip(inputs, problem.inputs, strict=True) if placement.mutated]
    arguments, keywords = problem.arguments(widened)
    call = Code(name)(xp, outputs[0].shape, *arguments, **keywords)
    return Spelling(
        arrays="cupy" if library == "cupy" else "numpy",
        imports=[f"import {library}", f"from kernel import {name}", "from support.casts import store, widened"],
        prepare=launch_of([repr(Code("store")(xp, outputs, call))])[1:],
        files={"kernel.py": source.encode()},
    )


def spell_cublas(problem: Problem) -> Spelling:
    inputs, outputs = operands(problem)
    products = zip(factors(*inputs, **problem.case.params), outputs, strict=True)
    calls = [repr(Code("cupy.matmul")(*pair, out=output)) for pair, output in products]
    return Spelling(arrays="cupy", imports=["import cupy"], prepare=launch_of(calls)[1:])
