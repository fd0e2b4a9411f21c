"""Activations, as graphs of one pointwise operation. Their gradients take x, so no forward pass is needed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import Gpu
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import as_plan
from opsuite.backends.cudnn_calls.views import folded, memory_order
from opsuite.placement import Placement
from opsuite.plan import Plan
from opsuite.problem import Problem

_OPERATIONS = {"relu": "relu", "gelu": "gelu", "silu": "swish", "sigmoid": "sigmoid", "tanh": "tanh"}


def _plans(operation: str, suffix: str, gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    refuse_unless(problem.dtype.name != "float64", "cuDNN's graph API has no activations in float64")
    if problem.case.params.get("approximate") == "tanh":
        operation += "_approx_tanh"
    settings = {"swish_beta": 1.0} if operation == "swish" else {}
    # cuDNN compiles these, and their gradients, to the float32 instruction `tanh.approx` in every dtype.
    approximate = ("tanh",) if operation.endswith("tanh") else ()
    operation += suffix

    def define(graph: Graph) -> None:
        keywords = {"x": "input", "dy": "loss"}
        inputs = {keywords[tensor.name]: graph.input(_as_matrix(tensor)) for tensor in problem.inputs}
        graph.output(getattr(graph.ops, operation)(**inputs, **settings), _as_matrix(problem.outputs[0]))

    for step in graph_steps(gpu, problem.dtype, operation, define, products=False):
        yield replace(as_plan(gpu, problem, step), approximate=approximate)


def _as_matrix(tensor: Placement) -> Placement:
    """The pointwise engine takes row-major matrices but not NCHW. A case's tensors share one order in memory."""
    *outer, innermost = memory_order(tensor)
    if tensor.strides[innermost] != 1:
        # The engine accepts gaps within a row, yet compiles no gather for them. Gaps between rows are ordinary.
        return folded(tensor, [], [*outer, innermost], [])
    return folded(tensor, [], outer, [innermost])


PLANNERS = {
    f"{op}{direction}": partial(_plans, operation, suffix)
    for op, operation in _OPERATIONS.items()
    for direction, suffix in (("", ""), (".backward", "_backward"))
}
