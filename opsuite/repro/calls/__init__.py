"""How each backend's call is spelt in a script. Nothing here loads a backend's library or runs a kernel."""

from opsuite.backend import op_names
from opsuite.backends import cupy_matmul, load_built_in
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.errors import Unsupported
from opsuite.problem import Problem
from opsuite.repro.calls.array_code import spell_array_code, spell_cublas
from opsuite.repro.calls.cuda_kernels import spell_cuda_kernels
from opsuite.repro.calls.cudnn import spell_cudnn
from opsuite.repro.calls.spelling import Spelling
from opsuite.repro.calls.torch import spell_torch
from opsuite.repro.errors import NoBundle
from opsuite.results import Result


def spell(problem: Problem, result: Result) -> Spelling:
    op = problem.op.name
    if op not in op_names(load_built_in(result.backend)):
        raise NoBundle(f"{result.backend} has no kernel for {op}")
    if result.backend == "torch":
        return spell_torch(problem)
    if result.backend == "cudnn":
        try:
            return spell_cudnn(problem, result)
        except Unsupported as refusal:
            raise NoBundle(f"this version of opwatch makes no call for this case: {refusal}") from None
    if result.backend == "cupy" and op in RECIPES:
        return spell_cuda_kernels(problem)
    if result.backend == "cupy" and op in cupy_matmul.OPS and cupy_matmul.reaches_cublas(problem):
        return spell_cublas(problem)
    return spell_array_code(problem, result.backend)
