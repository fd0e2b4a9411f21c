"""The sum along an axis, through the C API."""

from collections.abc import Iterator

from opsuite.backends.cudnn_calls import c_api
from opsuite.backends.cudnn_calls.c_step import (
    DATA_TYPES,
    SCRATCH,
    Descriptor,
    c_step,
    described,
    descriptor,
    one_and_zero,
    scratch_size,
)
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.steps import as_plan
from opsuite.backends.cudnn_calls.views import each, folded
from opsuite.cases.problem import Problem
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan

_NO_INDICES = (None, 0)


def _plans(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    refuse_unless(problem.dtype.name != "bfloat16", "cudnnReduceTensor has no bfloat16")
    x, y = _at_one_rank(problem)
    refuse_unless(x.shape != y.shape, "cudnnReduceTensor refuses to sum an axis of size 1")
    reduction = Descriptor(
        "ReduceTensor",
        "cudnnSetReduceTensorDescriptor",
        c_api.CUDNN_REDUCE_TENSOR_ADD,
        DATA_TYPES[problem.dtype.accumulator.name],
        c_api.CUDNN_PROPAGATE_NAN,
        c_api.CUDNN_REDUCE_TENSOR_NO_INDICES,
        c_api.CUDNN_32BIT_INDICES,
    )
    size = scratch_size(gpu, "cudnnGetReductionWorkspaceSize", reduction, descriptor(x), descriptor(y))
    one, zero = one_and_zero(problem.dtype)
    arguments = reduction, *_NO_INDICES, SCRATCH, size, one, *described(x), zero, *described(y)
    yield as_plan(gpu, problem, c_step(gpu, "cudnnReduceTensor", *arguments, scratch_bytes=size))


def _at_one_rank(problem: Problem) -> tuple[Placement, Placement]:
    """x, and y with the summed axis kept at size 1, both with the four dimensions or more that cuDNN wants."""
    (x,), (y,) = problem.inputs, problem.outputs
    rank = len(x.shape)
    x_axes, y_axes = each(range(rank)), each(range(rank - 1))
    y_axes.insert(problem.case.params["axis"] % rank, [])
    trailing: list[list[int]] = [[]] * (4 - rank)
    return folded(x, *x_axes, *trailing), folded(y, *y_axes, *trailing)


PLANNERS = {"sum": _plans}
