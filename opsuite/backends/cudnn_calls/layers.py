"""Products with an epilogue of scales, a bias and an activation, each as one fused graph."""

from collections.abc import Iterator

from opsuite.backends.cudnn_calls.convolution import check_limits, window_of
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import Gpu
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.graph_steps import Definition, graph_steps
from opsuite.backends.cudnn_calls.steps import as_plan
from opsuite.backends.cudnn_calls.views import folded, per_channel
from opsuite.placement import Placement
from opsuite.plan import Plan
from opsuite.problem import Problem


def _plans(gpu: Gpu, problem: Problem, operation: str, define: Definition, *, floats: bool = True) -> Iterator[Plan]:
    refuse_unless(problem.dtype.name != "float64", "cuDNN fuses nothing in float64")
    for step in graph_steps(gpu, problem.dtype, operation, define, products=floats):
        yield as_plan(gpu, problem, step)


def _by_rows(tensor: Placement) -> Placement:
    *rows, columns = range(len(tensor.shape))
    return folded(tensor, [], rows, [columns])


def _by_columns(matrix: Placement) -> Placement:
    return folded(matrix, [], [1], [0])


def _product(gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    """`linear`, and `scaled_mm`, which has scales between the product and the bias."""
    (a, b, *scales), keywords = problem.arguments(problem.inputs)
    refuse_unless(keywords.get("scaling") != "block", "cuDNN's block scales are not float32 ones for 128 elements")
    refuse_unless(a.strides[-1] == b.strides[-1] == 1, "cuDNN needs each matrix packed along its inner axis")
    left, right, y = _by_rows(a), _by_columns(b), _by_rows(problem.outputs[0])

    def define(graph: Graph) -> None:
        whole = {"compute_data_type": graph.frontend.data_type.INT32} if a.storage.kind == "i" else {}
        result = graph.ops.matmul(graph.input(left), graph.input(right), **whole)
        for scale, view in zip(scales, (_by_rows, _by_columns), strict=False):
            result = graph.ops.mul(result, graph.input(view(scale)))
        if keywords["bias"]:
            result = graph.ops.add(result, graph.input(_by_rows(keywords["bias"])))
        graph.output(result, y)

    return _plans(gpu, problem, "matmul", define, floats=not scales)


def _convolution(gpu: Gpu, problem: Problem) -> Iterator[Plan]:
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


PLANNERS = {"linear": _product, "scaled_mm": _product, "fused_conv2d": _convolution}
