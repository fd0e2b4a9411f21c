"""CUDA kernels of our own, for pooling, LRN and binary cross-entropy."""

from collections.abc import Callable, Iterator
from functools import partial

from opsuite.backends.backend import LibraryBackend
from opsuite.backends.cuda_kernels.compiler import Kernel, load_kernel
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.backends.cuda_kernels.steps import THREADS_PER_BLOCK, WORKSPACE, KernelLaunch, workspace_bytes
from opsuite.cases.problem import Problem
from opsuite.spec.plan import Launch, Operands, Plan

# Takes a source file's name, the stored dtype's name and a kernel's name.
Loader = Callable[[str, str, str], Kernel]


def add_cuda_kernels(backend: LibraryBackend, load: Loader = load_kernel) -> None:
    backend.planner(*RECIPES)(partial(_plan, load))


def _plan(load: Loader, problem: Problem) -> Iterator[Plan]:
    recipe = RECIPES[problem.op.name]
    steps = recipe.steps(problem)
    kernels = {step.kernel: load(recipe.source, problem.dtype.storage.name, step.kernel) for step in steps}
    ran = f"{recipe.source}: {', '.join(kernels) or 'no launch, as the output is empty'}"
    yield Plan(ran, partial(_bind, problem, steps, kernels), workspace_bytes=workspace_bytes(steps))


def _bind(problem: Problem, steps: list[KernelLaunch], kernels: dict[str, Kernel], operands: Operands) -> Launch:
    names = [*(placement.name for placement in (*problem.inputs, *problem.outputs)), WORKSPACE]
    arrays = [*operands.inputs, *operands.outputs, operands.workspace]
    addresses = {name: array.data.ptr for name, array in zip(names, arrays, strict=True)}
    calls = [partial(kernels[s.kernel], (s.blocks,), (THREADS_PER_BLOCK,), s.pack(addresses)) for s in steps]

    def launch() -> None:
        for call in calls:
            call()

    return launch
