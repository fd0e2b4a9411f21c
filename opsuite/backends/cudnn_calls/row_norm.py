"""Layer norm and RMS norm, which normalise each row of a matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import Gpu
from opsuite.backends.cudnn_calls.graph import Graph, require_alignment
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.steps import Step, as_plan
from opsuite.backends.cudnn_calls.views import folded, saved_like, statistic
from opsuite.placement import Placement
from opsuite.plan import Plan
from opsuite.problem import Problem


@dataclass(frozen=True)
class _Norm:
    operation: str
    statistics: tuple[str, ...]  # what the forward pass saves of each row
    backward_settings: dict[str, Any] = field(default_factory=dict)

    def forward(self, gpu: Gpu, problem: Problem) -> Iterator[Plan]:
        for step in self._forward_steps(gpu, problem, problem.inputs, problem.outputs[0], saved=[]):
            yield as_plan(gpu, problem, step)

    def backward(self, gpu: Gpu, problem: Problem) -> Iterator[Plan]:
        *forward_inputs, dy = problem.inputs
        x, weight = forward_inputs[:2]
        saved = [statistic(name, (_as_rows(x).shape[0], 1, 1, 1), problem.dtype) for name in self.statistics]
        forward = next(self._forward_steps(gpu, problem, forward_inputs, saved_like(dy, "y"), saved))
        operation = f"{self.operation}_backward"

        def define(graph: Graph) -> None:
            inputs = map(graph.input, (*map(_as_rows, (dy, x, weight)), *saved))
            gradients = getattr(graph.ops, operation)(*inputs, **self.backward_settings)
            graph.outputs(gradients, map(_as_rows, problem.outputs))

        for step in graph_steps(gpu, problem.dtype, operation, define, products=False):
            yield as_plan(gpu, problem, step, forward=forward)

    def _forward_steps(
        self, gpu: Gpu, problem: Problem, inputs: Sequence[Placement], y: Placement, saved: Sequence[Placement]
    ) -> Iterator[Step]:
        refuse_unless(problem.dtype.name != "float64", f"cuDNN has no {self.operation} in float64")
        require_alignment(problem, "norm")

        def define(graph: Graph) -> None:
            phases = graph.frontend.norm_forward_phase
            results = getattr(graph.ops, self.operation)(
                phases.TRAINING if saved else phases.INFERENCE,
                *(graph.input(_as_rows(tensor)) for tensor in inputs),
                epsilon=graph.scalar(problem.case.params["eps"], rank=4),
            )
            graph.outputs(results, (_as_rows(y), *saved))

        return graph_steps(gpu, problem.dtype, self.operation, define, products=False)


def _as_rows(tensor: Placement) -> Placement:
    """Rows × columns × 1 × 1. A vector is one row."""
    refuse_unless(tensor.strides[-1] == 1, "cuDNN needs the normalised axis packed and innermost in memory")
    last = len(tensor.shape) - 1
    return folded(tensor, range(last), [last], [], [])


_LAYER = _Norm("layernorm", ("mean", "inverse_deviation"))
_RMS = _Norm("rmsnorm", ("inverse_deviation",), {"has_dbias": False})

PLANNERS = {
    "layer_norm": _LAYER.forward,
    "layer_norm.backward": _LAYER.backward,
    "rms_norm": _RMS.forward,
    "rms_norm.backward": _RMS.backward,
}
