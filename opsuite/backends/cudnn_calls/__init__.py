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
from opsuite.backends.cudnn_calls.gpu import Gpu
from opsuite.plan import Plan
from opsuite.problem import Problem

PLANNERS: dict[str, Callable[[Gpu, Problem], Iterator[Plan]]] = {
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


def plans_on(gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    """cuDNN's own choice first, then its other plans, each built only when it is asked for."""
    for tensor in (*problem.inputs, *problem.outputs):
        refuse_unless(tensor.span > 0, f"cuDNN takes no empty tensors, and {tensor.name} is empty")
    return PLANNERS[problem.op.name](gpu, problem)
