"""The extra error bound for a kernel that reorders the algebra. The derivation is in docs/design/bounds.md.

Such a kernel rounds numbers that the reference never forms, so no step of the reference can account for them. But
rounding a factor of some terms changes the result as rounding one of their inputs does, and that can be measured.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opsuite.numerics.accumulation import MULTIPLIERS, STEP, WANDER
from opsuite.numerics.dtypes import Array, DType
from opsuite.spec.op import Expected

SAMPLES = 32
NUDGE = 2.0**-36  # too small to change a decision that is not an exact tie, and far above float64's own rounding
JUMP = 2.0**20  # a result that moves this many times as much as its inputs has crossed a tie
SENSITIVITIES = 3.0  # six standard deviations of four roundings in each term, for two or three factors
SHARED = 1.0  # typical sensitivities, for terms that the kernel adds to an element and then takes away again
CHUNK = 64  # steps of a recurrence that a kernel takes at once
MOST_DECAY = 32
GATE_ROUNDOFFS = STEP * WANDER  # as in any sum whose partial sums wander far from its total

# Given a function that draws factors of a shape, this computes the results with each input multiplied by such factors.
Evaluate = Callable[[Callable[[tuple[int, ...]], Array]], Sequence[Array]]


def sensitivities(evaluate: Evaluate) -> list[Array]:
    """Estimate each result's absolute change per unit of random relative change in every input element."""
    generator = np.random.default_rng(0)
    values = evaluate(np.ones)
    squares, counts = [np.zeros_like(value) for value in values], [np.zeros_like(value) for value in values]
    limits = [JUMP * (np.abs(value) + typical_size(value)) for value in values]
    for _ in range(SAMPLES):
        nudged = evaluate(lambda shape: 1 + NUDGE * (2.0 * generator.integers(2, size=shape) - 1))
        for value, other, square, count, limit in zip(values, nudged, squares, counts, limits, strict=True):
            if other.shape == value.shape:
                with np.errstate(all="ignore"):
                    gain = np.abs(other - value) / NUDGE
                    smooth = np.isfinite(gain) & (gain <= limit)
                    square += np.where(smooth, gain, 0.0) ** 2
                count += smooth
    return [np.sqrt(square / np.maximum(count, 1)) for square, count in zip(squares, counts, strict=True)]


def reordering_error(value: Array, sensitivity: Array, intermediates: DType, gate_steps: int = 0) -> Array:
    """The error that reordering adds. For the gradient of a recurrence's gates, `gate_steps` is its length."""
    unit = MULTIPLIERS[intermediates.name].operand_unit or intermediates.roundoff
    size = np.maximum(sensitivity, np.where(np.isfinite(value), np.abs(value), 0.0))
    return unit * (SENSITIVITIES * size + max(SHARED, math.sqrt(min(gate_steps, CHUNK))) * typical_size(size))


def reordered(reference: Callable[[Sequence[Array]], Any], inputs: Sequence[Array], intermediates: DType) -> Any:
    """Run a `Bounded` reference on these float64 inputs, and widen its bounds for a kernel that reorders it."""

    def results(inputs: Sequence[Array]) -> list[Expected]:
        given = reference(inputs)
        return [e if isinstance(e, Expected) else Expected(e) for e in (given if isinstance(given, tuple) else [given])]

    def evaluate(factors: Callable[[tuple[int, ...]], Array]) -> list[Array]:
        nudged = [
            array * _on_device_of(array, factors(array.shape)) if wanted else array
            for array, wanted in zip(inputs, chosen, strict=True)
        ]
        return [expected.values.value for expected in results(nudged)]

    def loosened(expected: Expected, sensitivity: Array) -> Expected:
        values = expected.values
        if values.error is None:  # the op only selects among its inputs
            return expected
        error, totals = reordering_error(values.value, sensitivity, intermediates), expected.totals
        if totals is not None:
            axes = tuple(axis for axis, size in enumerate(totals.shape) if size == 1)
            totals = totals.loosened(np.sum(error, axis=axes, keepdims=True))
        return replace(expected, values=replace(values, error=np.hypot(values.error, error)), totals=totals)

    chosen = to_nudge(inputs)
    return tuple(map(loosened, results(inputs), sensitivities(evaluate)))


def to_nudge(inputs: Sequence[Array]) -> list[bool]:
    """Which inputs to perturb. One with only whole numbers is an index, mask or quantised, and is never rounded."""
    return [bool((abs(array - array.round()) > 0).any()) for array in inputs]


def _on_device_of(array: Array, host: Array) -> Array:
    """Copy `host` to the device that `array` is on."""
    moved = np.empty_like(array)
    if isinstance(moved, np.ndarray):
        return host
    moved.set(np.asarray(host))
    return moved


def gate_error(gradient: Array, steps: int, decay: float, roundoff: float) -> Array:
    """The extra error in the gradient of a recurrence's gates.

    Kernels take that gradient from a running sum of q dq − k dk, whose terms cancel.

    Each element then has the error of all the steps before it, however small it is itself. The terms are `decay` times
    as large as the gradient, since the gates have not yet shrunk them.
    """
    # A short loop is seldom a recurrence, and a result with far fewer digits than its terms is no longer sound.
    gain = min(decay, steps, MOST_DECAY)
    return gain * GATE_ROUNDOFFS * math.sqrt(steps) * roundoff * typical_size(gradient, quantile=0.9)


def typical_size(array: Array, quantile: float = 0.5) -> float:
    """A quantile of the sizes of the finite elements that are not zero. A few huge ones cannot raise it."""
    sizes = np.abs(array[np.isfinite(array) & (array != 0)])
    return float(np.quantile(sizes, quantile)) if sizes.size else 0.0
