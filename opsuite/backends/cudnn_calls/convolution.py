"""Convolution. A transposed one is the same three contractions, with x as the features and y as the image."""

from collections.abc import Iterator
from functools import partial

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import as_plan
from opsuite.backends.cudnn_calls.views import as_image
from opsuite.cases.problem import Problem
from opsuite.spec.plan import Plan

# By the op's suffix: the frontend's operation, and its name for each of the op's inputs.
_PLAIN = {
    "": ("conv_fprop", "image", "weight"),
    ".dgrad": ("conv_dgrad", "loss", "filter"),
    ".wgrad": ("conv_wgrad", "image", "loss"),
}
_TRANSPOSED = {
    "": ("conv_dgrad", "loss", "filter"),
    ".dgrad": ("conv_fprop", "image", "weight"),
    ".wgrad": ("conv_wgrad", "loss", "image"),
}
_NEUTRAL = {"padding": 0, "padding_end": 0, "stride": 1, "dilation": 1}


def _plans(operation: str, first: str, second: str, gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    check_limits(problem)

    def define(graph: Graph) -> None:
        a, b = (graph.input(as_image(tensor)) for tensor in problem.inputs)
        result = getattr(graph.ops, operation)(**{first: a, second: b}, **window_of(problem))
        graph.output(result, as_image(problem.outputs[0]))

    for step in graph_steps(gpu, problem.dtype, operation, define, products=True):
        yield as_plan(gpu, problem, step)


def window_of(problem: Problem) -> dict[str, list[int]]:
    params = problem.case.params
    # A 1-D convolution is a 2-D one over a single row. cuDNN infers the groups from the channels.
    window = {key: [neutral] * (2 - len(params[key])) + list(params[key]) for key, neutral in _NEUTRAL.items()}
    window["pre_padding"], window["post_padding"] = window.pop("padding"), window.pop("padding_end")
    return window


def check_limits(problem: Problem) -> None:
    refuse_unless(problem.case.layout != "strided", "cuDNN needs a convolution's filter packed, without gaps")
    params = problem.case.params
    extras = zip(params.get("output_padding", ()), params["stride"], strict=False)
    refuse_unless(all(extra < stride for extra, stride in extras), "cuDNN needs output_padding below the stride")


PLANNERS = {
    f"{family}{rank}d{suffix}": partial(_plans, *call)
    for family, ranks, calls in (("conv", (1, 2, 3), _PLAIN), ("conv_transpose", (2, 3), _TRANSPOSED))
    for rank in ranks
    for suffix, call in calls.items()
}
