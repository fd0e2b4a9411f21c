"""Error bounds from a reference that is a plain PyTorch function. The method is in docs/references.md.

Importing this package imports PyTorch.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from opsuite.bounded import Arithmetic
from opsuite.errors import ReferenceFailed
from opsuite.op import Expected
from opsuite.torch_reference.choices import Choices
from opsuite.torch_reference.outputs import Output
from opsuite.torch_reference.precision import Precision
from opsuite.torch_reference.trace import Exits, Trace

__all__ = ["expected_outputs"]

Call = Callable[..., Sequence[Tensor]]


def expected_outputs(call: Call, tensors: Sequence[Tensor], arithmetic: Arithmetic) -> list[Expected]:
    """What a sound kernel may return for each tensor that `call(*tensors)` returns. `tensors` are left as they are.

    Raises ReferenceFailed if the reference raises, or uses an operator for which no bound is known.
    """
    precision = Precision.of(tensors, arithmetic)
    first = Choices(run=0)
    outputs = _traced(call, tensors, precision, first)
    run, runs, widest_pick = 1, first.runs_needed, first.widest_pick
    while run < runs:
        choices = Choices(run)
        for output, other in zip(outputs, _traced(call, tensors, precision, choices), strict=False):
            output.also(other)
        run, runs = run + 1, max(runs, choices.runs_needed)
    return [output.expected(arithmetic, widest_pick) for output in outputs]


def _traced(call: Call, tensors: Sequence[Tensor], precision: Precision, choices: Choices) -> list[Output]:
    trace = Trace(precision, choices)
    copies = _copies(tensors)
    try:
        with (
            # These two undo what a reference may do to PyTorch's global state.
            torch.random.fork_rng(devices=[]),
            torch.set_grad_enabled(torch.is_grad_enabled()),
            sdpa_kernel(SDPBackend.MATH),
            Exits(trace),
            trace,
        ):
            results = call(*copies)
    except ReferenceFailed:
        raise
    except Exception as error:
        raise ReferenceFailed(f"the reference raised {type(error).__name__}: {error}") from error
    with torch.no_grad():
        return [Output(result.detach(), trace.estimate(result.detach())) for result in results]


def _copies(tensors: Sequence[Tensor]) -> list[Tensor]:
    """With the same strides, and sharing memory where the originals do."""
    storages = {storage: storage.clone() for storage in {tensor.untyped_storage() for tensor in tensors}}
    copies = []
    for tensor in tensors:
        copy = torch.empty(0, dtype=tensor.dtype, device=tensor.device)
        copy.set_(storages[tensor.untyped_storage()], tensor.storage_offset(), tensor.shape, tensor.stride())
        copies.append(copy.requires_grad_(tensor.requires_grad))
    return copies
