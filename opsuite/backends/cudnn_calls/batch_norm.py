"""Batch norm. Inference goes through the C API, because no graph engine takes that operation on its own."""

from collections.abc import Iterator

from opsuite.backend import Plan
from opsuite.backends.cudnn_calls.c_api import CUDNN_BATCHNORM_SPATIAL
from opsuite.backends.cudnn_calls.c_step import c_step, described, descriptor, one_and_zero
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import Gpu
from opsuite.backends.cudnn_calls.graph import Graph, require_alignment
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import Step, as_plan
from opsuite.backends.cudnn_calls.views import as_image, per_channel, saved_like, statistic
from opsuite.problem import Placement, Problem


class _Training:
    def __init__(self, gpu: Gpu, problem: Problem) -> None:
        require_alignment(problem, "norm")
        self._gpu, self._problem = gpu, problem
        self._x = as_image(problem.inputs[0])
        self._rank = len(self._x.shape)
        self._weight, self._bias = (per_channel(vector, self._rank) for vector in problem.inputs[1:3])
        self._statistics = [statistic(name, self._weight.shape) for name in ("mean", "inverse_deviation")]

    def forward(self, y: Placement) -> Iterator[Step]:
        def define(graph: Graph) -> None:
            results = graph.ops.batchnorm(
                *map(graph.input, (self._x, self._weight, self._bias)),
                in_running_mean=None,
                in_running_var=None,
                epsilon=graph.scalar(self._problem.case.params["eps"], self._rank),
                momentum=None,
            )
            graph.outputs(results, (as_image(y), *self._statistics))

        return graph_steps(self._gpu, self._problem.dtype, "batchnorm", define, products=False)

    def backward(self) -> Iterator[Step]:
        dy, (dx, *vectors) = self._problem.inputs[-1], self._problem.outputs

        def define(graph: Graph) -> None:
            inputs = map(graph.input, (as_image(dy), self._x, self._weight, *self._statistics))
            gradients = (as_image(dx), *(per_channel(vector, self._rank) for vector in vectors))
            graph.outputs(graph.ops.batchnorm_backward(*inputs), gradients)

        return graph_steps(self._gpu, self._problem.dtype, "batchnorm_backward", define, products=False)


def _forward(gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    for step in _Training(gpu, problem).forward(problem.outputs[0]):
        yield as_plan(gpu, problem, step)


def _backward(gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    training = _Training(gpu, problem)
    forward = next(training.forward(saved_like(problem.inputs[-1], "y")))
    for step in training.backward():
        yield as_plan(gpu, problem, step, forward=forward)


def _inference(gpu: Gpu, problem: Problem) -> Iterator[Plan]:
    refuse_unless(problem.case.layout != "strided", "cuDNN needs batch norm's weights packed, without gaps")
    x, y = as_image(problem.inputs[0]), as_image(problem.outputs[0])
    weight, bias, mean, variance = (per_channel(vector, len(x.shape)) for vector in problem.inputs[1:])
    step = c_step(
        gpu,
        "cudnnBatchNormalizationForwardInference",
        CUDNN_BATCHNORM_SPATIAL,
        *one_and_zero(problem.dtype),
        *described(x, y),
        *(descriptor(weight), weight, bias, mean, variance),
        problem.case.params["eps"],
    )
    yield as_plan(gpu, problem, step)


PLANNERS = {"batch_norm": _forward, "batch_norm.backward": _backward, "batch_norm.inference": _inference}
