"""Layer norm and RMS norm, which normalise each row of a matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph, require_alignment
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.pointwise import add, pointwise_steps
from opsuite.backends.cudnn_calls.steps import CudnnStep, as_plan, as_plans
from opsuite.backends.cudnn_calls.views import by_name, by_rows, folded, saved_like, statistic
from opsuite.cases.problem import Problem
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan


@dataclass(frozen=True)
class _Norm:
    operation: str
    statistics: tuple[str, ...]  # what the forward pass saves of each row
    backward_settings: dict[str, Any] = field(default_factory=dict)

    def forward(self, gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
        self._require_support(problem)
        for step in self._forward_steps(gpu, problem, problem.outputs, saved=[]):
            yield as_plan(gpu, problem, step)

    def backward(self, gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
        self._require_support(problem)
        placed, operation = by_name(problem), f"{self.operation}_backward"
        results = [saved_like(placed[f"d{name}"], name) for name in ("y", "total") if f"d{name}" in placed]
        saved = [statistic(name, (_as_rows(placed["x"]).shape[0], 1, 1, 1), problem.dtype) for name in self.statistics]
        forward = next(self._forward_steps(gpu, problem, results, saved))
        x, gradients, after = placed["x"], problem.outputs, {}
        if "residual" in placed:
            x, gradients = results[1], (saved_like(placed["dy"], "through_norm"), placed["dweight"])
            terms = [by_rows(gradients[0]), by_rows(placed["dtotal"])]
            sums = ((add, by_rows(placed[name])) for name in ("dx", "dresidual"))
            after["dx"] = pointwise_steps(gpu, problem, "add", terms, *sums)

        def define(graph: Graph) -> None:
            inputs = map(graph.input, (*map(_as_rows, (placed["dy"], x, placed["weight"])), *saved))
            graph.outputs(getattr(graph.ops, operation)(*inputs, **self.backward_settings), map(_as_rows, gradients))

        steps = graph_steps(gpu, problem.dtype, operation, define, products=False)
        return as_plans(gpu, problem, {"norm": steps, **after}, ahead=[forward])

    def _require_support(self, problem: Problem) -> None:
        refuse_unless(problem.dtype.name != "float64", f"cuDNN has no {self.operation} in float64")
        require_alignment(problem, "norm")

    def _forward_steps(
        self, gpu: CudnnGpu, problem: Problem, results: Sequence[Placement], saved: Sequence[Placement]
    ) -> Iterator[CudnnStep]:
        """`results` are y and, where a residual is added first, that sum."""
        y, *total = map(_as_rows, results)
        inputs = [_as_rows(tensor) for tensor in problem.inputs if tensor.name not in ("dy", "dtotal")]

        def define(graph: Graph) -> None:
            phases, (x, *others) = graph.frontend.norm_forward_phase, map(graph.input, inputs)
            if total:
                x = graph.output(add(graph, x, others.pop(0)), *total)
            phase, epsilon = phases.TRAINING if saved else phases.INFERENCE, graph.scalar(problem.case.params["eps"], 4)
            graph.outputs(getattr(graph.ops, self.operation)(phase, x, *others, epsilon=epsilon), (y, *saved))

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
    "add_rms_norm": _RMS.forward,
    "add_rms_norm.backward": _RMS.backward,
}
