"""The launches of our own CUDA kernels. Their sources and the compiler's driver travel in the bundle."""

from opsuite.backends.cuda_kernels.compiler import SOURCES, load_kernel
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.backends.cuda_kernels.steps import THREADS_PER_BLOCK, Struct, View, by_value, workspace_bytes
from opsuite.problem import Problem
from opsuite.repro.calls.spelling import Spelling, launch_of
from opsuite.repro.excerpt import excerpt
from opsuite.repro.source import Code


def spell_cuda_kernels(problem: Problem) -> Spelling:
    recipe = RECIPES[problem.op.name]
    steps = recipe.steps(problem)
    lines = [f"workspace = bench.workspace({size})"] if (size := workspace_bytes(steps)) else []
    for kernel in dict.fromkeys(step.kernel for step in steps):
        lines.append(f"{kernel} = {Code('load_kernel')(recipe.source, problem.dtype.storage.name, kernel)}")
    lines.append("# A tensor is passed as five sizes, five strides and its address.")
    calls = []
    for number, step in enumerate(steps):
        arguments = [f"    {_argument(argument)}," for argument in (step.fills, *step.arguments)]
        lines += [f"arguments{number} = (", *arguments, ")"]
        calls.append(f"{step.kernel}(({step.blocks},), ({THREADS_PER_BLOCK},), arguments{number})")
    files = {name: (SOURCES / name).read_bytes() for name in (recipe.source, "common.cuh")}
    files |= {"compiler.py": excerpt(load_kernel)[1].encode(), "structs.py": excerpt(by_value)[1].encode()}
    imports = ["from compiler import load_kernel", "from structs import by_value"]
    return Spelling(arrays="addresses", imports=imports, prepare=lines + launch_of(calls), files=files)


def _argument(argument: View | Struct) -> Code:
    if not isinstance(argument, View):
        return Code("by_value")(*argument)
    address = Code(argument.operand) + argument.offset * argument.storage.itemsize
    return Code("by_value")(*argument.shape, *argument.strides, address)
