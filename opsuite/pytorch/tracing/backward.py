"""Allowances for how a correct backward kernel differs from autograd's steps. See docs/design/bounds.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakSet

import torch
from torch import Tensor

from opsuite.pytorch.tracing.estimate import Estimate, finite
from opsuite.pytorch.tracing.precision import NARROW, storage_error
from opsuite.pytorch.tracing.step import TracedStep

# These gradients are functions of the forward's result, in which they cancel, as y (1 − y) does near 1.
_OF_THE_OUTPUT = {"sigmoid_backward", "tanh_backward", "_softmax_backward_data"}
SAVED_USES = 2  # a gradient multiplies by the saved output this often, as a norm's does in y × Σ dy y

Derived = Callable[[TracedStep, Sequence[str], Callable[[TracedStep], Estimate]], Tensor]  # see `Trace.derived`


def running() -> bool:
    """Whether autograd is computing gradients."""
    return bool(torch._C._current_graph_task_id() != -1)


@dataclass
class BackwardState:
    """What a trace has seen of autograd's backward pass."""

    gradients: WeakSet[torch.UntypedStorage] = field(default_factory=WeakSet)
    of_exponents: WeakSet[torch.UntypedStorage] = field(default_factory=WeakSet)  # those that came through an `exp`
    narrowed: WeakSet[torch.UntypedStorage] = field(default_factory=WeakSet)  # what the forward cast to 16 bits
    additions: int = 0  # how many a gradient may have passed through in sequence
    _before_exponents: float = 0.0  # the total size of the gradients that met an `exp`
    _after_exponents: float = 0.0

    @property
    def decay(self) -> float:
        """How many times smaller the gradients became in passing through `exp`."""
        return max(self._before_exponents / self._after_exponents, 1.0) if self._after_exponents else 1.0

    def watch(
        self, step: TracedStep, operands: list[Tensor], results: list[Tensor], size: Callable[[Tensor], float]
    ) -> None:
        if step.in_backward:
            self.gradients.update(result.untyped_storage() for result in results)
            self.additions += step.name == "add"
            if step.name == "cumsum" and results[0].ndim:
                self.additions += results[0].shape[step.arguments["dim"]]
            node = torch._C._current_autograd_node()
            if node is not None and node.name() in ("ExpBackward0", "Exp2Backward0"):
                self.of_exponents.update(result.untyped_storage() for result in results)
                if step.name == "mul" and len(operands) == 2:
                    self._before_exponents += size(operands[0])
                    self._after_exponents += size(results[0])
        elif step.name == "_to_copy" and results[0].dtype in NARROW:
            self.narrowed.add(operands[0].untyped_storage())
        for marked in (self.gradients, self.of_exponents):
            if marked and any(operand.untyped_storage() in marked for operand in operands):
                marked.update(result.untyped_storage() for result in results)

    def with_saved_output(self, step: TracedStep, derived: Derived) -> TracedStep:
        """The step, with the error that its operands have if they are taken from a 16-bit output."""
        narrow, given = step.precision.operands, step.arguments
        if narrow is None:
            return step
        if step.name == "native_layer_norm_backward" and None not in (given["weight"], given["bias"]):
            return step.given(
                input=derived(step, ("input", "weight", "bias", "rstd"), partial(_input_from_norm_output, narrow))
            )
        if step.name == "elu_backward" and min(given["alpha"], given["scale"], given["input_scale"]) > 0:
            output = derived(step, ("self_or_result",), partial(_saved_elu_output, narrow))
            return step.given(self_or_result=output, is_result=True)
        # A loss keeps no log-probabilities, so they count only where the reference itself rounds them.
        logs = step.name == "_log_softmax_backward_data" and given["output"].untyped_storage() in self.narrowed
        if (logs or step.name in _OF_THE_OUTPUT) and given["output"].dtype == torch.float32:
            return step.given(output=derived(step, ("output",), lambda step: _saved(step["output"], narrow)))
        return step


def summands(step: TracedStep, terms: Estimate) -> Estimate:
    """Widen the inexact terms of a gradient's sum, which a kernel may have computed from its 16-bit output."""
    narrow = step.precision.operands
    if narrow is None or terms.exact or not step.in_backward:
        return terms
    # A floor rather than an addition, so that a loop does not gain a rounding with each pass.
    rounding = finite(terms.value.abs().mul_(NARROW[narrow].roundoff)) * (terms.error > 0)
    return Estimate(terms.value, terms.error.maximum(SAVED_USES * rounding), terms.spread.maximum(rounding))


def _input_from_norm_output(narrow: torch.dtype, step: TracedStep) -> Estimate:
    """A layer norm's input, with the error of recovering it from the rounded output as (y − bias) / weight."""
    error = finite(storage_error(step["bias"].value, narrow) / step["weight"].value.abs())
    return step["input"].loosened(error / step["rstd"].value)


def _saved_elu_output(narrow: torch.dtype, step: TracedStep) -> Estimate:
    given, output = step.arguments, step["self_or_result"]
    if not given["is_result"]:
        elu = partial(torch.ops.aten.elu, alpha=given["alpha"], scale=given["scale"], input_scale=given["input_scale"])
        low, high = map(elu, output.ends)
        output = Estimate(elu(output.value)).loosened(finite(high - low) / 2)
    return _saved(output, narrow)


def _saved(output: Estimate, narrow: torch.dtype) -> Estimate:
    return output.loosened(finite(storage_error(output.value, narrow)))
