"""Float64 arithmetic that also tracks a correct kernel's error bound. The derivation is in docs/design/bounds.md.

A reference is the textbook formula on `Bounded` arrays, so its error bound follows from the formula.
Only NumPy functions are called; they dispatch to CuPy when the arrays live on a GPU.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opsuite.numerics.accumulation import MULTIPLIERS, STEP, absorption_error, operand_error, product_error, sum_error
from opsuite.numerics.dtypes import Array, DType

FUNCTION = 8  # roundoffs for division and library functions, which GPUs approximate
TRANSFORM_GAIN = 32  # how much FFT and Winograd transforms amplify the rounding of their operands
SMALLEST_SQUARABLE = 1e-100  # the square of a much smaller error would underflow float64, and be lost

Linear = Callable[[Array], Array]
Bilinear = Callable[[Array, Array], Array]
Axes = int | tuple[int, ...]


@dataclass(frozen=True)
class Approximation:
    """An approximate instruction, with the error that NVIDIA's PTX manual gives for it."""

    function: str
    relative: float = 0.0
    absolute: float = 0.0
    argument_roundoff: float = 0.0  # for an instruction whose argument is narrower than the kernel's dtype


# The approximations that a plan may declare. Fast float32 exp, log, reciprocal and root are covered by FUNCTION.
APPROXIMATIONS = {
    "tanh": Approximation("tanh", relative=2.0**-11),
    "tanh.f16": Approximation("tanh", absolute=2.0**-10.987, argument_roundoff=2.0**-11),
    "tanh.bf16": Approximation("tanh", absolute=2.0**-8, argument_roundoff=2.0**-8),
}


@dataclass(frozen=True)
class Arithmetic:
    """The precision and the algorithms that a kernel may use, which decide its error bound."""

    dtype: DType
    transform: bool = False  # the kernel convolves by FFT or Winograd
    approximate: tuple[str, ...] = ()  # functions that it takes from the hardware's approximation
    own_tolerance: bool = False  # the kernel has a custom tolerance, so the reference need not derive a bound
    intermediates: DType | None = None  # the dtype of the intermediates of a kernel that reorders the algebra
    spiky: bool = False  # a few terms of a sum may dwarf the rest

    def approximations(self, function: str) -> list[Approximation]:
        return [each for name, each in APPROXIMATIONS.items() if name in self.approximate and each.function == function]


