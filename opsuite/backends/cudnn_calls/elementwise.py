"""Graphs of pointwise operations on several tensors: `add`, `mul` and the gated units."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from opsuite.backends.cudnn_calls.activation import Activation, as_matrix
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import Gpu
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import as_plan
from opsuite.backends.cudnn_calls.views import folded
from opsuite.placement import Placement
from opsuite.plan import Plan
from opsuite.problem import Problem

_RANK = 3  # of the pointwise engine's matrices


def _binary(gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    refuse_unless(problem.dtype.name != "float64", "cuDNN's graph API has no pointwise operations in float64")
    a, b, y = _broadcast_matrices(problem)

    def define(graph: Graph) -> None:
        graph.output(getattr(graph.ops, problem.op.name)(graph.input(a), graph.input(b)), y)

    for step in graph_steps(gpu, problem.dtype, problem.op.name, define, products=False):
        yield as_plan(gpu, problem, step)


def _broadcast_matrices(problem: Problem) -> list[Placement]:
    """Neighbouring axes along which the same operands are broadcast become one."""
    a, b, y = tensors = (*problem.inputs, *problem.outputs)
    if a.shape == b.shape:
        return list(map(as_matrix, tensors))
    refuse_unless(problem.case.layout in ("contiguous", "misaligned"), "cuDNN is given broadcasts only in packed rows")
    refuse_unless(a.size == y.size, "cuDNN is given a broadcast of only the second operand")

    def in_b(axis: int) -> bool:
        return -axis <= len(b.shape) and b.shape[axis] > 1

    long_axes = (axis for axis in range(-len(y.shape), 0) if y.shape[axis] > 1)
    groups = [list(group) for _, group in itertools.groupby(long_axes, in_b)]
    refuse_unless(len(groups) <= _RANK, f"cuDNN is given broadcasts only where they fold into {_RANK} axes")
    groups = [[]] * (_RANK - len(groups)) + groups
    return [folded(t, *(g if t is not b or all(map(in_b, g)) else [] for g in groups)) for t in tensors]


def _gated(name: str, gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    activation = Activation.of(name, problem)
    refuse_unless(
        bool(problem.case.params["up"]), "cuDNN is given the gate and the value only as two tensors; set `up`"
    )

    def define(graph: Graph) -> None:
        (gate, value, *incoming), ops = (graph.input(as_matrix(tensor)) for tensor in problem.inputs), graph.ops
        results = [activation.backward(graph, gate, ops.mul(dy, value)) for dy in incoming]
        results.append(ops.mul(activation.forward(graph, gate), *incoming or [value]))
        for result, tensor in zip(results, problem.outputs, strict=True):
            graph.output(result, as_matrix(tensor))

    for step in graph_steps(gpu, problem.dtype, f"gated_{activation.operation}", define, products=False):
        yield replace(as_plan(gpu, problem, step), approximate=activation.approximate)


PLANNERS: dict[str, Callable[[Gpu, Problem], Iterator[Plan]]] = {
    "add": _binary,
    "mul": _binary,
    **{
        op + direction: partial(_gated, activation)
        for op, activation in (("swiglu", "silu"), ("geglu", "gelu"))
        for direction in ("", ".backward")
    },
}
