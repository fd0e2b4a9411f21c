"""The ways in which a reference is run: traced, as it is, and in float64."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from itertools import compress
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_map

from opsuite.devices.torch_allocations import LightDispatchMode
from opsuite.errors import ReferenceFailed, blaming_reference
from opsuite.numerics.bounded import Arithmetic
from opsuite.numerics.dtypes import Array
from opsuite.pytorch.tracing.blocks import Box
from opsuite.pytorch.tracing.choices import Decisions
from opsuite.pytorch.tracing.outputs import Gradient, Output
from opsuite.pytorch.tracing.precision import Precision
from opsuite.pytorch.tracing.shadows import WORKING_BYTES, require_free
from opsuite.pytorch.tracing.slicing import NeedsMemory, SlicedTrace
from opsuite.pytorch.tracing.step import Operator
from opsuite.pytorch.tracing.trace import Functions, without_library
from opsuite.spec.reordering import to_nudge


@dataclass(frozen=True)
class Reference:
    """A reference's call and inputs, which can be run traced, natively or in float64."""

    call: Callable[..., Sequence[Tensor]]
    tensors: Callable[[], Sequence[Tensor]]  # arguments for one call, which it may change
    arithmetic: Arithmetic
    largest: int | None = None  # elements of the largest tensor that it has. Without this, it is never sliced

    def traced(self, run: int = 0, noise: torch.Generator | None = None, lends_all: bool = False) -> "ReferenceRun":
        tensors = self.tensors()
        trace = SlicedTrace(Precision.of(tensors, self.arithmetic), Decisions(run), noise, self.largest, lends_all)
        try:
            return ReferenceRun(trace, self._run(tensors, *_plain_operators(), Functions(trace), trace))
        except NeedsMemory:
            return self.traced(run, noise, lends_all=True)

    def natively(self) -> "ReferenceRun":
        tensors = self.tensors()
        return ReferenceRun(SlicedTrace(Precision.of(tensors, self.arithmetic), Decisions(run=0)), self._run(tensors))

    def in_float64(self, factors: Callable[[tuple[int, ...]], Array]) -> list[Array]:
        """Run in float64, with each input multiplied by `factors` near 1, and return the results."""
        given = self.tensors()
        inputs = [widened(tensor.detach().clone()) for tensor in given]
        floats = [tensor for tensor in inputs if tensor.dtype == torch.float64]
        for tensor in list(compress(floats, to_nudge(floats))) or floats:
            tensor.mul_(torch.as_tensor(factors(tuple(tensor.shape)), device=tensor.device))
        for tensor, original in zip(inputs, given, strict=True):
            tensor.requires_grad_(original.requires_grad)
        return [result.double().cpu().numpy() for result in self._run(inputs, *_plain_operators(), Float64())]

    def _run(self, tensors: Sequence[Tensor], *contexts: AbstractContextManager[object]) -> list[Tensor]:
        # These undo what a reference may do to PyTorch's global state.
        restoring = torch.random.fork_rng(devices=[]), torch.set_grad_enabled(torch.is_grad_enabled())
        with blaming_reference("the reference"), ExitStack() as stack:
            for context in (*restoring, *contexts):
                stack.enter_context(context)
            results = self.call(*tensors)
        return [result.detach() for result in results]


class ReferenceRun:
    """The results of one run. The blocks of a large one are computed as they are asked for."""

    def __init__(self, trace: SlicedTrace, results: list[Tensor]) -> None:
        self.trace, self.shapes = trace, [result.shape for result in results]
        self.gradients = [Gradient.of(result, trace.backward) for result in results]
        with _computing():
            self._views = [trace.view(result) for result in results]
            self.candidates = [None if trace.choices.run else trace.rankings.candidates(each) for each in results]

    @property
    def runs_needed(self) -> int:
        """How many runs the uncertain decisions need, judging by the blocks computed so far."""
        return self.trace.choices.runs_needed(self.trace.steps, self.trace.elements, self.trace.rankings.followed)

    def output(self, position: int, box: Box | None = None) -> Output:
        view = self._views[position]
        with _computing():
            if box is None:
                require_free(view.node.device, self.shapes[position].numel() * WORKING_BYTES // 2)
            return self._output(position, self.trace.blocks.block(view, view.box if box is None else box))

    def middle(self, position: int) -> Box:
        with _computing():
            return self.trace.blocks.middle(self._views[position])

    def slices(self, position: int) -> Iterator[tuple[Box, Output]]:
        slices = self.trace.blocks.slices(self._views[position])
        while True:
            with _computing():
                if (found := next(slices, None)) is None:
                    return
                output = self._output(position, found[1])
            yield found[0], output

    def _output(self, position: int, block: Tensor) -> Output:
        return Output(block, self.trace.estimate(block), self.gradients[position])


def _plain_operators() -> tuple[AbstractContextManager[object], ...]:
    return sdpa_kernel(SDPBackend.MATH), without_library("cudnn")


@contextmanager
def _computing() -> Iterator[None]:
    """The context for deferred steps. Autocast is off, as it was inside the trace."""
    with blaming_reference("the reference"), torch._C._DisableAutocast():
        yield


# Rounding to float8 is part of what an op computes, so it stays.
_WIDER = dict.fromkeys((torch.bfloat16, torch.float16, torch.float32), torch.float64)
_WIDER[torch.complex64] = torch.complex128


def widened(given: Any) -> Any:
    """A tensor or a dtype in float64. Anything else is left as it is."""
    if isinstance(given, Tensor):
        return given.to(_WIDER[given.dtype]) if given.dtype in _WIDER else given
    if isinstance(given, list):
        return [widened(each) for each in given]
    return _WIDER.get(given, given) if isinstance(given, torch.dtype) else given


def _viewed(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    if tensor.dtype == widened(dtype):
        return tensor.view(tensor.dtype)
    if tensor.dtype == torch.float64:
        raise ReferenceFailed("a reference that reads the bits of a float cannot be used with `intermediates`")
    return widened(tensor.view(dtype))


class Float64(LightDispatchMode):
    def __torch_dispatch__(self, operator: Operator, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if operator is torch.ops.aten.view.dtype:
            return _viewed(*args)
        if operator.is_view and operator is not torch.ops.aten.lift_fresh.default:
            return operator(*args, **kwargs)
        # This also widens a tensor that the reference closes over, so writing to one changes only a copy.
        result = operator(*map(widened, args), **{name: widened(given) for name, given in kwargs.items()})
        return widened(result) if isinstance(result, Tensor) else tree_map(widened, result)
