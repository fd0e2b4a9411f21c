"""Turning the estimates from a reference's runs into the values and bounds that the judge expects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from opsuite.judging.compare import repeats
from opsuite.numerics.bounded import Arithmetic, Bounded
from opsuite.numerics.dtypes import Array, DType
from opsuite.pytorch.tracing.backward import SAVED_USES, BackwardState
from opsuite.pytorch.tracing.choices import Decisions
from opsuite.pytorch.tracing.estimate import UNKNOWN, Estimate, discrete, finite, quantised
from opsuite.pytorch.tracing.precision import NARROW, Precision, accumulator_roundoff
from opsuite.spec.op import Expected
from opsuite.spec.reordering import gate_error, reordering_error

WIDE, WIDE_IN_16_BITS = 1024, 16  # roundoffs
SHOWN, SHOWN_IN_16_BITS = 0.01, 0.1  # an error of this share in every element must fail, or a pass means nothing
FEWEST_HIDDEN, FEWEST_SHOWING = 16, 4  # of fewer values, most or all may be small by chance


@dataclass(frozen=True)
class Gradient:
    """What the trace learnt about an output that is a gradient."""

    gate_steps: int  # for the gradient of a recurrence's gates, how long that recurrence may be
    decay: float

    @classmethod
    def of(cls, result: Tensor, backward: BackwardState) -> "Gradient | None":
        storage = result.untyped_storage()
        steps = min(backward.additions, max(result.shape, default=0)) if storage in backward.of_exponents else 0
        return cls(steps, backward.decay) if storage in backward.gradients else None


class Output:
    """A block of one output of the first run, on its device, and the other answers that later runs gave for it."""

    def __init__(self, result: Tensor, estimate: Estimate | None, gradient: Gradient | None = None) -> None:
        self.dtype, self.gradient = result.dtype, gradient
        self.value: Tensor = result.double() if estimate is None else estimate.value
        self.error: Tensor = None if estimate is None else estimate.error
        self.rounding: Tensor | float = 0.0  # the final rounding, which the judge adds itself
        if self.error is not None and self.dtype in NARROW:
            self.rounding = finite(self.value.abs()).mul_(NARROW[self.dtype].roundoff)
            self.error = (self.error - self.rounding).clamp_(min=0)
        self._alternatives: Array = np.empty((0, 3))
        self._listed: Array = np.empty((0, 3))  # alternatives among which none repeats
        self._undecided: Array = np.False_  # where there may be further right answers
        self._varies: Array = np.False_  # where the runs disagree

    @property
    def rounds(self) -> bool:
        """Whether the error comes from rounding. Otherwise it is a range of equally right answers."""
        return self.error is not None and not quantised(self.dtype)

    @property
    def may_be_ranked(self) -> bool:
        """Whether an answer may be wrong although each of its elements is right, as when an index is given twice."""
        return discrete(self.dtype) and bool(len(self._alternatives) + len(self._listed))

    def allow_for_backward(self, precision: Precision) -> None:
        """Widen a gradient's bound for formulas that backward kernels use and autograd's steps do not."""
        if not self.rounds or self.gradient is None:
            return
        if precision.operands is not None:
            size = finite(self.value.abs()) * (self.error + self.rounding > 0)
            self.error = self.error.maximum(SAVED_USES * NARROW[precision.operands].roundoff * size)
        if steps := self.gradient.gate_steps:
            roundoff = accumulator_roundoff(self.dtype)
            self.error = self.error + gate_error(_on_host(self.value), steps, self.gradient.decay, roundoff)

    def allow_for_reordering(self, sensitivity: Array, intermediates: DType) -> None:
        if not self.rounds or sensitivity.shape != self.value.shape:
            return
        steps = self.gradient.gate_steps if self.gradient else 0
        allowed = self.value.new_tensor(reordering_error(_on_host(self.value), sensitivity, intermediates, steps))
        copied = (self.error + self.rounding == 0) & (self.value != 0)  # such as the untouched part of a cache
        self.error = torch.hypot(self.error, allowed).masked_fill_(copied, 0.0)

    def also(self, other: "Output") -> None:
        self._distinct_axes &= other._distinct_axes
        differs = ~self._covers(other)
        self._varies = self._varies | _on_host(differs)
        self._add(other, differs)

    def also_indices(self, positions: Array, indices: Array, too_many: Array, rows: Array) -> None:
        """Accept each index that may stand at a position, unless there are too many. See `Ranking.candidates`."""
        self._listed = np.column_stack([positions, indices, np.zeros(len(positions))])
        self._undecided, rows = too_many.reshape(self.value.shape), rows.reshape(self.value.shape)
        self._distinct_axes &= {axis for axis in range(rows.ndim) if not np.diff(rows, axis=axis).any()}

    def also_natively(self, native: "Output") -> None:
        """Accept PyTorch's own answer, even where one of its kernels rounds more often than its formula does."""
        self._add(native, ~self._covers(native) & native.value.isfinite())

    @property
    def is_wide(self) -> bool:
        """Whether most of the bound is wide enough to hide a fault that a tighter one would show."""
        if not self.rounds:
            return False
        roundoffs = WIDE_IN_16_BITS if self.dtype in NARROW else WIDE
        wide = self.error > self.value.abs().mul_(roundoffs * torch.finfo(self.dtype).eps / 2)
        return bool(wide.count_nonzero() > self.error.count_nonzero() / 2)

    def looseness(self, replay: "Output") -> float:
        """How many times wider the bound typically is than one noisy replay's deviation."""
        deviation = (replay.value - self.value).abs_()
        moved = deviation > 0
        return float((self.error / deviation)[moved].median()) if self.error is not None and moved.any() else 0.0

    def cap(self, error: Tensor) -> None:
        if self.error is not None:
            self.error = self.error.where(self.error == UNKNOWN, self.error.fmin(error))

    def expected(self, arithmetic: Arithmetic, choices: Decisions, all_tried: bool) -> Expected:
        """Convert to an `Expected` on the host. `all_tried` says whether the runs tried every uncertain outcome."""
        value, error = _on_host(self.value), None if self.error is None else _on_host(self.error)
        expected = Expected(Bounded(value, arithmetic, error if self.rounds else None))
        if error is not None:
            unwritten = error == UNKNOWN
            free = unwritten if unwritten.any() else None
            expected = replace(expected, free=free, leeway=None if self.rounds else error)
        undecided = np.broadcast_to(self._undecided, value.shape)
        if not all_tried:
            # A mask over the scores may also differ at one that no run happened to pick.
            along = tuple(axis for axis, size in enumerate(value.shape) if size in choices.row_lengths)
            undecided = undecided | np.broadcast_to(self._varies, value.shape).any(axis=along, keepdims=True)
        expected = replace(expected, undecided=undecided if undecided.any() else None)
        if not len(self._alternatives) + len(self._listed):
            return expected
        axes = (axis for axis in self._distinct_axes if 1 < value.shape[axis] <= choices.widest_pick)
        alternatives = np.unique(self._alternatives, axis=0) if discrete(self.dtype) else self._alternatives
        alternatives = np.concatenate([alternatives, self._listed])
        return replace(expected, alternatives=alternatives, distinct_axis=max(axes, default=None))

    def _covers(self, other: "Output") -> Tensor:
        # Another order of the same float64 sums is no other answer.
        within = (other.value - self.value).abs_() + other._reach <= (self._reach + self.rounding) * (1 + 1e-3)
        same = (other.value == self.value) | (other.value.isnan() & self.value.isnan())
        return torch.where(other.value.isfinite(), within, same)

    def _add(self, other: "Output", wanted: Tensor) -> None:
        places = wanted.flatten().nonzero()[:, 0]
        values = other.value.flatten()[places]
        errors = torch.zeros_like(values) if other.error is None else other.error.flatten()[places]
        rows = _on_host(torch.stack([places.double(), values, errors], 1))
        self._alternatives = np.concatenate([self._alternatives, rows])

    @property
    def _reach(self) -> Tensor | float:
        return 0.0 if self.error is None else self.error

    @cached_property
    def _distinct_axes(self) -> set[int]:
        """The axes along which no integer repeats, in this run or in any that was added to it."""
        axes = range(self.value.ndim if discrete(self.dtype) and self.error is None else 0)
        return {axis for axis in axes if not repeats(_on_host(self.value), axis).any()}


