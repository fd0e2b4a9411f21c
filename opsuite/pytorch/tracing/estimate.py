"""A tensor's true value, with a correct kernel's error bound. The derivation is in docs/design/bounds.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Self

import torch
from torch import Tensor

# A rounding error of at most e has a standard deviation of about 0.43 e, so this is seven standard deviations.
SPREADS = 3.0
# An error that is always at one end of its range, as when a value rounds either way, has 1 / 0.43 times the spread.
TWO_POINT = 2.3
UNKNOWN = 1e30  # the error of memory that was never written; finite, so that a product with zero clears it


@dataclass(frozen=True, slots=True)
class Estimate:
    """Three float64 tensors of one shape. Without an error there is no spread, and the value is exact.

    `error` is the bound. It adds up linearly. `spread` adds up in quadrature where errors are independent, and holds
    the bound down over long sums and loops.
    """

    value: Tensor
    error: Tensor = None
    spread: Tensor = None

    @classmethod
    def between(cls, low: Tensor, high: Tensor) -> Self:
        """A result that is one end of a range or the other."""
        half = finite((high - low).abs_().div_(2))
        return cls(torch.where(half > 0, (low + high) / 2, low), half, TWO_POINT * half)

    @classmethod
    def hull(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        """A result that is any one of these."""
        values = [estimate.value for estimate in estimates]
        gap = cls.between(reduce(torch.fmin, values), reduce(torch.fmax, values))
        _, errors, spreads = zip(*(estimate.parts for estimate in estimates), strict=True)
        return gap.loosened(reduce(torch.maximum, errors), reduce(torch.maximum, spreads))

    @property
    def exact(self) -> bool:
        return self.error is None

    @property
    def parts(self) -> tuple[Tensor, Tensor, Tensor]:
        if self.exact:
            zeros = self.value.new_zeros(()).expand_as(self.value)
            return self.value, zeros, zeros
        return self.value, self.error, self.spread

    @property
    def ends(self) -> tuple[Tensor, Tensor]:
        return (self.value, self.value) if self.exact else (self.value - self.error, self.value + self.error)

    def ends_as(self, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        low, high = self.ends
        return (low.ceil().to(dtype), high.floor().to(dtype)) if discrete(dtype) else (low.to(dtype), high.to(dtype))

    def moved(self, move: Callable[[Tensor], Tensor]) -> "Estimate":
        return Estimate(move(self.value)) if self.exact else Estimate(*map(move, self.parts))

    def loosened(self, error: Tensor, spread: Tensor = None) -> "Estimate":
        """Add an error that is independent of the earlier ones."""
        spread = error if spread is None else spread
        if self.exact:
            return Estimate(self.value, error.expand_as(self.value), spread.expand_as(self.value))
        return Estimate(self.value, self.error + error, quadrature(self.spread, spread))

    def times(self, other: "Estimate") -> "Estimate":
        gains = [] if self.exact else [(self, other.value.abs() if other.exact else other.value.abs() + other.error)]
        return _linear_in(self.value * other.value, gains if other.exact else [*gains, (other, self.value.abs())])

    def over(self, other: "Estimate") -> "Estimate":
        value, divisor = self.value / other.value, other.value.abs()
        if not other.exact:
            divisor = torch.maximum(divisor - other.error, divisor / 4)
        gains = [] if self.exact else [(self, 1 / divisor)]
        return _linear_in(value, gains if other.exact else [*gains, (other, value.abs() / divisor)])

    def rounded(self, roundoff: float) -> "Estimate":
        return self.loosened(self.value.abs().mul_(roundoff))

    def sampled(self, generator: torch.Generator) -> "Estimate":
        """An exact estimate, whose value is moved by one standard deviation in a random direction."""
        size, device = self.value.numel(), self.value.device
        chosen = torch.randint(256, (-(-size // 8),), generator=generator, device="cpu").to(device)
        signs = _signs(device).index_select(0, chosen).view(-1)[:size].view(self.value.shape)
        zeros = torch.zeros_like(self.value)
        return Estimate(torch.addcmul(self.value, signs, finite(self.spread), value=1 / TWO_POINT), zeros, zeros)

    def tightened(self) -> "Estimate":
        if self.exact:
            return self
        spread = finite(self.spread)
        return Estimate(self.value, torch.minimum(finite(self.error), SPREADS * spread), spread)


def _linear_in(value: Tensor, gains: list[tuple[Estimate, Tensor]]) -> Estimate:
    """Propagate errors through each operand's gain. Spreads add in full, since both may be one number, as in x × x."""
    if not gains:
        return Estimate(value)
    error = reduce(torch.add, (finite(operand.error * gain) for operand, gain in gains))
    return Estimate(value, error, reduce(torch.add, (finite(operand.spread * gain) for operand, gain in gains)))


@cache
def _signs(device: torch.device) -> Tensor:
    """For each byte, its bits as ±1. Drawing a number for each sign would take longer than the step itself."""
    return torch.tensor(
        [[(byte >> bit & 1) * 2 - 1 for bit in range(8)] for byte in range(256)], device=device
    ).double()


def quadrature(a: Tensor, b: Tensor) -> Tensor:
    return torch.addcmul(a * a, b, b).sqrt_()  # several times faster than torch.hypot


def finite(error: Tensor) -> Tensor:
    """Replace non-finite errors with 0. An infinite value is exact, and so is a finite result of one."""
    return torch.nan_to_num(error, nan=0.0, posinf=0.0)


def discrete(dtype: torch.dtype) -> bool:
    return not (dtype.is_floating_point or dtype.is_complex)


def quantised(dtype: torch.dtype) -> bool:
    """Whether rounding to this dtype is part of what the op computes, rather than an error."""
    return discrete(dtype) or dtype.itemsize == 1
