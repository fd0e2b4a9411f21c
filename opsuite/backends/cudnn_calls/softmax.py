"""Softmax and its logarithm, through the C API. SOFTMAX_FAST is no variant: it overflows by design."""

from collections.abc import Iterator
from functools import partial

from opsuite.backends.cudnn_calls.c_api import SoftmaxAlgorithm, SoftmaxMode
from opsuite.backends.cudnn_calls.c_step import c_step, described, one_and_zero
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.steps import as_plan
from opsuite.backends.cudnn_calls.views import folded, memory_order, saved_like
from opsuite.cases.problem import Problem
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan


def _plans(algorithm: SoftmaxAlgorithm, gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    one, zero = one_and_zero(problem.dtype)
    axis = problem.case.params["axis"]
    x, *gradient, result = (_axis_as_channels(tensor, axis) for tensor in (*problem.inputs, *problem.outputs))
    y = saved_like(result, "y") if gradient else result
    # Over single pixels the modes agree, and frameworks then ask for this one.
    modes = {"instance": SoftmaxMode.SOFTMAX_MODE_INSTANCE} if x.shape[2] == 1 else {}
    modes["channel"] = SoftmaxMode.SOFTMAX_MODE_CHANNEL
    for variant, mode in modes.items():
        arguments = algorithm, mode, one, *described(x), zero, *described(y)
        forward = c_step(gpu, "cudnnSoftmaxForward", *arguments, variant=variant)
        if gradient:
            arguments = algorithm, mode, one, *described(y, *gradient), zero, *described(result)
            step = c_step(gpu, "cudnnSoftmaxBackward", *arguments, variant=variant)
            yield as_plan(gpu, problem, step, ahead=[forward])
        else:
            yield as_plan(gpu, problem, forward)


def _axis_as_channels(tensor: Placement, axis: int) -> Placement:
    """View a tensor as outer × softmax axis × inner × 1, in its memory order."""
    order = memory_order(tensor)
    place = order.index(axis % len(order))
    return folded(tensor, order[:place], [order[place]], order[place + 1 :], [])


PLANNERS = {
    f"{op}{direction}": partial(_plans, algorithm)
    for op, algorithm in (("softmax", SoftmaxAlgorithm.SOFTMAX_ACCURATE), ("log_softmax", SoftmaxAlgorithm.SOFTMAX_LOG))
    for direction in ("", ".backward")
}