class Width:
    """Checks, block by block, whether an output's bound is so wide that it would pass a wrong answer.

    Such a bound proves nothing, unless the answer is nothing but rounding error. PyTorch's own answer tells which.
    """

    def __init__(self, dtype: torch.dtype, precision: Precision, is_gradient: bool) -> None:
        self._share = SHOWN_IN_16_BITS if precision.is_coarse or dtype in NARROW else SHOWN
        self._is_gradient, self._shows = is_gradient, False
        self._elements = self._hidden = self._meaningful = self._nonzero = 0

    def add(self, output: Output, natively: Callable[[], Output | None]) -> None:
        self._elements += output.value.numel()
        if not output.rounds:
            self._shows = self._shows or bool(output.value.any())
            return
        size = output.value.abs()
        hidden = output.error > size
        self._shows = self._shows or bool((output.error + 2 * output.rounding < self._share * size).any())
        count = int(hidden.count_nonzero())
        if self._shows and count <= size.numel() / 2:
            self._hidden += count  # at most; running the reference again to know better would cost much
        elif native := natively():
            gap = (native.value - output.value).abs_().masked_fill_(output.error == UNKNOWN, torch.inf)
            self._hidden += int((hidden & (gap < size / 10)).count_nonzero())
            self._meaningful += int((gap < size / 2).count_nonzero())
            self._nonzero += int(size.count_nonzero())

    @property
    def doubt(self) -> str | None:
        if self._hidden >= FEWEST_HIDDEN and self._hidden > self._elements / 2:
            flaw = "is wider than most of its values"
        elif self._meaningful >= max(FEWEST_SHOWING, self._nonzero / 2) and not self._shows:
            flaw = f"would hide an error of {self._share:.0%} in every value"
        else:
            return None
        remedies = "use float32 or inputs that cancel less, " + ("pass backward=False, " if self._is_gradient else "")
        return (
            f"the error bound derived from the reference {flaw}, so a pass would mean nothing; "
            f"{remedies}or give a tolerance"
        )


def _on_host(tensor: Tensor) -> Array:
    return tensor.cpu().contiguous().numpy()