@dataclass(frozen=True)
class Bounded:
    """A float64 array, with a bound on how far a correct kernel may be from each element."""

    value: Array
    arithmetic: Arithmetic
    error: Array | None = None  # None while no rounding has touched the value

    __array_ufunc__ = None  # makes NumPy leave `array * bounded` to `__rmul__`

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.value.shape)

    @property
    def bound(self) -> Array:
        return np.zeros_like(self.value) if self.error is None else self.error

    def exact(self, value: Array) -> "Bounded":
        """Wrap another array as an exact value with the same `arithmetic`."""
        return Bounded(value, self.arithmetic)

    def loosened(self, error: Array) -> "Bounded":
        return Bounded(self.value, self.arithmetic, self.bound + error)

    def stored(self) -> "Bounded":
        """Allow for an intermediate that sound kernels keep in the case's dtype."""
        dtype = self.arithmetic.dtype
        return self.loosened(dtype.roundoff * np.abs(self.value) + dtype.underflow)

    def cancelling(self, magnitude: Array) -> "Bounded":
        """Allow for sound kernels that reach this value as a difference of terms of that magnitude."""
        return self.loosened(2 * STEP * self._roundoff * _finite(np.abs(magnitude)))

    def moved(self, move: Linear) -> "Bounded":
        """Apply a reshape, transpose, index or mask to both the value and its error. It must do no arithmetic."""
        return Bounded(move(self.value), self.arithmetic, None if self.error is None else move(self.error))

    def __getitem__(self, index: Any) -> "Bounded":
        return self.moved(lambda array: array[index])

    def replaced(self, index: Any, part: "Bounded") -> "Bounded":
        """A copy with `part` at that index."""
        value, error = self.value.copy(), self.bound.copy()
        value[index], error[index] = part.value, part.bound
        return Bounded(value, self.arithmetic, error)

    def __neg__(self) -> "Bounded":
        return Bounded(-self.value, self.arithmetic, self.error)

    def __add__(self, other: "Bounded | Array") -> "Bounded":
        other = self._lift(other)
        return self._rounded(self.value + other.value, STEP, self.error, other.error)

    def __sub__(self, other: "Bounded | Array") -> "Bounded":
        return self + -self._lift(other)

    def __rsub__(self, other: Array) -> "Bounded":
        return -self + self._lift(other)

    def __mul__(self, other: "Bounded | Array") -> "Bounded":
        other = self._lift(other)
        mine = None if self.error is None else self.error * abs(other.value)
        theirs = None if other.error is None else other.error * (np.abs(self.value) + self.bound)
        return self._rounded(self.value * other.value, STEP, mine, theirs)

    def __truediv__(self, other: "Bounded | Array") -> "Bounded":
        other = self._lift(other)
        quotient = self.value / other.value
        theirs = None if other.error is None else _finite(other.error * np.abs(quotient / other.value))
        return self._rounded(quotient, FUNCTION, None if self.error is None else self.error / abs(other.value), theirs)

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, power: float) -> "Bounded":
        value = self.value**power
        # Kernels compute exp(power × log x), whose exponent's rounding becomes a relative error.
        exponent = FUNCTION * self._roundoff * _finite(np.abs(value * np.log(np.abs(value))))
        return self.through(value, slope=power * value / self.value).loosened(exponent)

    def through(self, value: Array, slope: Array) -> "Bounded":
        """Apply an elementwise library function, given its value and derivative at these points."""
        return self._rounded(value, FUNCTION, None if self.error is None else _finite(self.error * np.abs(slope)))

    def exp(self) -> "Bounded":
        value = np.exp(self.value)
        # Hardware raises 2 to x × log₂e, and that product is rounded.
        exponent_error = self.bound + STEP * self._roundoff * np.abs(self.value)
        return self._rounded(value, FUNCTION, _finite(value * np.expm1(exponent_error)))

    def log(self) -> "Bounded":
        # Near 1, a fast logarithm's error is absolute.
        return self.through(np.log(self.value), slope=1 / self.value).loosened(FUNCTION * self._roundoff)

    def tanh(self) -> "Bounded":
        value = np.tanh(self.value)
        slope = 1 - value * value
        # Sound kernels compute 1 − 2 / (exp(2x) + 1), which cancels near 0.
        result = self.through(value, slope).cancelling(2.0)
        for instruction in self.arithmetic.approximations("tanh"):
            argument = instruction.argument_roundoff * _finite(np.abs(self.value) * slope)
            result = result.loosened(instruction.relative * np.abs(value) + instruction.absolute + argument)
        return result

    def sum(self, axis: Axes) -> "Bounded":
        """Sum over axes, and keep them with size 1."""
        return self.added(lambda terms: np.sum(terms, axis=axis, keepdims=True), self._count(axis))

    def mean(self, axis: Axes) -> "Bounded":
        return self.sum(axis) / float(self._count(axis))

    def added(self, add: Linear, terms: int) -> "Bounded":
        """Apply `add`, a linear map that sums up to `terms` elements into each result, such as a window sum."""
        total, magnitude = add(self.value), add(np.abs(self.value))
        error = sum_error(terms, total, magnitude, self._roundoff)
        if self.arithmetic.spiky:
            error += absorption_error(terms, magnitude, self._roundoff)
        return Bounded(total, self.arithmetic, error if self.error is None else error + add(self.error))

    def added_in_place(self, additions: Array, magnitude: Array) -> "Bounded":
        """Allow for sound kernels that add terms of that total magnitude straight into an output, as atomics do."""
        dtype = self.arithmetic.dtype
        roundings = np.minimum(additions, STEP * (1 + np.sqrt(additions)))
        return self.loosened(roundings * (max(dtype.roundoff, self._roundoff) * magnitude + dtype.smallest))

    def dot(self, contract: Bilinear, other: "Bounded", terms: int, operands: str | None = None) -> "Bounded":
        """Apply `contract`, which sums up to `terms` products with `other` into each result, as a convolution does.

        `operands` is the format that they are multiplied in, where that is not the case's dtype: "int8", "fp8", or
        "fp8_fast_accum" for kernels that leave the whole sum in the tensor cores.
        """
        if other.error is not None:
            raise ValueError("the second operand of dot must be free of error")
        dtype, transform, a, b = self.arithmetic.dtype, self.arithmetic.transform, self.value, other.value
        operands = operands or dtype.name
        multiplier = MULTIPLIERS[operands]
        total, magnitude = contract(a, b), contract(np.abs(a), np.abs(b))
        norm: Array = np.sqrt(contract(a**2, b**2)) if multiplier.needs_norm or transform else None
        error = product_error(terms, total, magnitude, operands, norm)
        if self.arithmetic.spiky:
            error += absorption_error(terms, magnitude, multiplier.roundoff)
        if self.error is not None:
            # Errors that lean the same way add up; the rest is noise and adds in quadrature.
            noise = np.sqrt(contract(np.maximum(self.error, SMALLEST_SQUARABLE) ** 2, b**2))
            error += np.abs(contract(self.error, b)) + 2 * noise
        if transform and error.size:
            # The transformed operands are rounded, and every element of a tile shares in the error of the largest.
            unit = multiplier.operand_unit or dtype.roundoff
            error += operand_error(unit - multiplier.operand_unit, total, magnitude, norm)
            error += np.max(_finite(error + TRANSFORM_GAIN * unit * (np.abs(total) + 2 * norm)))
        return Bounded(total, self.arithmetic, error)

    @property
    def _roundoff(self) -> float:
        return self.arithmetic.dtype.accumulator_roundoff

    def _lift(self, other: "Bounded | Array") -> "Bounded":
        return other if isinstance(other, Bounded) else self.exact(other)

    def _rounded(self, value: Array, roundoffs: int, *inherited: Array | None) -> "Bounded":
        error = roundoffs * self._roundoff * np.abs(value)
        for part in inherited:
            if part is not None:
                error = error + part
        return Bounded(value, self.arithmetic, error)

    def _count(self, axis: Axes) -> int:
        return math.prod(self.shape[a] for a in (axis if isinstance(axis, tuple) else (axis,)))


def _finite(error: Array) -> Array:
    """Replace non-finite errors with 0: a finite result of an infinite argument, such as exp(−∞), is exact."""
    return np.where(np.isfinite(error), error, 0.0)
