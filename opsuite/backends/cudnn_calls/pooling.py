"""Max and average pooling, through the C API."""

from collections.abc import Iterator, Mapping
from typing import Any

from opsuite.backends.cudnn_calls.c_api import CUDNN_PROPAGATE_NAN, PoolingMode
from opsuite.backends.cudnn_calls.c_step import Descriptor, c_step, described, ints, one_and_zero
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.steps import as_plan
from opsuite.backends.cudnn_calls.views import saved_like
from opsuite.cases.problem import Problem
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan

_VARIANTS = {PoolingMode.POOLING_MAX: "max", PoolingMode.POOLING_MAX_DETERMINISTIC: "max_deterministic"}


def _plans(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    backward, params = problem.op.name.endswith(".backward"), _plain_params(problem)
    x = problem.inputs[0]
    y = saved_like(problem.inputs[1], "y") if backward else problem.outputs[0]
    one, zero = one_and_zero(problem.dtype)
    window = len(params["kernel"]), ints(params["kernel"]), ints(params["padding"]), ints(params["stride"])
    for mode in _modes(problem.op.name, params, x, y):
        pooling = Descriptor("Pooling", "cudnnSetPoolingNdDescriptor", mode, CUDNN_PROPAGATE_NAN, *window)
        variant = _VARIANTS.get(mode)
        forward = c_step(gpu, "cudnnPoolingForward", pooling, one, *described(x), zero, *described(y), variant=variant)
        if backward:
            dy, dx = problem.inputs[1], problem.outputs[0]
            arguments = pooling, one, *described(y, dy, x), zero, *described(dx)
            step = c_step(gpu, "cudnnPoolingBackward", *arguments, variant=variant)
            yield as_plan(gpu, problem, step, ahead=[forward])
        else:
            yield as_plan(gpu, problem, forward)


def _plain_params(problem: Problem) -> Mapping[str, Any]:
    """The parameters of plain pooling. An adaptive pool qualifies only if its windows are all the same size."""
    params, image = problem.case.params, problem.inputs[0].shape[2:]
    if "output_size" not in params:
        return params
    kernel, left_over = zip(*map(divmod, image, params["output_size"]), strict=True)
    refuse_unless(not any(left_over), "cuDNN has no adaptive pooling, so output_size must divide the image")
    return {"kernel": kernel, "stride": kernel, "padding": (0,) * len(kernel), "count_include_pad": False}


def _modes(op: str, params: Mapping[str, Any], x: Placement, y: Placement) -> list[PoolingMode]:
    """The modes that compute this case. cuDNN fills all of y, so `ceil_mode` and `padding_end` need no setting."""
    if op.startswith("max"):
        dilated = any(k > 1 and d > 1 for k, d in zip(params["kernel"], params["dilation"], strict=True))
        refuse_unless(not dilated, "cuDNN has no dilated pooling")
        return list(_VARIANTS)
    if not params["count_include_pad"]:
        return [PoolingMode.POOLING_AVERAGE_COUNT_EXCLUDE_PADDING]
    # cuDNN pads the end as it does the start.
    pads = [start + min(start, end) for start, end in zip(params["padding"], params["padding_end"], strict=True)]
    axes = zip(x.shape[2:], y.shape[2:], params["kernel"], params["stride"], pads, strict=True)
    if all((count - 1) * stride + kernel <= size + pad for size, count, kernel, stride, pad in axes):
        return [PoolingMode.POOLING_AVERAGE_COUNT_INCLUDE_PADDING]
    reason = "a window reaches past the padding that cuDNN knows of and counts; set count_include_pad to false"
    refuse_unless(not any((*params["padding"], *params["padding_end"])), reason)
    return [PoolingMode.POOLING_AVERAGE_COUNT_EXCLUDE_PADDING]


PLANNERS = {
    f"{kind}_pool{rank}d{direction}": _plans
    for rank in (2, 3)
    for kind in ("max", "avg", "adaptive_avg")
    for direction in ("", ".backward")
}
