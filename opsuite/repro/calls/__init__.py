"""Writing out each built-in backend's call as source code. Nothing here loads a library or runs a kernel."""

from opsuite.backends import cupy_matmul, load_built_in
from opsuite.backends.backend import op_names
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.cases.problem import Problem
from opsuite.errors import NoBundle, Unsupported
from opsuite.repro.calls.cudnn import cudnn_source
from opsuite.repro.calls.python_calls import array_code_source, cublas_source, cuda_kernels_source, torch_source
from opsuite.repro.calls.source import GeneratedSource
from opsuite.results import Result


def library_call_source(problem: Problem, result: Result) -> GeneratedSource:
    """The source of the built-in backend's call for this result. Raises `NoBundle` if it makes no such call."""
    op = problem.op.name
    if op not in op_names(load_built_in(result.backend)):
        raise NoBundle(f"{result.backend} has no kernel for {op}")
    if result.backend == "torch":
        return torch_source(problem)
    if result.backend == "cudnn":
        try:
            return cudnn_source(problem, result)
        except Unsupported as refusal:
            raise NoBundle(f"this version of opwatch makes no call for this case: {refusal}") from None
    if result.backend == "cupy" and op in RECIPES:
        return cuda_kernels_source(problem)
    if result.backend == "cupy" and op in cupy_matmul.OPS and cupy_matmul.reaches_cublas(problem):
        return cublas_source(problem)
    return array_code_source(problem, "cupy" if result.backend == "cupy" else "numpy")
