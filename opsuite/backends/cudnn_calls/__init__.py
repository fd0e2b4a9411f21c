"""How each op becomes calls to cuDNN. Every module imports without cuDNN or CuPy; docs/design/cudnn.md has the map."""

from collections.abc import Callable, Iterator

from opsuite.backends.cudnn_calls import (
    activation,
    attention,
    batch_norm,
    convolution,
    elementwise,
    layers,
    lrn,
    matmul,
    pooling,
    quantized,
    rope,
    row_norm,
    softmax,
    summation,
)
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.cases.problem import Problem
from opsuite.spec.layouts import split_layout
from opsuite.spec.plan import Plan

PLANNERS: dict[str, Callable[[CudnnGpu, Problem], Iterator[Plan]]] = {
    **convolution.PLANNERS,
    **pooling.PLANNERS,
    **lrn.PLANNERS,
    **softmax.PLANNERS,
    **batch_norm.PLANNERS,
    **row_norm.PLANNERS,
    **activation.PLANNERS,
    **elementwise.PLANNERS,
    **matmul.PLANNERS,
    **summation.PLANNERS,
    **attention.PLANNERS,
    **layers.PLANNERS,
    **quantized.PLANNERS,
    **rope.PLANNERS,
}

# Most planners assume that all of a case's tensors share one layout, with no gaps between rows.
_UNIFORM_LAYOUTS = ("contiguous", "channels_last", "strided", "misaligned")
_VIEWS, _TAKE_VIEWS = ("padded", "sliced", "transposed"), ("matmul", "attention", "attention.backward")


def plans_on(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    """cuDNN's own choice first, then its other plans, each built only when it is asked for."""
    for tensor in (*problem.inputs, *problem.outputs):
        refuse_unless(tensor.span > 0, f"cuDNN takes no empty tensors, and {tensor.name} is empty")
    layout = problem.case.layout
    is_described = layout in _UNIFORM_LAYOUTS or (split_layout(layout)[0] in _VIEWS and problem.op.name in _TAKE_VIEWS)
    refuse_unless(is_described, f"this backend does not describe the layout {layout} to cuDNN for this op")
    return PLANNERS[problem.op.name](gpu, problem)
