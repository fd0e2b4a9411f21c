"""Calls made of pointwise operations, and of reductions, which the families of ops put together."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph, Node
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import CudnnStep
from opsuite.backends.cudnn_calls.views import folded, packed
from opsuite.cases.problem import Problem
from opsuite.spec.placement import Placement

Formula = Callable[..., Node]  # of the graph and a node for each input

RANK = 3  # of the pointwise engine's matrices
_WIDE = np.dtype(np.float32)


def copy(graph: Graph, x: Node) -> Node:
    return graph.ops.identity(x)


def add(graph: Graph, a: Node, b: Node) -> Node:
    return graph.ops.add(a, b)


def multiply(graph: Graph, a: Node, b: Node) -> Node:
    return graph.ops.mul(a, b)


def pointwise_steps(
    gpu: CudnnGpu, problem: Problem, name: str, inputs: Sequence[Placement], *outputs: tuple[Formula, Placement]
) -> Iterator[CudnnStep]:
    """One kernel, which stores each formula's result."""
    refuse_unless(problem.dtype.name != "float64", "cuDNN's graph API has no pointwise operations in float64")

    def define(graph: Graph) -> None:
        nodes = [graph.input(tensor) for tensor in inputs]
        for formula, tensor in outputs:
            graph.output(formula(graph, *nodes), tensor)

    yield from graph_steps(gpu, problem.dtype, name, define, products=False)


def reduction_steps(
    gpu: CudnnGpu, problem: Problem, mode: str, factors: Sequence[Placement], result: Placement
) -> Iterator[CudnnStep]:
    """Reduces a matrix, or the product of two, along the axes on which the float32 `result` has size 1."""

    def reduce(graph: Graph, *nodes: Node) -> Node:
        terms = graph.ops.mul(*nodes) if len(nodes) > 1 else nodes[0]
        return graph.ops.reduction(terms, getattr(graph.frontend.reduction_mode, mode))

    *images, reduced = (folded(tensor, [0], [2], [], [1]) for tensor in (*factors, result))  # it takes only NHWC
    return pointwise_steps(gpu, problem, f"reduction_to_{result.name}", images, (reduce, reduced))


def sum_calls(
    gpu: CudnnGpu, problem: Problem, factors: Sequence[Placement], result: Placement
) -> dict[str, Iterator[CudnnStep]]:
    """The calls for a sum, which may be several.

    cuDNN reduces only to float32, and only along the last axis, all the others, or all axes.
    """
    (outer, middle, inner), calls = factors[0].shape, {}
    if result.shape == (1, middle, 1) and min(outer, middle, inner) > 1:
        rows = packed(f"{result.name}_rows", (outer, middle, 1), _WIDE)
        calls[rows.name] = reduction_steps(gpu, problem, "ADD", factors, rows)
        factors, result = [folded(rows, [], [0], [1])], folded(result, [], [], [1])
    else:
        takes = result.shape in ((outer, middle, 1), (1, 1, inner), (1, 1, 1))
        refuse_unless(takes, f"cuDNN has no reduction along the axes over which {result.name} is summed")
    total = result if result.storage == _WIDE else packed(f"{result.name}_sum", result.shape, _WIDE)
    calls[total.name] = reduction_steps(gpu, problem, "ADD", factors, total)
    if total is not result:
        calls[result.name] = pointwise_steps(gpu, problem, f"copy_to_{result.name}", [total], (copy, result))
    return calls
