"""`torch`: PyTorch's own ops, on CUDA where there is a GPU and otherwise on the CPU. Gradients come from autograd."""

from collections.abc import Iterator
from functools import partial

from opsuite.backends.backend import LibraryBackend
from opsuite.backends.torch_code import CALLS
from opsuite.cases.problem import Problem
from opsuite.ops import OPS
from opsuite.spec.plan import Plan

backend = LibraryBackend("torch", arrays="torch")


@backend.planner(*(op.name for op in OPS.values() if (op.gradient_of or op.name) in CALLS))
def _plan(problem: Problem) -> Iterator[Plan]:
    from opsuite.backends import torch_calls

    call = CALLS[problem.op.gradient_of or problem.op.name]
    torch_calls.refuse_what_pytorch_lacks(call, problem)
    yield Plan(
        partial(torch_calls.implementation_of, problem),
        partial(torch_calls.bind, call, problem),
        transform=partial(torch_calls.uses_transform, problem),
        uncapturable=torch_calls.why_uncapturable(call, problem),
    )
