"""Graphs of pointwise operations on several tensors: `add`, `mul` and the gated units."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from opsuite.backends.cudnn_calls.activation import Activation, as_matrix
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph, Node
from opsuite.backends.cudnn_calls.pointwise import RANK, add, copy, multiply, pointwise_steps, sum_calls
from opsuite.backends.cudnn_calls.steps import CudnnStep, as_plan, as_plans
from opsuite.backends.cudnn_calls.views import by_rows, columns, folded, with_rank
from opsuite.cases.problem import Problem
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan


def _binary(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    name, (a, b, y) = problem.op.name, _broadcast_matrices(problem, problem.outputs[0])
    refuse_unless(y.size in (a.size, b.size), "cuDNN broadcasts only one of the two operands")
    for step in pointwise_steps(gpu, problem, name, [a, b], (add if name == "add" else multiply, y)):
        yield as_plan(gpu, problem, step)


def _binary_backward(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    a, b, dy, da, db = _broadcast_matrices(problem, problem.inputs[2])
    calls: dict[str, Iterator[CudnnStep]] = {}
    for gradient, other in ((da, b), (db, a)):
        factors, formula = ([dy, other], multiply) if problem.op.gradient_of == "mul" else ([dy], copy)
        if gradient.size < dy.size:
            calls |= sum_calls(gpu, problem, factors, gradient)
        else:
            name = f"pointwise_to_{gradient.name}"
            calls[gradient.name] = pointwise_steps(gpu, problem, name, factors, (formula, gradient))
    return as_plans(gpu, problem, calls)


def _broadcast_matrices(problem: Problem, full: Placement) -> list[Placement]:
    """All of a case's tensors. Neighbouring axes along which the same operands are broadcast become one."""
    tensors = (*problem.inputs, *problem.outputs)
    if tensors[0].shape == tensors[1].shape:
        return list(map(as_matrix, tensors))
    refuse_unless(
        problem.case.layout in ("contiguous", "misaligned"), "this backend broadcasts only contiguous tensors"
    )
    aligned = [with_rank(tensor, len(full.shape)) for tensor in tensors]
    long_axes = (axis for axis, size in enumerate(full.shape) if size > 1)
    groups = [list(axes) for _, axes in itertools.groupby(long_axes, lambda axis: [t.shape[axis] > 1 for t in aligned])]
    refuse_unless(len(groups) <= RANK, f"this backend needs a broadcast to fold into {RANK} axes")
    return [folded(tensor, *[[]] * (RANK - len(groups)), *groups) for tensor in aligned]


def _gated(name: str, gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    activation = Activation.of(name, problem)

    def forward(graph: Graph, gate: Node, value: Node, *dy: Node) -> Node:
        """activation(gate) × value. Given dy, it is activation(gate) × dy, the value's gradient."""
        return graph.ops.mul(activation.forward(graph, gate), *dy or [value])

    def backward(graph: Graph, gate: Node, value: Node, dy: Node) -> Node:
        return activation.backward(graph, gate, graph.ops.mul(dy, value))

    inputs, outputs = _gated_matrices(problem)
    results = zip([backward, forward] if problem.op.gradient_of else [forward], outputs, strict=True)
    for step in pointwise_steps(gpu, problem, f"gated_{activation.operation}", inputs, *results):
        yield replace(as_plan(gpu, problem, step), approximate=activation.approximate)


def _gated_matrices(problem: Problem) -> tuple[Sequence[Placement], Sequence[Placement]]:
    """The gate and the value come first. A packed tensor is two views, each of half its columns."""
    if problem.case.params["up"]:
        return list(map(as_matrix, problem.inputs)), list(map(as_matrix, problem.outputs))
    (x, *dy), (result,) = map(by_rows, problem.inputs), map(by_rows, problem.outputs)
    refuse_unless(x.strides[-1] == 1, "this backend can split x only if its last axis is contiguous")

    def halves(tensor: Placement) -> list[Placement]:
        width = tensor.shape[-1]
        return [columns(tensor, 0, width // 2), columns(tensor, width // 2, width)]

    return halves(x) + dy, halves(result) if dy else [result]


PLANNERS: dict[str, Callable[[CudnnGpu, Problem], Iterator[Plan]]] = {
    "add": _binary,
    "add.backward": _binary_backward,
    "mul": _binary,
    "mul.backward": _binary_backward,
    **{
        op + direction: partial(_gated, activation)
        for op, activation in (("swiglu", "silu"), ("geglu", "gelu"))
        for direction in ("", ".backward")
    },
}
