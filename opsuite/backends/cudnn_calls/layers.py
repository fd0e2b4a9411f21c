"""Products with scales, a bias, an activation or groups. Each forward pass is one fused graph."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate

from opsuite.backends.cudnn_calls.convolution import check_limits, window_of
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.graph_steps import Definition, graph_steps
from opsuite.backends.cudnn_calls.matmul import product_steps, transposed
from opsuite.backends.cudnn_calls.pointwise import sum_calls
from opsuite.backends.cudnn_calls.steps import BatchTable, as_plan, as_plans
from opsuite.backends.cudnn_calls.views import by_name, by_rows, folded, per_channel
from opsuite.cases.problem import Problem
from opsuite.ops.quantized import BLOCK
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan


def _plans(
    gpu: CudnnGpu,
    problem: Problem,
    operation: str,
    define: Definition,
    *,
    floats: bool = True,
    tables: Sequence[BatchTable] = (),
) -> Iterator[Plan]:
    refuse_unless(problem.dtype.name != "float64", "cuDNN fuses nothing in float64")
    for step in graph_steps(gpu, problem.dtype, operation, define, products=floats):
        yield as_plan(gpu, problem, step, tables=tables)


def _by_columns(matrix: Placement) -> Placement:
    return folded(matrix, [], [1], [0])


def _product(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    """`linear`, and `scaled_mm`, which has scales between the product and the bias."""
    (a, b, *scales), keywords = problem.arguments(problem.inputs)
    by_block = keywords.get("scaling") == "block"
    refuse_unless(a.strides[-1] == b.strides[-1] == 1, "cuDNN needs each matrix packed along its inner axis")
    left, right, y = by_rows(a), _by_columns(b), by_rows(problem.outputs[0])

    def define(graph: Graph) -> None:
        whole = {"compute_data_type": graph.frontend.data_type.INT32} if a.storage.kind == "i" else {}
        operands = [graph.input(left), graph.input(right)]
        factors = [graph.input(view(scale)) for scale, view in zip(scales, (by_rows, _by_columns), strict=False)]
        if by_block:
            extents = [1, BLOCK], [BLOCK, BLOCK]
            result = graph.ops.matmul(*map(graph.ops.block_scale_dequantize, operands, factors, extents))
        else:
            result = reduce(graph.ops.mul, factors, graph.ops.matmul(*operands, **whole))
        if keywords["bias"]:
            result = graph.ops.add(result, graph.input(by_rows(keywords["bias"])))
        graph.output(result, y)

    return _plans(gpu, problem, "matmul", define, floats=not scales)


def _linear_backward(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    x, w, dy = (by_rows(by_name(problem)[name]) for name in ("x", "w", "dy"))
    dx, dw, *dbias = map(by_rows, problem.outputs)
    calls = {"dx": product_steps(gpu, problem, dy, w, dx), "dw": product_steps(gpu, problem, transposed(dy), x, dw)}
    return as_plans(gpu, problem, calls | (sum_calls(gpu, problem, [dy], *dbias) if dbias else {}))


def _grouped(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    """Plan `grouped_mm`. cuDNN wants each group's first row, which is derived from the case and written untimed."""
    (a, b, _), params = problem.inputs, problem.case.params
    refuse_unless(b.shape[0] > 1, "cuDNN needs more than one group")
    refuse_unless("offs" not in problem.case.data, "on cuDNN, group offsets cannot be given as `data`")
    refuse_unless(a.strides[-1] == b.strides[-1] == 1, "cuDNN needs each matrix packed along its inner axis")
    starts = BatchTable("starts", list(accumulate(params["group_sizes"][:-1], initial=0)))
    tensors = by_rows(a), transposed(b) if params["transpose_b"] else b, folded(starts.placement, [0], [], [])

    def define(graph: Graph) -> None:
        graph.output(graph.ops.moe_grouped_matmul(*map(graph.input, tensors)), by_rows(problem.outputs[0]))

    return _plans(gpu, problem, "moe_grouped_matmul", define, tables=[starts])


def _convolution(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    check_limits(problem)
    (x, w, bias), activation = problem.inputs, problem.case.params["activation"]

    def define(graph: Graph) -> None:
        result = graph.ops.conv_fprop(image=graph.input(x), weight=graph.input(w), **window_of(problem))
        result = graph.ops.add(result, graph.input(per_channel(bias)))
        if activation == "silu":
            result = graph.ops.swish(result, swish_beta=1.0)
        elif activation != "none":
            result = getattr(graph.ops, activation)(result)
        graph.output(result, problem.outputs[0])

    return _plans(gpu, problem, "conv_fprop", define)


PLANNERS = {
    "linear": _product,
    "linear.backward": _linear_backward,
    "grouped_mm": _grouped,
    "scaled_mm": _product,
    "fused_conv2d": _convolution,
}
