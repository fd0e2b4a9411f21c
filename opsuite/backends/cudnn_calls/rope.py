"""Rotary position embedding, as pointwise operations on two views. cuDNN's own `rope` takes angles, not tables."""

from collections.abc import Iterator
from dataclasses import replace

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph, Node
from opsuite.backends.cudnn_calls.pointwise import copy, pointwise_steps
from opsuite.backends.cudnn_calls.steps import as_plans
from opsuite.backends.cudnn_calls.views import by_rows, columns, folded
from opsuite.cases.problem import Problem
from opsuite.spec.plan import Plan


def _plans(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    params, backward = problem.case.params, bool(problem.op.gradient_of)
    refuse_unless(not params["positions"], "cuDNN cannot look up the tables' rows by position")
    refuse_unless(not params["interleaved"], "cuDNN's pointwise engine cannot take every other element of a row")
    refuse_unless(problem.case.layout in ("contiguous", "misaligned"), "this backend rotates only contiguous tensors")
    x, y = (folded(tensor, [0, 1], [2], [3]) for tensor in (problem.inputs[3 if backward else 0], *problem.outputs))
    (_, length, depth), pairs = x.shape, problem.inputs[1].shape[1]
    tables = [by_rows(replace(table, shape=(length, pairs))) for table in problem.inputs[1:3]]
    x_halves, y_halves = ([columns(t, 0, pairs), columns(t, pairs, 2 * pairs)] for t in (x, y))
    minus, plus = ("add", "sub") if backward else ("sub", "add")  # the gradient turns the other way

    def real(graph: Graph, first: Node, second: Node, cos: Node, sin: Node) -> Node:
        return getattr(graph.ops, minus)(graph.ops.mul(first, cos), graph.ops.mul(second, sin))

    def imaginary(graph: Graph, first: Node, second: Node, cos: Node, sin: Node) -> Node:
        return getattr(graph.ops, plus)(graph.ops.mul(second, cos), graph.ops.mul(first, sin))

    results = zip((real, imaginary), y_halves, strict=True)
    calls = {"rotation": pointwise_steps(gpu, problem, "rotation", [*x_halves, *tables], *results)}
    if 2 * pairs < depth:
        source, target = (columns(tensor, 2 * pairs, depth) for tensor in (x, y))
        calls["rest"] = pointwise_steps(gpu, problem, "copy", [source], (copy, target))
    return as_plans(gpu, problem, calls)


PLANNERS = {"rope": _plans, "rope.backward": _plans}
