"""Batch norm. The graph engine takes only training, and only channels that fill 16-byte loads; the C API takes any."""

from collections.abc import Iterator
from contextlib import suppress

from opsuite.backends.cudnn_calls.c_api import CUDNN_BATCHNORM_SPATIAL
from opsuite.backends.cudnn_calls.c_step import c_step, described, descriptor, one_and_zero
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph, require_alignment
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import CudnnStep, as_plan
from opsuite.backends.cudnn_calls.views import as_image, per_channel, saved_like, statistic
from opsuite.cases.problem import Problem
from opsuite.errors import Unsupported
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan

_C_VARIANT = "spatial"
_NO_RUNNING_STATISTICS = (0.0, None, None)  # their momentum, mean and variance


class _BatchNorm:
    def __init__(self, gpu: CudnnGpu, problem: Problem) -> None:
        self._gpu, self._problem, self._eps = gpu, problem, problem.case.params["eps"]
        self._rank = len(as_image(problem.inputs[0]).shape)
        self._inputs = [self._view(tensor) for tensor in problem.inputs]
        self._outputs = [self._view(tensor) for tensor in problem.outputs]
        self._x, self._weight, self._bias = self._inputs[:3]
        self._backward = problem.op.name.endswith(".backward")
        self._y = saved_like(self._x, "y") if self._backward else self._outputs[0]
        self._statistics = [
            statistic(name, self._weight.shape, problem.dtype) for name in ("saved_mean", "inverse_deviation")
        ]

    def training_by_graph(self) -> Iterator[Plan]:
        gpu, problem = self._gpu, self._problem
        forward_steps = graph_steps(gpu, problem.dtype, "batchnorm", self._define_forward, products=False)
        if self._backward:
            forward = next(forward_steps)
            steps = graph_steps(gpu, problem.dtype, "batchnorm_backward", self._define_backward, products=False)
            return (as_plan(gpu, problem, step, ahead=[forward]) for step in steps)
        return (as_plan(gpu, problem, step) for step in forward_steps)

    def training_by_c_api(self) -> Plan:
        factors = one_and_zero(self._problem.dtype)
        forward = self._c_step(
            "cudnnBatchNormalizationForwardTraining",
            *(*factors, *described(self._x, self._y)),
            *(descriptor(self._weight), self._weight, self._bias),
            *(*_NO_RUNNING_STATISTICS, self._eps, *self._statistics),
        )
        if not self._backward:
            return as_plan(self._gpu, self._problem, forward)
        dy, (dx, dweight, dbias) = self._inputs[-1], self._outputs
        step = self._c_step(
            "cudnnBatchNormalizationBackward",
            *(*factors, *factors, *described(self._x, dy, dx)),
            *(descriptor(self._weight), self._weight, dweight, dbias),
            *(self._eps, *self._statistics),
        )
        return as_plan(self._gpu, self._problem, step, ahead=[forward])

    def inference(self) -> Plan:
        mean, variance = self._inputs[3:]
        step = self._c_step(
            "cudnnBatchNormalizationForwardInference",
            *(*one_and_zero(self._problem.dtype), *described(self._x, self._y)),
            *(descriptor(self._weight), self._weight, self._bias, mean, variance, self._eps),
        )
        return as_plan(self._gpu, self._problem, step)

    def _define_forward(self, graph: Graph) -> None:
        results = graph.ops.batchnorm(
            *map(graph.input, (self._x, self._weight, self._bias)),
            in_running_mean=None,
            in_running_var=None,
            epsilon=graph.scalar(self._eps, self._rank),
            momentum=None,
        )
        graph.outputs(results, (self._y, *self._statistics))

    def _define_backward(self, graph: Graph) -> None:
        inputs = map(graph.input, (self._inputs[-1], self._x, self._weight, *self._statistics))
        graph.outputs(graph.ops.batchnorm_backward(*inputs), self._outputs)

    def _c_step(self, function: str, *arguments: object) -> CudnnStep:
        return c_step(self._gpu, function, CUDNN_BATCHNORM_SPATIAL, *arguments, variant=_C_VARIANT)

    def _view(self, tensor: Placement) -> Placement:
        return per_channel(tensor, self._rank) if len(tensor.shape) == 1 else as_image(tensor)


def _training(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    """The graph engine's plans, where it has any, and then the C API's one."""
    require_alignment(problem, "norm")
    norm = _BatchNorm(gpu, problem)
    if problem.case.layout == "strided":  # which only the graph engine takes
        yield from norm.training_by_graph()
        return
    with suppress(Unsupported):
        yield from norm.training_by_graph()
    yield norm.training_by_c_api()


def _inference(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    refuse_unless(problem.case.layout != "strided", "cuDNN needs the weights of inference packed, without gaps")
    yield _BatchNorm(gpu, problem).inference()


PLANNERS = {"batch_norm": _training, "batch_norm.backward": _training, "batch_norm.inference": _inference}
