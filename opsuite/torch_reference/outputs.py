"""From the estimates of a reference's runs to what the judge expects."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from opsuite.bounded import Arithmetic, Bounded
from opsuite.dtypes import Array, DType
from opsuite.judging.compare import repeats
from opsuite.op import Expected
from opsuite.reordering import gate_error, reordering_error
from opsuite.torch_reference.backward import SAVED_USES, Backward
from opsuite.torch_reference.choices import Choices
from opsuite.torch_reference.estimate import UNKNOWN, Estimate, discrete, finite, quantised
from opsuite.torch_reference.precision import NARROW, Precision, accumulator_roundoff

WIDE, WIDE_IN_16_BITS = 1024, 16  # roundoffs
SHOWN, SHOWN_IN_16_BITS = 0.01, 0.1  # an error of this share in every element must fail, or a pass means nothing
FEWEST_HIDDEN, FEWEST_SHOWING = 16, 4  # of fewer values, most or all may be small by chance


class Output:
    """One output of the first run, and the other answers that later runs gave for its elements."""

    def __init__(self, result: Tensor, estimate: Estimate | None, backward: Backward | None = None) -> None:
        self.dtype = result.dtype
        value, error = (result.double(), None) if estimate is None else (estimate.value, estimate.error)
        self._rounding: Array = 0.0  # to the output's own dtype, which the judge allows for
        if error is not None and self.dtype in NARROW:
            rounding = finite(value.abs()) * NARROW[self.dtype].roundoff
            error, self._rounding = (error - rounding).clamp_(min=0), rounding.cpu().numpy()
        self.value: Array = value.cpu().contiguous().numpy()
        self.error: Array | None = None if error is None else error.cpu().contiguous().numpy()
        self._alternatives: Array = np.empty((0, 3))
        self._listed: Array = np.empty((0, 3))  # alternatives among which none repeats
        self._undecided: Array = np.zeros(self.value.shape, bool)  # where more may be right than is known
        self._varies: Array = np.zeros(self.value.shape, bool)  # between the runs
        self._too_wide: str | None = None
        storage = result.untyped_storage()
        self._is_gradient = backward is not None and storage in backward.gradients
        self._gate_steps = 0  # for the gradient of a recurrence's gates, how long that recurrence may be
        self._decay = backward.decay if backward else 1.0
        if backward is not None and storage in backward.of_exponents:
            self._gate_steps = min(backward.additions, max(result.shape, default=0))

    def allow_for_backward(self, precision: Precision) -> None:
        """A backward kernel has formulas of its own, which autograd's steps do not show."""
        if self.error is None or quantised(self.dtype) or not self._is_gradient:
            return
        if precision.operands is not None:
            size = np.nan_to_num(np.abs(self.value), posinf=0.0) * (self.error + self._rounding > 0)
            self.error = np.maximum(self.error, SAVED_USES * NARROW[precision.operands].roundoff * size)
        if self._gate_steps:
            roundoff = accumulator_roundoff(self.dtype)
            self.error = self.error + gate_error(self.value, self._gate_steps, self._decay, roundoff)

    def allow_for_reordering(self, sensitivity: Array, intermediates: DType) -> None:
        if self.error is None or quantised(self.dtype) or sensitivity.shape != self.value.shape:
            return
        error = np.hypot(self.error, reordering_error(self.value, sensitivity, intermediates, self._gate_steps))
        copied = (self.error + self._rounding == 0) & (self.value != 0)  # such as the untouched part of a cache
        self.error = np.where(copied, 0.0, error)

    def also(self, other: "Output") -> None:
        if other.value.shape != self.value.shape:
            return  # a kernel is held to the first run's shape
        self._distinct_axes &= other._distinct_axes
        differs = ~self._covers(other)
        self._varies |= differs
        self._add(other, differs)

    def also_indices(self, positions: Array, indices: Array, too_many: Array, rows: Array) -> None:
        """Every index that may stand at each position, except where there are too many. See `Ranking.candidates`."""
        self._listed = np.column_stack([positions, indices, np.zeros(len(positions))])
        self._undecided, rows = too_many.reshape(self.value.shape), rows.reshape(self.value.shape)
        self._distinct_axes &= {axis for axis in range(rows.ndim) if not np.diff(rows, axis=axis).any()}

    def also_natively(self, native: "Output", precision: Precision) -> None:
        """PyTorch's own answer is right, even where one of its kernels rounds more often than its formula does."""
        if native.value.shape != self.value.shape:
            return
        with np.errstate(invalid="ignore"):
            self._doubt_if_wide(native, precision)
        self._add(native, ~self._covers(native) & np.isfinite(native.value))

    @property
    def is_wide(self) -> bool:
        """Whether most of the bound is wide enough to hide a fault that a tighter one would show."""
        if self.error is None or quantised(self.dtype) or not self.value.size:
            return False
        roundoffs = WIDE_IN_16_BITS if self.dtype in NARROW else WIDE
        wide = self.error > roundoffs * torch.finfo(self.dtype).eps / 2 * np.abs(self.value)
        return bool(np.count_nonzero(wide) > np.count_nonzero(self.error) / 2)

    def deviation(self, replays: Sequence["Output"]) -> Array:
        with np.errstate(all="ignore"):
            return np.sqrt(np.mean([(replay.value - self.value) ** 2 for replay in replays], axis=0))

    def looseness(self, replay: "Output") -> float:
        """How many times wider the bound typically is than one noisy replay's deviation."""
        deviation = self.deviation([replay])
        moved = deviation > 0
        return float(np.median(self.error[moved] / deviation[moved])) if self.error is not None and moved.any() else 0.0

    def cap(self, error: Array) -> None:
        if self.error is not None:
            self.error = np.where(self.error == UNKNOWN, UNKNOWN, np.fmin(self.error, error))

    def _covers(self, other: "Output") -> Array:
        with np.errstate(invalid="ignore"):
            # Another order of the same float64 sums is no other answer.
            within = np.abs(other.value - self.value) + other._reach <= (self._reach + self._rounding) * (1 + 1e-3)
        same = (other.value == self.value) | (np.isnan(other.value) & np.isnan(self.value))
        return np.where(np.isfinite(other.value), within, same)

    def _add(self, other: "Output", wanted: Array) -> None:
        places = np.flatnonzero(wanted)
        rows = [places, other.value.flat[places], np.broadcast_to(other._reach, other.value.shape).flat[places]]
        self._alternatives = np.concatenate([self._alternatives, np.column_stack(rows)])

    def _doubt_if_wide(self, native: "Output", precision: Precision) -> None:
        """A bound that would pass a wrong answer proves nothing, unless the answer is nothing but rounding error."""
        if self.error is None or quantised(self.dtype):
            return
        share = SHOWN_IN_16_BITS if precision.is_coarse or self.dtype in NARROW else SHOWN
        size, gap = np.abs(self.value), np.where(self.error == UNKNOWN, np.inf, np.abs(native.value - self.value))
        hidden = np.count_nonzero((gap < size / 10) & (self.error > size))
        if hidden >= FEWEST_HIDDEN and hidden > size.size / 2:
            self._too_wide = "is wider than most of its values"
        elif np.count_nonzero(gap < size / 2) >= max(FEWEST_SHOWING, np.count_nonzero(size) / 2) and not np.any(
            self.error + 2 * self._rounding < share * size
        ):
            self._too_wide = f"would hide an error of {share:.0%} in every value"

    def expected(self, arithmetic: Arithmetic, choices: Choices, all_tried: bool) -> Expected:
        """`choices` are those of the first run. Unless `all_tried`, the runs left out some ways of a decision."""
        rounds = self.error is not None and not quantised(self.dtype)
        expected = Expected(Bounded(self.value, arithmetic, self.error if rounds else None))
        if self.error is not None:
            unwritten = self.error == UNKNOWN
            free = unwritten if unwritten.any() else None
            expected = replace(expected, free=free, leeway=None if rounds else self.error)
        undecided = self._undecided
        if not all_tried:
            # A mask over the scores may also differ at one that no run happened to pick.
            along = tuple(axis for axis, size in enumerate(self.value.shape) if size in choices.row_lengths)
            undecided = undecided | self._varies.any(axis=along, keepdims=True)
        expected = replace(expected, undecided=undecided if undecided.any() else None, doubt=self._doubt)
        if not len(self._alternatives) + len(self._listed):
            return expected
        axes = (axis for axis in self._distinct_axes if 1 < self.value.shape[axis] <= choices.widest_pick)
        alternatives = np.unique(self._alternatives, axis=0) if discrete(self.dtype) else self._alternatives
        alternatives = np.concatenate([alternatives, self._listed])
        return replace(expected, alternatives=alternatives, distinct_axis=max(axes, default=None))

    @property
    def _doubt(self) -> str | None:
        remedies = "use float32 or inputs that cancel less, " + ("pass backward=False, " if self._is_gradient else "")
        return self._too_wide and (
            f"the error bound derived from the reference {self._too_wide}, so a pass would mean nothing; "
            f"{remedies}or give a tolerance"
        )

    @property
    def _reach(self) -> Array:
        return 0.0 if self.error is None else self.error

    @cached_property
    def _distinct_axes(self) -> set[int]:
        """Those along which no integer repeats, in this run or in any that was added to it."""
        axes = range(self.value.ndim if discrete(self.dtype) and self.error is None else 0)
        return {axis for axis in axes if not repeats(self.value, axis).any()}
