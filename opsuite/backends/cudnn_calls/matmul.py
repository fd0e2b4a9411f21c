"""Matrix products. Transposes are strides, and each gradient is a product of its own."""

import math
from collections.abc import Iterator

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import CudnnStep, as_plan, as_plans
from opsuite.backends.cudnn_calls.views import can_fold, each, folded, with_rank
from opsuite.cases.problem import Problem
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan


def _forward(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    left, right = _oriented(problem, *problem.inputs)
    for step in product_steps(gpu, problem, left, right, problem.outputs[0]):
        yield as_plan(gpu, problem, step)


def _backward(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    a, b, dy = problem.inputs
    (left, right), (dleft, dright) = _oriented(problem, a, b), _oriented(problem, *problem.outputs)
    products = {"da": (dy, transposed(right), dleft), "db": (transposed(left), dy, dright)}
    return as_plans(gpu, problem, {name: product_steps(gpu, problem, *each) for name, each in products.items()})


def _oriented(problem: Problem, a: Placement, b: Placement) -> tuple[Placement, Placement]:
    params = problem.case.params
    return transposed(a) if params["transpose_a"] else a, transposed(b) if params["transpose_b"] else b


def transposed(matrices: Placement) -> Placement:
    *batch, rows, columns = each(range(len(matrices.shape)))
    return folded(matrices, *batch, columns, rows)


def product_steps(
    gpu: CudnnGpu, problem: Problem, left: Placement, right: Placement, result: Placement
) -> Iterator[CudnnStep]:
    for matrices in (left, right, result):
        refuse_unless(1 in matrices.strides[-2:], "cuDNN needs each matrix packed, by rows or by columns")
    left, right, result = _batched(left, right, result)
    if result.strides[-1] != 1:  # cuDNN writes by rows, so have it compute the transpose
        left, right, result = transposed(right), transposed(left), transposed(result)

    def define(graph: Graph) -> None:
        graph.output(graph.ops.matmul(graph.input(left), graph.input(right)), result)

    yield from graph_steps(gpu, problem.dtype, "matmul", define, products=True)


def _batched(*tensors: Placement) -> tuple[Placement, Placement, Placement]:
    """Operands and result as batch × rows × columns.

    A result that lacks a batch axis is the gradient of a broadcast operand. Its sum over that axis joins the inner one.
    """
    rank = max(len(tensor.shape) for tensor in tensors)
    left, right, result = (with_rank(t, rank) for t in tensors)
    *batch, rows, columns = range(rank)
    summed = [axis for axis in batch if result.shape[axis] < left.shape[axis]]
    refuse_unless(
        can_fold(left, [*summed, columns]) and can_fold(right, [*summed, rows]),
        f"{result.name} is a sum over the batch, which cuDNN cannot compute as one product in this layout",
    )
    kept = [axis for axis in batch if axis not in summed]
    counts = [math.prod(tensor.shape[axis] for axis in kept) for tensor in (left, right, result)]
    refuse_unless(set(counts) <= {1, counts[-1]}, "cuDNN broadcasts an operand over the whole batch or not at all")
    return (
        folded(left, kept, [rows], [*summed, columns]),
        folded(right, kept, [*summed, rows], [columns]),
        folded(result, kept, [rows], [columns]),
    )


PLANNERS = {"matmul": _forward, "matmul.backward": _backward}
