"""Activations, as graphs of one pointwise operation. Their gradients take x, so no forward pass is needed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph, Node
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import as_plan
from opsuite.backends.cudnn_calls.views import folded, memory_order
from opsuite.cases.problem import Problem
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan

_OPERATIONS = {"relu": "relu", "gelu": "gelu", "silu": "swish", "sigmoid": "sigmoid", "tanh": "tanh"}


@dataclass(frozen=True)
class Activation:
    operation: str

    @classmethod
    def of(cls, op: str, problem: Problem) -> Self:
        refuse_unless(problem.dtype.name != "float64", "cuDNN's graph API has no activations in float64")
        return cls(_OPERATIONS[op] + ("_approx_tanh" if problem.case.params.get("approximate") == "tanh" else ""))

    @property
    def approximate(self) -> tuple[str, ...]:
        # cuDNN compiles these, and their gradients, to the float32 instruction `tanh.approx` in every dtype.
        return ("tanh",) if self.operation.endswith("tanh") else ()

    def forward(self, graph: Graph, x: Node) -> Node:
        return getattr(graph.ops, self.operation)(input=x, **self._settings)

    def backward(self, graph: Graph, x: Node, dy: Node) -> Node:
        return getattr(graph.ops, f"{self.operation}_backward")(input=x, loss=dy, **self._settings)

    @property
    def _settings(self) -> dict[str, float]:
        return {"swish_beta": 1.0} if self.operation == "swish" else {}


def _plans(op: str, suffix: str, gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    activation = Activation.of(op, problem)
    apply: Callable[..., Node] = activation.backward if suffix else activation.forward

    def define(graph: Graph) -> None:
        inputs = (graph.input(as_matrix(tensor)) for tensor in problem.inputs)
        graph.output(apply(graph, *inputs), as_matrix(problem.outputs[0]))

    for step in graph_steps(gpu, problem.dtype, activation.operation + suffix, define, products=False):
        yield replace(as_plan(gpu, problem, step), approximate=activation.approximate)


def as_matrix(tensor: Placement) -> Placement:
    """View a tensor as a row-major matrix in its memory order, since the pointwise engine does not take NCHW."""
    *outer, innermost = memory_order(tensor)
    if tensor.strides[innermost] != 1:
        # The engine accepts gaps within a row, yet compiles no gather for them. Gaps between rows are ordinary.
        return folded(tensor, [], [*outer, innermost], [])
    return folded(tensor, [], outer, [innermost])


PLANNERS = {
    f"{op}{direction}": partial(_plans, op, suffix)
    for op in _OPERATIONS
    for direction, suffix in (("", ""), (".backward", "_backward"))
}
