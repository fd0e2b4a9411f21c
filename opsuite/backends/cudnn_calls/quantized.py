"""`quantize` and `dequantize`, as pointwise operations that broadcast the scales."""

from collections.abc import Iterator
from dataclasses import replace

import ml_dtypes
import numpy as np

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph, Node
from opsuite.backends.cudnn_calls.pointwise import RANK, multiply, pointwise_steps, reduction_steps
from opsuite.backends.cudnn_calls.steps import as_plans
from opsuite.backends.cudnn_calls.views import by_name, packed
from opsuite.cases.problem import Problem
from opsuite.ops.quantized import BLOCK
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan

_SMALLEST_SCALE = float(np.finfo(np.float32).smallest_normal)  # for elements that are all zero


def _matrices(problem: Problem) -> list[Placement]:
    """x, the scales and y, with the elements of a row that share a scale along the last axis."""
    refuse_unless(problem.case.layout in ("contiguous", "misaligned"), "this backend scales only contiguous tensors")
    placed = by_name(problem)
    (rows, width), (scale_rows, blocks) = placed["x"].shape, placed["scale"].shape
    refuse_unless(blocks == 1 or width % BLOCK == 0, "cuDNN cannot broadcast a scale over a partial block")
    refuse_unless(scale_rows == rows or scale_rows == blocks == 1, "cuDNN cannot broadcast scales over tiles")
    if blocks == 1:
        shapes = {"x": (1, rows, width), "scale": (1, scale_rows, 1), "y": (1, rows, width)}
    else:
        shapes = {"x": (rows, blocks, BLOCK), "scale": (scale_rows, blocks, 1), "y": (rows, blocks, BLOCK)}
    return [
        replace(packed(name, shape, placed[name].storage), offset=placed[name].offset) for name, shape in shapes.items()
    ]


def _quantize(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    x, scale, y = _matrices(problem)
    limits = np.iinfo(np.int8) if y.storage == np.int8 else ml_dtypes.finfo(y.storage)
    lowest, largest = float(limits.min), float(limits.max)

    def to_scale(graph: Graph, peak: Node) -> Node:
        return graph.ops.max(graph.ops.div(peak, graph.scalar(largest, RANK)), graph.scalar(_SMALLEST_SCALE, RANK))

    def divide(graph: Graph, x: Node, scale: Node) -> Node:
        at_most = graph.ops.min(graph.ops.div(x, scale), graph.scalar(largest, RANK))
        return graph.ops.max(at_most, graph.scalar(lowest, RANK))

    calls = {}
    if not problem.case.params["static"]:
        peaks = packed("peaks", scale.shape, scale.storage)
        calls["peaks"] = reduction_steps(gpu, problem, "AMAX", [x], peaks)
        calls["scale"] = pointwise_steps(gpu, problem, "scaling", [peaks], (to_scale, scale))
    calls["y"] = pointwise_steps(gpu, problem, "quantize", [x, scale], (divide, y))
    return as_plans(gpu, problem, calls)


def _dequantize(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    x, scale, y = _matrices(problem)
    return as_plans(gpu, problem, {"y": pointwise_steps(gpu, problem, "dequantize", [x, scale], (multiply, y))})


PLANNERS = {"quantize": _quantize, "dequantize": _dequantize}
