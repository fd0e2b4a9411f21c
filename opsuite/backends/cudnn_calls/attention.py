"""Fused scaled dot-product attention."""

import math
from collections.abc import Iterator
from typing import Any

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import Gpu
from opsuite.backends.cudnn_calls.graph import Graph, require_alignment
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import Step, as_plan
from opsuite.backends.cudnn_calls.views import saved_like, statistic
from opsuite.placement import Placement
from opsuite.plan import Plan
from opsuite.problem import Problem


def _forward(gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    for step in _forward_steps(gpu, problem, problem.outputs[0]):
        yield as_plan(gpu, problem, step)


def _backward(gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    refuse_unless(problem.dtype.storage.itemsize == 2, "cuDNN has attention's gradient only in float16 and bfloat16")
    q, k, v, dy = problem.inputs
    y, log_sums = saved_like(dy, "y"), statistic("log_sums", (*q.shape[:3], 1), problem.dtype)
    forward = next(_forward_steps(gpu, problem, y, log_sums))

    def define(graph: Graph) -> None:
        gradients = graph.ops.sdpa_backward(*map(graph.input, (q, k, v, y, dy, log_sums)), **_settings(problem))
        graph.outputs(gradients, problem.outputs)

    for step in graph_steps(gpu, problem.dtype, "sdpa_backward", define, products=True):
        yield as_plan(gpu, problem, step, forward=forward)


def _forward_steps(gpu: Gpu, problem: Problem, y: Placement, *saved: Placement) -> Iterator[Step]:
    refuse_unless(problem.dtype.name != "float64", "cuDNN has no attention in float64")
    require_alignment(problem, "attention")

    def define(graph: Graph) -> None:
        inputs = map(graph.input, problem.inputs[:3])
        graph.outputs(graph.ops.sdpa(*inputs, generate_stats=bool(saved), **_settings(problem)), (y, *saved))

    return graph_steps(gpu, problem.dtype, "sdpa", define, products=True)


def _settings(problem: Problem) -> dict[str, Any]:
    # This mask starts at the top left, as PyTorch's does. cuDNN infers grouped heads from the shapes.
    return {"attn_scale": 1 / math.sqrt(problem.inputs[0].shape[3]), "use_causal_mask": problem.case.params["causal"]}


PLANNERS = {"attention": _forward, "attention.backward": _backward}
