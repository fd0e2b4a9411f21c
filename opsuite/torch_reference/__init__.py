"""Error bounds from a reference that is a plain PyTorch function. The method is in docs/design/bounds.md.

Importing this package imports PyTorch.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from itertools import compress, islice

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from opsuite.bounded import Arithmetic
from opsuite.dtypes import Array
from opsuite.errors import blaming_reference
from opsuite.op import Expected
from opsuite.reordering import sensitivities, to_nudge
from opsuite.torch_reference.choices import Choices
from opsuite.torch_reference.float64 import Float64, widened
from opsuite.torch_reference.outputs import Output
from opsuite.torch_reference.precision import Precision
from opsuite.torch_reference.trace import Functions, Trace, without_library

__all__ = ["expected_outputs"]

Call = Callable[..., Sequence[Tensor]]

REPLAYS = 16
DEVIATIONS = 20  # Student's t with that many degrees of freedom exceeds this once in 10¹² elements


def expected_outputs(call: Call, tensors: Sequence[Tensor], arithmetic: Arithmetic) -> list[Expected]:
    """What a sound kernel may return for each tensor that `call(*tensors)` returns. `tensors` are left as they are.

    Raises ReferenceFailed if the reference raises, or uses an operator for which no bound is known.
    """
    reference = Reference(call, tensors, Precision.of(tensors, arithmetic))
    first = reference.trace(Choices(run=0))
    outputs, choices = reference.outputs(first), first.choices
    run, runs = 1, _runs_needed(first)
    all_tried = runs == 1 or choices.all_tried_in(runs)
    if runs == 1 and first.smooth and any(output.is_wide for output in outputs):
        _cap_by_replays(reference, outputs)
    for output in outputs:
        output.allow_for_backward(reference.precision)
    if arithmetic.intermediates:
        for output, sensitivity in zip(outputs, sensitivities(reference.in_float64), strict=True):
            output.allow_for_reordering(sensitivity, arithmetic.intermediates)
    while run < runs:
        trace = reference.trace(Choices(run))
        for output, other in zip(outputs, reference.outputs(trace), strict=False):
            output.also(other)
        run, runs = run + 1, max(runs, _runs_needed(trace))
        all_tried = all_tried and trace.choices.all_tried_in(runs)
    for output, native in zip(outputs, reference.natively(), strict=False):
        output.also_natively(native, first.precision)
    return [output.expected(arithmetic, choices, all_tried) for output in outputs]


def _runs_needed(trace: Trace) -> int:
    return trace.choices.runs_needed(trace.steps, trace.elements, trace.rankings.followed)


def _cap_by_replays(reference: "Reference", outputs: list[Output]) -> None:
    """A carried bound cannot see errors cancel, so it may double with each pass of a loop that converges."""
    replays = reference.replays()
    first = next(replays)
    if any(output.looseness(replay) > 4 * DEVIATIONS for output, replay in zip(outputs, first, strict=True)):
        for output, *samples in zip(outputs, first, *islice(replays, REPLAYS - 1), strict=True):
            output.cap(DEVIATIONS * output.deviation(samples))


@dataclass(frozen=True)
class Reference:
    call: Call
    tensors: Sequence[Tensor]
    precision: Precision

    def trace(self, choices: Choices, noise: torch.Generator | None = None) -> Trace:
        return Trace(self.precision, choices, noise)

    def outputs(self, trace: Trace) -> list[Output]:
        results = self._run(sdpa_kernel(SDPBackend.MATH), without_library("cudnn"), Functions(trace), trace)
        outputs = [Output(result, trace.estimate(result), trace.backward) for result in results]
        for output, result in zip(outputs, results, strict=True):
            if trace.choices.run == 0 and (candidates := trace.rankings.candidates(result)):
                output.also_indices(*(each.cpu().numpy() for each in candidates))
        return outputs

    def natively(self) -> list[Output]:
        return [Output(result, None) for result in self._run()]

    def in_float64(self, factors: Callable[[tuple[int, ...]], Array]) -> list[Array]:
        """The results when each input is multiplied by factors near 1."""
        inputs = [widened(tensor.detach().clone()) for tensor in self.tensors]
        floats = [tensor for tensor in inputs if tensor.dtype == torch.float64]
        for tensor in list(compress(floats, to_nudge(floats))) or floats:
            tensor.mul_(torch.as_tensor(factors(tuple(tensor.shape)), device=tensor.device))
        for tensor, given in zip(inputs, self.tensors, strict=True):
            tensor.requires_grad_(given.requires_grad)
        results = replace(self, tensors=inputs)._run(sdpa_kernel(SDPBackend.MATH), without_library("cudnn"), Float64())
        return [result.double().cpu().numpy() for result in results]

    def replays(self) -> Iterator[list[Output]]:
        noise = torch.Generator().manual_seed(0)
        while True:
            yield self.outputs(self.trace(Choices(run=0), noise))

    def _run(self, *contexts: AbstractContextManager[object]) -> list[Tensor]:
        copies = _copies(self.tensors)
        # These undo what a reference may do to PyTorch's global state.
        restoring = torch.random.fork_rng(devices=[]), torch.set_grad_enabled(torch.is_grad_enabled())
        with blaming_reference("the reference"), ExitStack() as stack:
            for context in (*restoring, *contexts):
                stack.enter_context(context)
            results = self.call(*copies)
        return [result.detach() for result in results]


def _copies(tensors: Sequence[Tensor]) -> list[Tensor]:
    """With the same strides, and sharing memory where the originals do."""
    storages = {storage: storage.clone() for storage in {tensor.untyped_storage() for tensor in tensors}}
    copies = []
    for tensor in tensors:
        copy = torch.empty(0, dtype=tensor.dtype, device=tensor.device)
        copy.set_(storages[tensor.untyped_storage()], tensor.storage_offset(), tensor.shape, tensor.stride())
        copies.append(copy.requires_grad_(tensor.requires_grad))
    return copies
